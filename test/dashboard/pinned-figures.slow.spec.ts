import { createClient } from '../../dist/client';
import { useBrowser } from '../support/browser';
import { addressOf, settled } from '../support/dashboard';
import { storeExperiment } from '../support/experiments';
import { visit } from '../support/properties';
import { NOW, TestClock, useRedis } from '../support/service';
import { assign, range, setTraits } from '../support/traits';

const open = useBrowser();
const fixture = useRedis();

/** Pins each address under its name. Gives each tile's figure, its note, its change and then its rows. */
async function tilesOf(service, pins) {
  const client = createClient({ baseUrl: service.url });
  for (const [name, address] of Object.entries(pins))
    await client.createPin({ name, query: new URL(addressOf(service, address)).search.slice(1) });
  const page = await settled(await open(addressOf(service, { view: 'board' })));
  const tiles = await page
    .locator('.tile')
    .evaluateAll((all) =>
      all.map((tile) => [
        tile.ariaLabel,
        [...tile.querySelectorAll('strong, p.note, .foot, dt, dd')].map(({ textContent }) =>
          textContent.replace(/\s+/g, ' '),
        ),
      ]),
    );
  return Object.fromEntries(tiles);
}

it('shows the first period’s retention, and compares cohorts that have had as long to return', async () => {
  const service = await fixture.start();
  // Of each day's ten new users, 1 comes back on the next day, then 2, and so on up to today's 9.
  for (const day of range(9)) {
    await visit(service, range(10, 10 * day), `2020-05-${11 + day}`, { app: day < 6 ? 'old' : 'new' });
    await service.record(range(day + 1, 10 * day), `2020-05-${12 + day}`);
  }
  await assign(
    service,
    'pair',
    range(90).map((user) => [user, `pair ${user >> 1}`]),
  );
  const days = { view: 'retention', period: 'day' };
  const fixed = { ...days, from: '2020-05-15', to: '2020-05-17' };
  const cameBack = (who, span) => `Of ${who} who first did “view”, ${span}, 2020, came back the next day`;

  expect(
    await tilesOf(service, {
      moving: { ...days, from: '-3d' },
      fixed,
      followed: { ...days, from: '-3d', periods: 7 },
      accounts: { ...fixed, unit: 'pair', periods: 1, where: { app: ['old'] } },
      filtered: { ...fixed, filter: { trait: 'pair', in: ['pair 15', 'pair 16', 'pair 20', 'pair 22'] } },
    }),
  ).toEqual({
    moving: ['75%', cameBack('users', 'May 17 – 18'), 'Up to May 19: 70% · ↑ 40 pts vs prior 4 days'],
    fixed: ['55%', cameBack('users', 'May 15 – 16'), '↑ 30 pts vs prior 3 days'],
    followed: ['75%', cameBack('users', 'May 17 – 18'), 'Up to May 18: 65% · ↑ 40 pts vs prior 4 days'],
    accounts: ['60%', cameBack('accounts', 'May 15 – 17'), '↑ 26.7 pts vs prior 3 days'],
    filtered: ['75%', cameBack('users', 'May 15 – 16'), 'Nothing to compare'],
  });
});

it('shows an experiment’s leading arm, and the share of new users who stayed', async () => {
  const service = await fixture.start();
  const arms = { control: [48, 80], lost: [30, 75], won: [56, 70] };
  const { by, event, goal, from } = await storeExperiment(service, 'test', arms);
  await service.record(range(150, 1000), '2020-04-07', 'signup');
  await service.record(range(70, 1000), '2020-04-09', 'invite');
  await service.record([...range(56, 1000), ...range(48, 1070)], '2020-04-15');

  expect(
    await tilesOf(service, {
      experiment: { view: 'experiment', arms: by, event, goal, from, to: from },
      signals: { view: 'signals', event: 'signup' },
    }),
  ).toEqual({
    experiment: [
      '+20 pts',
      '“won” against “control”, in “test goal” on days 0 to 6, of users who entered May 1, 2020',
      '“won” converts better than “control” (probably by 5.2 to 33.4 points), and “lost” converts worse (probably by 4.3 to 34.4 points).',
      ...['control', '60%', 'lost', '40%', 'won', '80%'],
    ],
    signals: [
      '69.3%',
      'Of new users of Apr 7 – May 6, 2020 did “view” on days 7 to 13',
      'The difference that goes with an event in the first 3 days. A signal is no cause.',
      ...['invite', '+20 pts'],
    ],
  });
});

