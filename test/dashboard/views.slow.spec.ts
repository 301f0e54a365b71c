import { useBrowser } from '../support/browser';
import {
  button,
  card,
  cardCount,
  chartTable,
  control,
  expectLinksToMatch,
  idsBehind,
  numberIn,
  numbersOf,
  recordHistory,
  settled,
  shows,
} from '../support/dashboard';
import { useRedis } from '../support/service';

const open = useBrowser();
const fixture = useRedis();

let service;
beforeAll(async () => recordHistory((service = await fixture.startShared())));

const visit = async (query) => settled(await open(`${service.url}/?${new URLSearchParams(query)}`));
const report = (name, query) => service.ask(`/v1/reports/${name}`, query);
const percent = (share) => `${Number((100 * share).toFixed(1))}%`;

describe('the overview', () => {
  it('compares finished days only, and shows today apart', async () => {
    const page = await visit({});
    const [dau, mau, mauBefore] = await Promise.all(
      [
        ['-1d', '-1d'],
        ['-30d', '-1d'],
        ['-60d', '-31d'],
      ].map(([from, to]) => service.count({ from, to })),
    );

    expect(await cardCount(page, 'Daily active (DAU)')).toBe(dau);
    expect(await cardCount(page, 'Weekly active (WAU)')).toBe(
      await service.count({ from: '-7d', to: '-1d' }),
    );
    expect(await cardCount(page, 'Monthly active (MAU)')).toBe(mau);
    expect(await card(page, 'Monthly active (MAU)').innerText()).toContain(
      `↑ ${percent(mau / mauBefore - 1)}`,
    );
    expect(await card(page, 'DAU / MAU').locator('strong').innerText()).toBe(percent(dau / mau));
    expect(await cardCount(page, 'Today so far')).toBe(await service.count());
    expect(await card(page, 'Today so far').innerText()).not.toContain('%');
  });

  it('ends its cards where a past range ends', async () => {
    const page = await visit({ from: '2020-04-01', to: '2020-04-30' });

    expect(await cardCount(page, 'Daily active (DAU)')).toBe(await service.count({ to: '2020-04-30' }));
    expect(await card(page, 'Today so far').count()).toBe(0);
  });

  it.each([{}, { window: 7 }, { period: 'week' }, { period: 'month', event: 'purchase' }])(
    'with %j charts the report, and marks the period under way',
    async (query) => {
      const page = await visit(query);
      const table = await chartTable(page);
      const { points } = await report('active', query);

      expect((await numbersOf(table)).map(([count]) => count)).toEqual(points.map(({ count }) => count));
      const titles = await table.locator('tbody th').allTextContents();
      expect(titles.map((title) => title.endsWith('(so far)'))).toEqual(points.map(({ partial }) => partial));
      await expectLinksToMatch(page, service);
    },
  );

  it.each([
    [{ from: '-6d' }, 'Previous 7 days', { from: '-13d', to: '-7d' }],
    [{ from: '2020-05-06', period: 'week' }, 'Previous 3 weeks', { from: '2020-04-13', to: '2020-05-03' }],
  ])('with %j also charts the %s', async (query, name, range) => {
    const table = await chartTable(await visit(query));
    const { points } = await report('active', { ...query, ...range });

    expect(await table.locator('thead th').last().innerText()).toBe(name);
    expect((await numbersOf(table)).map(([, count]) => count)).toEqual(points.map(({ count }) => count));
  });

  it.each(['week_logined', 'month_loginOnce'])('shows and lists %s', async (name) => {
    const page = await visit({});
    const { count } = await service.ask(`/v1/rollups/${name}`);

    expect(await cardCount(page, name)).toBe(count);
    expect(await card(page, name).innerText()).toMatch(/May (13\s–\s)?19, 2020.*Up to date, built May 20/s);
    expect(await idsBehind(page, card(page, name))).toEqual(
      await service.list({}, `/v1/rollups/${name}/users`),
    );
  });
});

