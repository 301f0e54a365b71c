import { useBrowser } from '../support/browser';
import {
  addressOf,
  alertOf,
  button,
  control,
  expectLinksToMatch,
  markedFields,
  numbersOf,
  recordHistory,
  recordTraits,
  settled,
  shows,
} from '../support/dashboard';
import { shift } from '../support/model';
import { visit as visitWith } from '../support/properties';
import { useRedis } from '../support/service';
import { assign, range } from '../support/traits';

const open = useBrowser();
const fixture = useRedis();

let service;
beforeAll(async () => {
  await recordHistory((service = await fixture.startShared()));
  await recordTraits(service);
  await assign(
    service,
    'org',
    range(300).map((user) => [user, `org ${user % 70}`]),
  );
  for (const day of range(6)) {
    const platform = day % 2 === 0 ? 'ios' : 'web';
    await visitWith(service, range(30, 10 * day), shift('2020-05-10', day), { platform });
  }
});

const visit = async (query, options?) =>
  settled(await open(addressOf(service, { view: 'retention', ...query }), options));
const cohortsOf = (page) => control(page, 'Retention by cohort');
const countsOf = (cohorts) =>
  cohorts.map(({ size, retained }) => [size, ...retained.map(({ count }) => count)]);

it('links each cell and each overall count to its own users or accounts', async () => {
  const page = await open('about:blank');
  const days = { period: 'day', from: '2020-05-10', to: '2020-05-12' };
  for (const query of [
    { ...days, periods: 4, returnEvent: 'purchase' },
    { ...days, periods: 3, mode: 'onOrAfter', byProperty: 'platform' },
    { ...days, mode: 'onOrAfter', where: { platform: ['ios'] }, unit: 'org' },
    { period: 'week', from: '2020-05-04', periods: 4, mode: 'onOrAfter', by: 'plan' },
    { period: 'month', from: '2020-03-01', to: '2020-04-30', periods: 2 },
    { period: 'month', from: '2020-03-01', mode: 'onOrAfter' },
    { ...days, periods: 2, cohort: 'active' },
  ]) {
    await page.goto(addressOf(service, { view: 'retention', ...query }));
    const { cohorts, overallCounts } = await service.report('retention', query);
    const [sums, sumsTable] = [
      overallCounts.filter(({ size }) => size > 0),
      control(await settled(page), 'Overall counts'),
    ];

    expect([query, await numbersOf(cohortsOf(page))]).toEqual([query, countsOf(cohorts)]);
    expect((await numbersOf(sumsTable)).slice(0, 2)).toEqual([
      sums.map(({ count }) => count),
      sums.map(({ size }) => size),
    ]);
    expect((await sumsTable.locator('a').count()) > 0).toBe(query.cohort !== 'active');
    await expectLinksToMatch(page, service);
  }
});

it('follows cohorts past the range, and calls only those unfinished that are still followed', async () => {
  const page = await visit({
    period: 'day',
    from: '2020-05-10',
    to: '2020-05-14',
    mode: 'onOrAfter',
    periods: 400,
  });
  expect(await alertOf(page)).toBe('Enter a whole number of days from 1 to 366.');
  expect(await markedFields(page)).toEqual(['Follow for']);

  await control(page, 'Follow for').selectOption('7 days');
  await page.getByText('can still raise any cell of a cohort that is still followed').waitFor();
  const titles = await cohortsOf(page)
    .locator('tbody td:nth-of-type(2) a')
    .evaluateAll((links) => links.map(({ title }) => title.endsWith('so far')));
  expect(titles).toEqual([false, false, false, true, true]);

  await control(page, 'Follow for').selectOption('1 day');
  await shows(async () => (await numbersOf(cohortsOf(page))).map((row) => row.length), [3, 3, 3, 3, 3]);
  expect(await page.locator('.badge').count()).toBe(0);
});

it('begins a year at its first cohort, and shades all its tables on one scale', async () => {
  const query = { period: 'week', from: '-364d', by: 'plan' };
  const page = await visit(query);

  const { cohorts } = await service.report('retention', query);
  expect(await numbersOf(cohortsOf(page))).toEqual(countsOf(cohorts.slice(41)));
  expect(await cohortsOf(page).getByRole('columnheader').last().innerText()).toBe('Week 11');
  await page
    .getByText(/Left out: 41 weeks with nobody at the start, May 20, 2019\s–\sMar 1, 2020/)
    .first()
    .waitFor();

  // Each plan has a highest rate of its own for this event.
  await control(page, 'Return event').selectOption('purchase');
  await page.locator('.cell a[href*=purchase]').first().waitFor();
  const shades = await page.locator('.cell').evaluateAll((cells) =>
    cells.map((cell) => {
      const [count, size] = cell.firstChild.title.match(/\d+/g);
      return [count / size || 0, Number(cell.style.getPropertyValue('--heat'))];
    }),
  );
  const heats = shades.sort(([a], [b]) => a - b).map(([, heat]) => heat);
  expect(heats).toHaveLength(4 * 78);
  expect(new Set(heats).size).toBeGreaterThan(10);
  expect(heats).toEqual(heats.toSorted((a, b) => a - b));
});

it('shows 12 groups by day side by side on a phone, and their other cells on request', async () => {
  const query = { period: 'day', from: '-119d', by: 'country' };
  const page = await visit(query, { viewport: { width: 390, height: 700 } });
  const { cohorts, breakdown } = await service.report('retention', query);

  expect(await page.locator('main a').count()).toBeLessThan(3000);
  const dayOne = await control(page, 'Overall counts')
    .locator('.sum:nth-of-type(2)')
    .evaluateAll((cells) =>
      cells.map((cell) => [
        Number(cell.querySelector('small').textContent),
        cell.getBoundingClientRect().right < 330,
      ]),
    );
  expect(dayOne.slice(1)).toEqual(breakdown.map(({ overallCounts }) => [overallCounts[1].count, true]));
  expect(dayOne).toHaveLength(13);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);

  const firstRow = async (table) => (await numbersOf(table))[0];
  const [whole] = countsOf(cohorts.slice(45));
  expect(await firstRow(cohortsOf(page))).toEqual(whole.slice(0, 32));
  await button(page, 'Show up to day 74').click();
  await shows(() => firstRow(cohortsOf(page)), whole);

  await control(page, 'Group').selectOption('No country');
  await page.reload();
  const [none] = countsOf(breakdown.at(-1).cohorts.filter(({ size }) => size > 0));
  await shows(() => firstRow(control(page, 'Retention by cohort, No country')), none);
});
