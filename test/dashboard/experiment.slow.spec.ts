import { useBrowser } from '../support/browser';
import {
  addressOf,
  alertOf,
  control,
  download,
  expectLinksToMatch,
  idsBehind,
  markedFields,
  parameterOf,
  settled,
  shows,
} from '../support/dashboard';
import { ENTRY_DAY, storeExperiment } from '../support/experiments';
import { visit as visitWith } from '../support/properties';
import { useRedis } from '../support/service';
import { rowsOf } from '../support/table-rows';
import { assign, range, setTraits } from '../support/traits';

const open = useBrowser();
const fixture = useRedis();

const verdictOf = (page) => page.locator('.verdict').innerText();
const addressFor = (service, { by, ...query }) =>
  addressOf(service, { view: 'experiment', arms: by, ...query });

it('opens on the trait that has a control, from the first day of the event, and shows the report', async () => {
  const service = await fixture.start();
  const query = await storeExperiment(service, 'test', { control: [120, 1000, 40], new: [150, 1000, 38] });
  await setTraits(service, range(500), { plan: 'pro' });
  const page = await settled(await open(addressOf(service, { view: 'experiment', event: query.event })));

  expect(await control(page, 'From').inputValue()).toBe(ENTRY_DAY);
  expect(await verdictOf(page)).toBe(
    'So far, “new” converts better than “control”, probably by up to 6 points.',
  );
  expect(await rowsOf(page, 'Rates')).toEqual([
    ['control', '12% 10.1% to 14.2%', '120', '1,000', '40'],
    ['new', '15% 12.9% to 17.3%', '150', '1,000', '38'],
  ]);
  expect(await rowsOf(page, 'Differences')).toEqual([['new', '+3 pts +0.001 to +6', 'Better', '0.0496']]);
  await expectLinksToMatch(page, service);
  expect((await download(page, 'Download the report as CSV')).text).toBe(
    await service.report('experiment', { ...query, format: 'csv' }),
  );

  // Both intervals lie on one axis, from 10.13% to 17.35%.
  const drawn = () =>
    control(page, 'Rates')
      .locator('.interval')
      .evaluateAll((all) =>
        all.map(({ style }) => [
          style.getPropertyValue('--color'),
          ...['--low', '--value', '--high'].map((name) =>
            Math.round(parseFloat(style.getPropertyValue(name))),
          ),
        ]),
      );
  const [old, fresh] = await drawn();
  expect([old, fresh]).toEqual([
    ['var(--group-0)', 0, 26, 56],
    ['var(--group-1)', 39, 67, 100],
  ]);

  await control(page, 'Control').selectOption('new');
  await shows(
    () => verdictOf(page),
    'So far, “control” converts worse than “new”, probably by up to 6 points.',
  );
  expect(await drawn()).toEqual([fresh, old]);

  await control(page, 'Range').selectOption('Last 7 days');
  await page.getByText('this range cuts off its first entrants').waitFor();
  expect(await verdictOf(page)).toBe('Nothing is known yet: no user has come to the end of their day 6.');
  expect((await rowsOf(page, 'Rates'))[0]).toEqual(['new', '–', '0', '0', '38']);
  expect(await idsBehind(page, page.getByRole('link', { name: '40', exact: true }))).toEqual(range(40, 1000));
  await page.getByRole('link', { name: 'Begin on May 1, 2020' }).click();
  expect(parameterOf(page, 'from')).toBe(ENTRY_DAY);

  await control(page, 'Goal from day').fill('9');
  expect(await alertOf(page)).toBe('Enter a whole number of days from 9 to 366.');
  expect(await markedFields(page)).toEqual(['Goal to day']);
  await control(page, 'Goal to day').fill('10');
  await shows(async () => (await rowsOf(page, 'Rates')).map((row) => row[2]), ['0', '0']);
});