it('shows the active accounts, the top score and the busiest hour, but no zero for hours that are gone', async () => {
  const service = await fixture.start({ RECENT_HOURS: '96' }, new TestClock('2020-05-01T00:00:00Z'));
  await service.record([4], '2020-03-01');
  await service.record([1, 2, 3], '2020-04-30');
  const visits = { '18T09': [1, 3], '19T09': [1], '19T15': [1, 2, 4], '20T08': [1, 2, 3, 4] };
  for (const [hour, userIds] of Object.entries(visits)) {
    service.clock.set(`2020-05-${hour}:30:00Z`);
    await service.record(userIds);
  }
  service.clock.set(NOW);
  await setTraits(service, [1, 2], { org: 'acme' });
  await setTraits(service, [3], { org: 'bolt' });
  await setTraits(service, [4], { org: 'core' });

  expect(
    await tilesOf(service, {
      bill: { view: 'accounts', from: '2020-04', to: '2020-04' },
      searched: { view: 'accounts', from: '-1d', search: 'BO' },
      days: { view: 'leaderboard', from: '-2d', filter: { trait: 'org', in: ['acme'] } },
      streak: { view: 'leaderboard', rank: 'streak', from: '2020-05-01', to: '2020-05-19' },
      yesterday: { view: 'hours', from: 'yesterday', to: 'yesterday' },
      today: { view: 'hours', from: 'today', unit: 'org' },
      aged: { view: 'hours', from: '2020-05-02' },
      gone: { view: 'hours', from: '2020-05-02', to: '2020-05-03' },
    }),
  ).toEqual({
    bill: [
      '2',
      'Active accounts, Apr 1 – 30, 2020',
      expect.stringMatching(/^↑ 100% vs .*month/),
      ...['acme', '2 users', 'bolt', '1 user', 'core', '0 users'],
    ],
    searched: [
      '3',
      'Active accounts, May 19 – 20, 2020, so far',
      'Up to May 19: 3 · ↑ from 0 vs prior 2 days · Below, only those with “BO”',
      ...['bolt', '1 user'],
    ],
    days: [
      '3 days',
      'The most active days, May 18 – 20, 2020, so far',
      'Nothing to compare',
      ...['1. User 1', '3 days', '2. User 2', '2 days'],
    ],
    streak: [
      '2 days',
      'The longest running streak, May 1 – 19, 2020',
      'Nothing to compare',
      ...['1. User 1', '2 days', '2. User 2', '1 day', '2. User 4', '1 day'],
    ],
    yesterday: [
      '3',
      'Users in the busiest hour of May 19, 2020',
      expect.stringMatching(/^↑ 50% vs .*day.* · Tue, May 19, 2020, 3 PM$/),
    ],
    today: [
      '3',
      'Accounts in the busiest hour of May 20, 2020',
      expect.stringMatching(/^Up to May 19: 2 · No change vs .*day.* · Wed, May 20, 2020, 8 AM$/),
    ],
    aged: ['4', 'Users in the busiest hour of May 16 – 20, 2020', 'Wed, May 20, 2020, 8 AM'],
    gone: ['–', 'No hour of these days is known', 'The last 96 hours are kept.'],
  });
});

it('says what a pin lacks in a store with no traits', async () => {
  const service = await fixture.start();
  await service.record([1]);

  expect(await tilesOf(service, { accounts: { view: 'accounts' }, arms: { view: 'experiment' } })).toEqual({
    accounts: ['–', 'An account is a trait of its users, and nobody has one yet', 'Nothing to compare'],
    arms: ['–', expect.stringContaining('Give each user their arm as a trait'), 'Nothing to compare'],
  });
});
