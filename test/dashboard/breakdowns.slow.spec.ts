import { useBrowser } from '../support/browser';
import {
  addressOf,
  button,
  cardCount,
  chartTable,
  control,
  DAU,
  download,
  expectLinksToMatch,
  idsBehind,
  numbersOf,
  recordHistory,
  recordTraits,
  settled,
  shows,
  tab,
} from '../support/dashboard';
import { pick } from '../support/pickers';
import { useRedis } from '../support/service';

const open = useBrowser();
const fixture = useRedis();

let service;
beforeAll(async () => {
  service = await fixture.startShared();
  await recordHistory(service);
  await recordTraits(service);
  await service.record([0, 1, 2, 3, 9, 10, 18, 27], '-2d', 'review');
});

const PRO = { trait: 'plan', in: ['pro'] };

const visit = async (query?) => settled(await open(addressOf(service, query)));
const report = (name, query) =>
  service.ask(`/v1/reports/${name}${new URL(addressOf(service, query)).search}`);

it('filters and breaks down the overview, and keeps both when the view changes', async () => {
  const page = await visit({ from: '-2d' });
  await button(page, 'Filter').click();
  await control(page, 'Trait').selectOption('plan');
  await pick(page, 'Value', 'pro');
  await control(page, 'Break down by').selectOption('country');

  const query = { from: '-2d', filter: PRO, by: 'country' };
  const { points, breakdown } = await report('active', query);
  await shows(() => cardCount(page, DAU), points[1].count);
  expect(await numbersOf(await chartTable(page))).toEqual(
    points.map(({ count }, index) => [count, ...breakdown.map((group) => group.points[index].count)]),
  );
  await expectLinksToMatch(page, service);

  await tab(page, 'Lifecycle').click();
  expect(await cardCount(page, 'Returning')).toBe((await report('lifecycle', query)).points[1].returning);
  expect(await page.locator('.multiples h2').count()).toBe(
    (await report('lifecycle', query)).breakdown.length,
  );
  await button(page, 'Remove filter').click();
  expect(await cardCount(page, 'Returning')).toBe(
    (await report('lifecycle', { from: '-2d' })).points[1].returning,
  );
});

it('tells twelve groups apart by their markers', async () => {
  const page = await visit({ by: 'country' });
  const markers = await page
    .locator('.legend svg')
    .evaluateAll((all) => all.map(({ outerHTML }) => outerHTML));

  expect(new Set(markers).size).toBe(12);
  expect((await page.locator('.legend .marked').allTextContents()).slice(-2)).toEqual([
    'Any other country',
    'No country',
  ]);
});

it.each([
  ['overview', 'active', {}],
  ['retention', 'retention', { period: 'day' }],
  ['lifecycle', 'lifecycle', {}],
  ['stickiness', 'stickiness', {}],
  ['funnel', 'funnel', { steps: ['view', 'purchase'] }],
])("the %s view lists each group's own users, and downloads as CSV", async (view, name, options) => {
  const query = { from: '-2d', by: 'plan', filter: { not: { trait: 'country', in: ['c0'] } }, ...options };
  const page = await visit({ view, ...query });
  while ((await button(page, 'Show table').count()) > 0) await button(page, 'Show table').first().click();

  expect(await page.locator('main a[href*="No+plan"]').count()).toBeGreaterThan(0);
  await expectLinksToMatch(page, service);
  expect(await download(page, 'Download the report as CSV')).toMatchObject({
    name: expect.stringMatching(
      `^${view === 'overview' ? 'dau' : name}-view-.*2020-05-18-2020-05-20-by-plan-filtered-\\w{5}.csv$`,
    ),
    text: await report(name, { ...query, format: 'csv' }),
  });
});

it('repeats the last step of a funnel that has every event, and says what a repeat needs', async () => {
  const steps = ['purchase', 'review', 'view'];
  const page = await visit({ view: 'funnel', from: '-6d', steps });
  await button(page, 'Add step').click();

  const repeated = await report('funnel', { steps: [...steps, 'view'], from: '-6d' });
  await page.getByText('a repeated event must come on a later day').waitFor();
  const cells = control(await settled(page), 'Funnel').locator('tbody td:nth-of-type(2)');
  expect(await cells.allTextContents()).toEqual(repeated.steps.map(({ count }) => String(count)));
});

it("builds a funnel, and lists each step's users and those who dropped off", async () => {
  const page = await visit({ view: 'funnel', from: '-6d' });
  await button(page, 'Add step').click();
  await control(page, 'Within').fill('5');

  const funnel = ['view', 'purchase', 'review'];
  const [entered, bought, reviewed] = (
    await report('funnel', { steps: funnel, from: '-6d', within: 5 })
  ).steps.map(({ count }) => count);
  const percent = (share) => `${Number((100 * share).toFixed(1))}%`;
  const rows = control(await settled(page), 'Funnel').locator('tbody tr');
  expect(reviewed).toBeGreaterThan(0);
  expect(await rows.last().locator('td').allTextContents()).toEqual(
    ['', reviewed, percent(reviewed / entered), percent(reviewed / bought), bought - reviewed].map(String),
  );
  expect(await page.locator('.badge').innerText()).toContain('until May 24, 2020');
  expect(await idsBehind(page, rows.last().locator('a').first())).toEqual(
    await service.listSegment({ funnel, from: '-6d', within: 5 }),
  );
  await expectLinksToMatch(page, service);
});
