import { useBrowser } from '../support/browser';
import {
  addressOf,
  alertOf,
  button,
  card,
  cardCount,
  chartTable,
  control,
  DAU,
  listedIds,
  numbersOf,
  recordHistory,
  settled,
  shows,
  tab,
  VIEWS,
} from '../support/dashboard';
import { useRedis } from '../support/service';

const open = useBrowser();
const fixture = useRedis();

let service;
beforeAll(async () => recordHistory((service = await fixture.startShared())));

it('keeps the filters in the address, across views, a reload and Back', async () => {
  const page = await open(service.url);
  await control(page, 'Event').selectOption('purchase');
  await control(page, 'Range').selectOption('Last 90 days');
  await button(page, 'Week').click();
  await tab(page, 'Lifecycle').click();
  expect(new URL(page.url()).search).toBe('?view=lifecycle&event=purchase&from=-89d&period=week');

  await page.reload();
  const { points } = await service.ask('/v1/reports/lifecycle', {
    event: 'purchase',
    from: '-89d',
    period: 'week',
  });
  expect((await numbersOf(await chartTable(page))).map(([count]) => count)).toEqual(
    points.map((point) => point.new),
  );

  for (let step = 0; step < 4; step++) await page.goBack();
  await shows(() => cardCount(page, DAU), await service.count({ to: 'yesterday' }));
  expect(await control(page, 'Range').inputValue()).toBe('Last 30 days');
  expect(await page.title()).toBe('Overview · Rollcall');
});

it('goes from a count to a user, and Back to the list and then the view', async () => {
  const page = await open(service.url);
  await card(page, DAU).click();
  await page.locator('.ids a').first().click();
  await page.getByRole('heading', { name: 'User 0' }).waitFor();

  await page.goBack();
  expect(await listedIds(page)).toHaveLength(await cardCount(page, DAU));
  await page.goBack();
  await shows(() => page.getByRole('dialog').count(), 0);
});

it('works by keyboard alone', async () => {
  const page = await settled(await open(service.url));
  const hasFocus = (element) => element.evaluate((one) => one === document.activeElement);
  async function press(element) {
    for (let presses = 0; presses < 50 && !(await hasFocus(element)); presses++)
      await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');
  }

  await press(tab(page, 'Stickiness'));
  await press(button(await settled(page), 'Show table'));
  await page.keyboard.press('Tab');
  for (const key of ['ArrowDown', 'ArrowDown', 'Enter']) await page.keyboard.press(key);
  const count = page.locator('table.numbers a').nth(2);
  await page.locator('.ids').waitFor();
  expect(await page.locator('.total').innerText()).toBe(await count.innerText());

  await page.keyboard.press('Escape');
  await shows(() => hasFocus(count), true);
  await shows(() => page.url().includes('list='), false);
});

it('takes one step Back for a typed date, and none for a list that was closed', async () => {
  const start = `${service.url}/?from=2020-03-01&to=2020-05-19`;
  const page = await settled(await open(start, { locale: 'en-US' }));
  await control(page, 'To').pressSequentially('04152020');
  await shows(() => new URL(page.url()).searchParams.get('to'), '2020-04-15');
  await card(page, DAU).click();
  await button(page, 'Close').click();
  await shows(() => page.url().includes('list='), false);

  await page.goBack();
  expect(page.url()).toBe(start);
});

it("keeps a table, a list's page and the scroll position through Back and a reload", async () => {
  const page = await open(addressOf(service, { window: 30 }));
  await (await chartTable(page)).locator('tr').last().locator('a').first().click();
  for (let turn = 0; turn < 3; turn++) await button(await settled(page), 'Next').click();
  const place = async () => ({
    ids: await (await settled(page)).locator('.ids a').allTextContents(),
    tables: await page.locator('table.numbers').count(),
    scroll: await page.evaluate(() => scrollY),
  });
  const ids = (await service.list({ from: '-29d' })).slice(180, 240).map(String);
  const { scroll } = await place();
  expect(scroll).toBeGreaterThan(100);

  await page.locator('.ids a').first().click();
  await page.getByRole('heading', { name: 'User 180' }).waitFor();
  await page.goBack();
  await shows(place, { ids, tables: 1, scroll });
  await page.reload();
  await shows(place, { ids, tables: 1, scroll });
});

it("keeps a segment's definition while another view is open", async () => {
  const page = await open(addressOf(service, { view: 'segments' }));
  await control(page, 'How often').selectOption('all');
  await tab(page, 'User').click();
  await tab(page, 'Segments').click();

  expect(await control(page, 'How often').inputValue()).toBe('all');
});

it("opens a listed user on a year of the list's events, and leaves those of the reports alone", async () => {
  const segment = {
    and: [
      { event: 'purchase', from: '2020-03-10', to: '2020-03-20' },
      { event: 'view', from: '2020-03-15', to: '2020-03-31' },
    ],
  };
  const page = await open(addressOf(service, { view: 'segments', from: '-6d', segment }));
  await page.locator('.ids a').first().click();

  await page.getByText(/Did “purchase” on 15 days, May 22, 2019\s–\sMay 20, 2020/).waitFor();
  await page.getByText(/Did “view” on 75 days, May 22, 2019\s–\sMay 20, 2020/).waitFor();
  await tab(page, 'Overview').click();
  await card(page, DAU).waitFor();
  expect(await control(page, 'Event').inputValue()).toBe('view');
  expect(await control(page, 'Range').inputValue()).toBe('Last 7 days');
});

