import { useBrowser } from '../support/browser';
import {
  addressOf,
  alertOf,
  card,
  cardCount,
  control,
  download,
  expectLinksToMatch,
  markedFields,
  settled,
  shows,
} from '../support/dashboard';
import { visit as visitWith } from '../support/properties';
import { useRedis } from '../support/service';
import { rowsOf } from '../support/table-rows';
import { assign, range } from '../support/traits';

const open = useBrowser();
const fixture = useRedis();

let service;
beforeAll(async () => {
  service = await fixture.startShared();
  // The last 30 days would miss these.
  await service.record(range(150), '2020-04-07', 'signup');
  await visitWith(service, range(100, 20), '2020-04-07', { platform: 'ios' }, 'signup');
  await service.record([150], 'today', 'signup');
  await service.record(range(70), '2020-04-09', 'invite');
  await service.record(range(10, 50), '2020-04-07', 'export');
  await service.record([...range(56), ...range(48, 70)], '2020-04-15');
  await assign(
    service,
    'org',
    range(151).map((user) => [user, `org ${Math.floor(user / 3)}`]),
  );
});

const visit = async (query) => settled(await open(addressOf(service, { view: 'signals', ...query })));

it('opens beside retention on 30 finished days, and compares those who did each event early with the rest', async () => {
  const page = await visit({ view: 'retention', event: 'signup' });
  await page.getByRole('link', { name: 'Signals' }).click();

  await page.getByText('A signal is no cause').waitFor();
  expect(await card(page, 'New users').innerText()).toMatch(/Apr 7\s–\sMay 6, 2020/);
  expect(await Promise.all(['New users', 'Stayed', 'Pending'].map((name) => cardCount(page, name)))).toEqual([
    150, 104, 1,
  ]);
  expect(await rowsOf(page, 'Signals')).toEqual([
    ['invite', '+20 pts +5.2 to +33.4', '70', '5680%', '80', '4860%'],
    ['export', expect.stringMatching(/^−10 pts −\S+ to \+/), '10', '660%', '140', '9870%'],
  ]);
  await expectLinksToMatch(page, service);
  expect((await download(page, 'Download the report as CSV')).text).toBe(
    await service.report('signals', { event: 'signup', format: 'csv' }),
  );

  await control(page, 'Early days').fill('2');
  await shows(async () => (await rowsOf(page, 'Signals')).map(([event]) => event), ['export']);
  await control(page, 'Goal from day').fill('1');
  expect(await alertOf(page)).toBe('Enter a whole number of days from 2 to 366.');
  expect(await markedFields(page)).toEqual(['Goal from day']);
  await control(page, 'Goal from day').fill('2');
  await control(page, 'Goal to day').fill('20');
  await control(page, 'Goal').selectOption('invite');
  await shows(() => cardCount(page, 'Stayed'), 70);
  expect(await card(page, 'New users').innerText()).toMatch(/Mar 31\s–\sApr 29, 2020/);

  await control(page, 'Range').selectOption('Last 7 days');
  await page.getByText('No user has come to the end of their day 20 yet.').waitFor();
});

it('counts accounts, within a filter and a property', async () => {
  const query = {
    event: 'signup',
    unit: 'org',
    where: { platform: ['ios'] },
    filter: { not: { trait: 'org', in: ['org 9'] } },
  };
  const page = await visit(query);

  // Users 20 to 119 are in the accounts 6 to 39.
  expect(await cardCount(page, 'New accounts')).toBe(33);
  const { signals } = await service.report('signals', query);
  expect((await rowsOf(page, 'Signals')).map((row) => [row[0], Number(row[2]), Number(row[4])])).toEqual(
    signals.map((signal) => [signal.event, signal.with.users, signal.without.users]),
  );
  await expectLinksToMatch(page, service);
});
