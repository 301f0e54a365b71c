import { createClient } from '../../dist/client';
import { useBrowser } from '../support/browser';
import {
  addressOf,
  alertOf,
  button,
  cardCount,
  control,
  recordHistory,
  recordTraits,
  settled,
  shows,
  tab,
} from '../support/dashboard';
import { focused } from '../support/pickers';
import { useRedis } from '../support/service';

const open = useBrowser();
const fixture = useRedis();

let service, client;
beforeAll(async () => {
  service = await fixture.startShared({ RECENT_HOURS: '48' });
  client = createClient({ baseUrl: service.url });
  await recordHistory(service);
  await recordTraits(service);
  await service.record([0, 1, 3]);
});
beforeEach(async () => {
  for (const { id } of (await client.listPins()).pins) await client.deletePin({ id });
});

const PRO = { trait: 'plan', in: ['pro'] };

const visit = async (query?, options?) => settled(await open(addressOf(service, query), options));
const tile = (page, name) => page.getByRole('listitem', { name, exact: true });
const namesOn = (page) => page.locator('.tile h2').allTextContents();
const figuresOf = (page, name) => tile(page, name).locator('strong, .foot').allTextContents();
const percent = (share) => `${Number((100 * share).toFixed(1))}%`;
const arrow = (now, before) => (now > before ? '↑' : '↓');
const growth = (now, before) => `${arrow(now, before)} ${percent(Math.abs(now / before - 1))}`;

async function pin(page, name) {
  if (await button(page, 'Pin to board').count()) await button(page, 'Pin to board').click();
  await control(page, 'Name').fill(name);
  await page.keyboard.press('Enter');
}

it('pins a report as it is set up, for everyone, and opens it with nothing of another report', async () => {
  const mine = await visit({
    event: 'purchase',
    from: '-13d',
    filter: PRO,
    steps: ['view', 'view'],
    user: 3,
  });
  await button(mine, 'WAU').click();
  await pin(mine, 'Paying <b>buyers</b>');
  await mine.getByText('Pinned to the board.').waitFor();

  const theirs = await visit({ view: 'board', unit: 'country', to: '2020-04-01' });
  const [now, before] = await Promise.all(
    [
      ['-7d', '-1d'],
      ['-14d', '-8d'],
    ].map(([from, to]) => service.countSegment({ and: [{ event: 'purchase', from, to }, PRO] })),
  );
  expect(await figuresOf(theirs, 'Paying <b>buyers</b>')).toEqual([
    String(now),
    `${growth(now, before)} vs prior 7 days`,
  ]);

  await tile(theirs, 'Paying <b>buyers</b>').click();
  expect(await cardCount(theirs, 'Weekly active (WAU)')).toBe(now);
  expect(Object.fromEntries(new URL(theirs.url()).searchParams)).toEqual({
    event: 'purchase',
    from: '-13d',
    filter: JSON.stringify(PRO),
    window: '7',
  });
});

it('compares only figures that are final, and names them where they are not the report’s own', async () => {
  const steps = ['view', 'purchase'];
  await client.createPin({ name: 'Sales', query: 'view=funnel&steps=view&steps=purchase&from=-9d&within=3' });
  await client.createPin({
    name: 'April',
    query: 'view=funnel&steps=view&steps=purchase&from=2020-04-21&to=2020-04-30&within=3',
  });
  await client.createPin({ name: 'Habit', query: 'view=stickiness&per=week&from=2020-05-04' });
  await client.createPin({ name: 'Growth', query: 'view=lifecycle&period=month' });
  await client.createPin({ name: 'June', query: 'view=stickiness&from=2020-06&to=2020-06' });
  const page = await visit({ view: 'board' });
  expect(await figuresOf(page, 'June')).toEqual(['–', 'Nothing to compare']);

  async function conversion(from, to?) {
    const [first, last] = (await client.reportFunnel({ steps, from, to, within: 3 })).steps;
    return last.count / first.count;
  }
  const points = (now, before) =>
    `${arrow(now, before)} ${percent(Math.abs(now - before)).replace('%', ' pts')}`;
  const [now, before] = [await conversion('-12d', '-3d'), await conversion('-22d', '-13d')];
  expect(await figuresOf(page, 'Sales')).toEqual([
    percent(await conversion('-9d')),
    `Up to May 17: ${percent(now)} · ${points(now, before)} vs prior 10 days`,
  ]);
  const april = await conversion('2020-04-21', '2020-04-30');
  expect(await figuresOf(page, 'April')).toEqual([
    percent(april),
    `${points(april, await conversion('2020-04-11', '2020-04-20'))} vs prior 10 days`,
  ]);
  expect((await figuresOf(page, 'Habit'))[1]).toMatch(/^Up to May 17: \d\.\d · .* vs prior 3 weeks$/);
  const [march, last] = (await client.reportLifecycle({ period: 'month' })).points.slice(-3);
  expect(await figuresOf(page, 'Growth')).toEqual([
    String(last.new),
    `${growth(last.new, march.new)} vs the month before`,
  ]);
});