it('says in one sentence what is known, and no more', async () => {
  const service = await fixture.start();
  const page = await open('about:blank');
  const cases = [
    [{ control: [5, 50] }, 'Nothing can be compared: “control” is the only arm.'],
    [
      { a: [5, 50], b: [5, 50] },
      'Nothing can be compared: no user entered the control, “c”.',
      { control: 'c' },
    ],
    [
      { a: [5, 50], b: [5, 50] },
      'Nothing is known: no user with a value of “nothing” entered on these days.',
      { by: 'nothing' },
    ],
    [
      { a: [0, 8], b: [6, 8] },
      'There is too little to tell “b” from “a”: at their joint rate, each needs enough users for 5 to convert and 5 not to.',
    ],
    // Each has 5 who convert, but “b” is too small to expect as many.
    [{ a: [5, 40], b: [5, 20] }, expect.stringMatching(/^There is too little .*: at their joint rate, /)],
    [
      { a: [48, 80], b: [48, 80] },
      '“b” and “a” differ by no more than chance could explain, which does not make them equal: ' +
        '“b” may be anything from 14.9 points worse to 14.9 better.',
    ],
    // Newcombe's own example.
    [{ a: [48, 80], b: [56, 70] }, '“b” converts better than “a”, probably by 5.2 to 33.4 points.'],
    [{ a: [56, 70], b: [48, 80] }, '“b” converts worse than “a”, probably by 5.2 to 33.4 points.'],
    [
      { a: [40, 80], b: [70, 80], c: [75, 80], d: [42, 80], e: [0, 0, 80] },
      'So far, “b” and “c” convert better than “a”, “d” shows no clear difference (which does not make it equal), ' +
        'and “e” cannot be compared for lack of users or conversions.',
      { to: 'today' },
    ],
    // Alone, “b” would be better.
    [
      { a: [120, 1000], b: [150, 1000], c: [120, 1000] },
      '“b” and “c” show no clear difference from “a” (which does not make them equal).',
    ],
    [
      { a: [20, 200], b: [50, 100] },
      expect.stringMatching(
        /^“b” converts better .*; but the arms are uneven, so trust this only if you split/,
      ),
    ],
  ];
  for (const [index, [arms, sentence, changes]] of cases.entries()) {
    const query = await storeExperiment(service, `test${index}`, arms);
    await page.goto(addressFor(service, { ...query, to: ENTRY_DAY, ...changes }));
    expect(await verdictOf(page)).toEqual(sentence);
  }
  expect(await page.locator('.warning').innerText()).toContain('(200; 100) are unlikely under an even split');
});

it('counts accounts, within a filter and a property, and doubts those that are in two arms', async () => {
  const service = await fixture.start();
  const query = await storeExperiment(service, 'test', { control: [40, 120, 9], new: [90, 120, 9] });
  await assign(
    service,
    'org',
    range(258).map((user) => [user, `org ${user >> 1}`]),
  );
  const someUsers = range(258).filter((user) => user % 10 > 2);
  await visitWith(service, someUsers, '2020-05-02', { platform: 'ios' }, query.event);
  const narrowing = {
    unit: 'org',
    where: { platform: ['ios'] },
    filter: { not: { trait: 'org', in: ['org 2'] } },
  };
  const asked = { ...query, goal: query.event, ...narrowing };
  await service.record(range(150, 50), '2020-05-04', query.event);
  const page = await settled(await open(addressFor(service, asked)));

  const { arms } = await service.report('experiment', { ...asked, goalFrom: 1 });
  expect((await rowsOf(page, 'Rates')).map((row) => row.slice(2).map(Number))).toEqual(
    arms.map(({ converted, users, pending }) => [converted, users, pending]),
  );
  expect(await verdictOf(page)).toMatch(
    /; but some accounts are in several arms, which spoils the comparison.$/,
  );
  await expectLinksToMatch(page, service);
});

it('says what it needs', async () => {
  const service = await fixture.start();
  await service.record(range(60), ENTRY_DAY);
  const page = await open(addressOf(service, { view: 'experiment' }));
  await page.getByText('Give each user their arm as a trait').waitFor();

  await assign(
    service,
    'org',
    range(60).map((user) => [user, `org ${user}`]),
  );
  await page.reload();
  await page.getByText('choose the trait that holds each user’s arm').waitFor();
  await control(page, 'Arms').selectOption('org');
  expect(await alertOf(page)).toMatch(/^“org” has more than 50 values/);
  expect(await markedFields(page)).toEqual(['Arms']);
});