it.each([
  { period: 'week' },
  { period: 'day', from: '-6d', cohort: 'active' },
  { period: 'month', from: '2020-03-15', mode: 'onOrAfter', returnEvent: 'purchase' },
])('retention with %j is the report', async (query) => {
  const page = await visit({ view: 'retention', ...query });
  const { cohorts, overall } = await report('retention', query);
  const table = control(page, 'Retention by cohort');

  expect(await numbersOf(table)).toEqual(
    cohorts.map(({ size, retained }) => [size, ...retained.map(({ count }) => count)]),
  );
  expect(await table.locator('.cell.partial').count()).toBe(cohorts.length);
  const rates = overall.slice(0, -1).map((rate) => (rate === null ? '–' : percent(rate)));
  expect(await table.locator('.overall td').allTextContents()).toEqual(['', ...rates, '–']);
  const curve = await (await chartTable(page)).locator('td').allTextContents();
  expect(curve).toEqual(rates.filter((rate) => rate !== '–'));
  await expectLinksToMatch(page, service);
});

it("retention's options change the report", async () => {
  const page = await visit({ view: 'retention' });
  const query = { period: 'week', cohort: 'active', mode: 'onOrAfter', returnEvent: 'purchase' };
  await control(page, 'Cohort').selectOption(query.cohort);
  await control(page, 'Mode').selectOption(query.mode);
  await control(page, 'Return event').selectOption(query.returnEvent);

  const { size, retained } = (await report('retention', query)).cohorts[5];
  await shows(
    async () => (await numbersOf(page.locator('.heat')))[5],
    [size, ...retained.map(({ count }) => count)],
  );
  const cell = page.locator('.heat tbody tr').nth(5).locator('.cell a').nth(2);
  expect(await idsBehind(await settled(page), cell)).toHaveLength(retained[2].count);
});

it.each(['day', 'week', 'month'])('lifecycle by %s is the report', async (period) => {
  const page = await visit({ view: 'lifecycle', period });
  const { points } = await report('lifecycle', { period });

  expect(await numbersOf(await chartTable(page))).toEqual(
    points.map((point) => [point.new, point.returning, point.resurrected, point.dormant]),
  );
  expect(await cardCount(page, 'Returning')).toBe(points.at(-2).returning);
  await expectLinksToMatch(page, service);
});

it.each(['-29d', '-365d'])('stickiness from %s is the report', async (from) => {
  const page = await visit({ view: 'stickiness', from });
  const { buckets } = await report('stickiness', { from });
  const table = await chartTable(page);

  expect(await numbersOf(table)).toEqual(buckets.map(({ count }) => [count]));
  expect(await idsBehind(page, table.locator('a').last())).toHaveLength(buckets.at(-1).count);
  if (buckets.length === 30) await expectLinksToMatch(page, service);
});

it('counts stickiness by week, but not for the period that another report left in the address', async () => {
  const page = await visit({ view: 'stickiness', period: 'month' });
  await card(page, 'Average days').waitFor();
  await button(page, 'Weeks').click();
  const { buckets } = await report('stickiness', { period: 'week' });

  expect(await numbersOf(await chartTable(page))).toEqual(buckets.map(({ count }) => [count]));
  expect(buckets).toHaveLength(12);
  await expectLinksToMatch(page, service);
});

it.each([
  ['a point', { from: '-1d', window: 7 }, [0.1, 0.05], 'active', ({ points }) => points[0].count],
  [
    'a bar',
    { view: 'stickiness', from: '-1d' },
    [0.75, 0.5],
    'stickiness',
    ({ buckets }) => buckets[1].count,
  ],
  [
    'a bar above the axis',
    { view: 'lifecycle', from: '-1d', to: '-1d' },
    [0.5, 0.1],
    'lifecycle',
    ({ points }) => points[0].resurrected,
  ],
  [
    'a bar below it',
    { view: 'lifecycle', from: '-1d', to: '-1d' },
    [0.5, 0.85],
    'lifecycle',
    ({ points }) => points[0].dormant,
  ],
])('a click on %s lists its users', async (_, query, [x, y], name, countOf) => {
  const page = await visit(query);
  const { width, height } = await page.locator('canvas').boundingBox();
  await page.locator('canvas').click({ position: { x: x * width, y: y * height } });

  expect(await numberIn(page.locator('.total'))).toBe(
    countOf(await report(name, { ...query, view: undefined })),
  );
});