it('overwrites nobody’s pin, and keeps the name that was typed', async () => {
  await client.createPin({ name: 'Daily', query: 'event=purchase' });
  const page = await visit({}, { expectedFailure: /409/ });
  await pin(page, 'Daily');

  expect(await alertOf(page)).toMatch(/^It was not pinned\..*Daily/);
  expect(await control(page, 'Name').inputValue()).toBe('Daily');
  await pin(page, 'Daily views');
  await page.getByRole('link', { name: 'the board' }).click();
  await shows(() => namesOn(page), ['Daily', 'Daily views']);
});

it('renames, orders and removes pins, with the focus kept', async () => {
  for (const name of ['A', 'B', 'C']) await client.createPin({ name, query: '' });
  const page = await visit({ view: 'board' });
  await button(page, 'Arrange').click();

  await button(tile(page, 'A'), 'Move later').click();
  await shows(() => namesOn(page), ['B', 'A', 'C']);
  await page.keyboard.press('Enter');
  await shows(() => namesOn(page), ['B', 'C', 'A']);

  await button(tile(page, 'C'), 'Rename').click();
  await page.keyboard.type('Core');
  await button(page, 'Refresh').click();
  await control(await settled(page), 'Name').press('Enter');
  await shows(() => namesOn(page), ['B', 'Core', 'A']);
  await shows(() => focused(page), 'Rename');

  await button(tile(page, 'B'), 'Remove').click();
  await button(page, 'Remove for everyone').click();
  await shows(() => namesOn(page), ['Core', 'A']);
  expect(await focused(page)).not.toBe('nothing');
  expect(await namesOn(await visit({ view: 'board' }))).toEqual(['Core', 'A']);
});

it('says that a change was not made only if it was not', async () => {
  const gone = await client.createPin({ name: 'A', query: '' });
  await client.createPin({ name: 'B', query: '' });
  const page = await visit({ view: 'board' }, { expectedFailure: /404|ERR_/ });
  await button(page, 'Arrange').click();
  await client.deletePin({ id: gone.id });
  await button(tile(page, 'A'), 'Move later').click();
  expect(await alertOf(page)).toMatch(/^The board was not changed\..*may have been removed/);

  await page.route('**/v1/pins', (route) => route.abort(), { times: 1 });
  await button(tile(page, 'B'), 'Remove').click();
  await button(page, 'Remove for everyone').click();
  await button(page, 'Try again').waitFor();
  expect(await alertOf(page)).toMatch(/^The service could not be reached/);
  await button(page, 'Try again').click();
  await page.getByText('Nothing is pinned yet').waitFor();
});

it('asks a full board a few pins at a time, so that none times out in the browser’s queue', async () => {
  for (let days = 1; days <= 50; days++)
    await client.createPin({ name: `${days} days`, query: `view=leaderboard&from=-${days}d` });
  const page = await visit({ view: 'data' });
  let [waiting, most] = [0, 0];
  await page.route('**/v1/reports/**', async (route) => {
    most = Math.max(most, ++waiting);
    const response = await route.fetch();
    waiting--;
    await route.fulfill({ response });
  });
  await tab(page, 'Board').click();

  await shows(() => page.locator('.tile strong').count(), 50);
  expect(most).toBeLessThanOrEqual(3);
});

it('says what is wrong with one pin, and still shows the others', async () => {
  await client.createPin({ name: 'Misspelt', query: 'period=year' });
  await client.createPin({ name: 'No report', query: 'view=data' });
  await client.createPin({ name: 'Deleted', query: 'filter={"saved":"gone"}' });
  await client.createPin({ name: 'No day', query: 'view=funnel&from=soon' });
  await client.createPin({ name: 'Daily', query: '' });
  const page = await visit({ view: 'board' }, { expectedFailure: /400/ });

  expect(await page.locator('.tile .failure').allTextContents()).toEqual(
    [/period must be one of/, /no report/, /gone/, /first day must be a date/].map((words) =>
      expect.stringMatching(words),
    ),
  );
  expect((await figuresOf(page, 'Daily'))[0]).toBe(String(await service.count({ to: 'yesterday' })));
});

it('pins every report, and each has a figure', async () => {
  const views = [
    'overview',
    'hours',
    'retention',
    'signals',
    'lifecycle',
    'stickiness',
    'funnel',
    'experiment',
    'accounts',
    'leaderboard',
  ];
  const page = await visit();
  for (const view of views) {
    await page.goto(addressOf(service, { view, arms: 'plan' }));
    await pin(await settled(page), view);
    await page.getByText('Pinned to the board.').waitFor();
  }
  await tab(page, 'Board').click();
  await shows(() => namesOn(page), views);

  await settled(page);
  expect(await page.locator('.tile strong').allTextContents()).toEqual(
    views.map(() => expect.stringMatching(/\d/)),
  );
  expect(await page.getByRole('alert').count()).toBe(0);
});