it.each([
  ['period=year', 'period must be one of day, week, month'],
  ['where=ios', 'where must be JSON'],
  ['view=cohorts', 'view must be one of'],
  ['view=segments&segment={"and":[{"from"', 'no valid segment'],
  ['list=constructor', 'no valid segment'],
])('explains the address ?%s, and leaves it by a tab', async (query, words) => {
  const page = await open(`${service.url}/?${query}`);
  expect(await alertOf(page)).toContain(words);

  await tab(page, 'Lifecycle').click();
  await card(page, 'Returning').waitFor();
});

it.each(['segments', 'user'])('begins the range of the %s view before a `to` long ago', async (view) => {
  const page = await settled(await open(`${service.url}/?view=${view}&user=9&to=2018-06-01`));

  expect(await control(page, 'From').inputValue()).toBe(view === 'user' ? '2017-06-02' : '2018-05-03');
  expect(await page.getByRole('alert').count()).toBe(0);
});

it('offers no range with more cohorts than a report may have', async () => {
  const page = await settled(await open(`${service.url}/?view=retention&period=day`));

  expect(await control(page, 'Range').locator('option').allTextContents()).toEqual([
    'Last 7 days',
    'Last 30 days',
    'Last 90 days',
    '7 days to yesterday',
    '30 days to yesterday',
    '90 days to yesterday',
    'Moving range',
    'Fixed dates',
    'Fixed start',
  ]);
});

it('never lets a slow reply overwrite a newer one', async () => {
  const page = await settled(await open(service.url));
  // Holds back whole replies, as if they had arrived just too late for an abort to stop them.
  await page.evaluate(() => {
    const { text } = Response.prototype;
    window.held = [];
    for (const [name, parse] of [
      ['json', JSON.parse],
      ['text', String],
    ]) {
      Response.prototype[name] = async function () {
        const body = await text.call(this);
        if (this.url.includes('event=purchase')) await new Promise((release) => window.held.push(release));
        return parse(body);
      };
    }
  });
  const table = await chartTable(page);
  const numbers = await numbersOf(table);

  await control(page, 'Event').selectOption('purchase');
  await shows(() => page.evaluate(() => window.held.length), 2);
  expect(await page.locator('canvas').count()).toBe(0);
  await control(page, 'Event').selectOption('view');
  await settled(page);
  await page.evaluate(async () => {
    window.held.forEach((release) => release());
    await new Promise(requestAnimationFrame);
  });

  expect(await page.locator('[aria-busy=true], [role=alert]').count()).toBe(0);
  expect(await numbersOf(table)).toEqual(numbers);
});

it.each(['Pacific/Pago_Pago', 'Pacific/Kiritimati'])(
  "shows the service's days to a browser in %s",
  async (timezoneId) => {
    const page = await open(`${service.url}/?from=-1d`, { timezoneId });

    const days = await (await chartTable(page)).locator('tbody th').allTextContents();
    expect(days).toEqual(['Tue, May 19, 2020', 'Wed, May 20, 2020 (so far)']);
    expect(await card(page, DAU).innerText()).toContain('May 19');
    expect(await card(page, 'week_logined').innerText()).toMatch(/built May 20, 2020, 12:00\sPM/);
    await control(page, 'Range').selectOption('Fixed dates');
    await shows(() => control(page, 'To').inputValue(), '2020-05-20');
  },
);

it("fits every view in a phone's width", async () => {
  const page = await open(service.url, { viewport: { width: 340, height: 700 } });
  for (const view of VIEWS) {
    await page.goto(`${service.url}/?view=${view}&user=9&from=2020-03-01`);
    await settled(page);
    expect([view, await page.evaluate(() => document.documentElement.scrollWidth)]).toEqual([view, 340]);
  }
});

it('has its tabs on one line, and reaches every view from them', async () => {
  const page = await settled(await open(service.url, { viewport: { width: 800, height: 700 } }));
  const tabs = await control(page, 'Views').getByRole('link').all();
  const boxes = await Promise.all(tabs.map((one) => one.boundingBox()));
  expect(new Set(boxes.map(({ y }) => y)).size).toBe(1);
  expect(boxes.at(-1).x + boxes.at(-1).width).toBeLessThan(800);

  const reached = [];
  for (const one of tabs) {
    await one.click();
    const beside = await page.locator('.titles a').evaluateAll((all) => all.map(({ href }) => href));
    reached.push(
      ...[page.url(), ...beside].map((url) => new URL(url).searchParams.get('view') ?? 'overview'),
    );
  }
  expect(reached).toEqual(VIEWS);
});

it('follows the dark scheme, in its charts too', async () => {
  const page = await settled(await open(service.url));
  const drawing = () => page.locator('canvas').evaluate((canvas) => canvas.toDataURL());
  const light = await drawing();

  await page.emulateMedia({ colorScheme: 'dark' });
  await shows(async () => (await drawing()) === light, false);
  expect(await page.evaluate(() => getComputedStyle(document.body).backgroundColor)).toBe('rgb(14, 16, 21)');
});
