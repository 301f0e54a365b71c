import { useBrowser } from '../support/browser';
import {
  addressOf,
  button,
  card,
  cardCount,
  control,
  idsBehind,
  markedFields,
  parameterOf,
  shows,
  tab,
} from '../support/dashboard';
import { shift } from '../support/model';
import { useRedis } from '../support/service';
import { range, save } from '../support/traits';

const open = useBrowser();
const fixture = useRedis();

/** Users 0 to 59 have come on each of the 9 days up to today, 60 on all of those but today, and 61 only today. */
async function startWithRegulars() {
  const service = await fixture.start();
  for (let ago = 1; ago < 9; ago++) await service.record(range(61), shift('2020-05-20', -ago));
  await service.record([...range(60), 61], 'today');
  await service.tick();
  return service;
}

async function passMidnight(service) {
  service.clock.set('2020-05-21T00:00:01Z');
  await service.tick();
}

async function saveAs(page, name) {
  await control(page, 'Name').fill(name);
  await button(page, 'Save').click();
  await page.getByText('Saved.', { exact: true }).waitFor();
}

const nightly = (page) => page.getByLabel('Roll up nightly');
const segmentOf = (page) => JSON.parse(parameterOf(page, 'segment'));
const shownRange = (page) =>
  page.locator('[aria-label=Range], .dates input').evaluateAll((all) => all.map((field) => field.value));

/** What the card, the key in Redis and the card's list each count. */
async function countsOf(page, name) {
  return [
    await cardCount(page, name),
    await fixture.redis.client.bitcount(`rollcall:rollup:${name}`),
    (await idsBehind(page, card(page, name))).length,
  ];
}

it('has the same users on the card, in the key and in the list after midnight, for rollups saved on the page', async () => {
  const service = await startWithRegulars();
  const page = await open(addressOf(service, { view: 'segments' }));
  await control(page, 'How often').selectOption('minStreak');
  await control(page, 'Days').fill('7');
  await control(page, 'Range').selectOption('Last 7 days');
  await nightly(page).check();
  await shows(() => shownRange(page), ['7 days to yesterday']);
  await saveAs(page, 'streak');

  await tab(page, 'Overview').click();
  expect(await cardCount(page, 'streak')).toBe(61);
  await card(page, 'week_logined').click();
  await page.getByRole('link', { name: 'Refine' }).click();
  await nightly(page).check();
  await shows(() => shownRange(page), ['7 days to yesterday']);
  await saveAs(page, 'refined');

  await passMidnight(service);
  await page.goto(service.url);
  for (const name of ['streak', 'refined']) expect(await countsOf(page, name)).toEqual([60, 60, 60]);
  expect(await card(page, 'streak').innerText()).toContain('on 7 days in a row (7 days to yesterday)');
});

it('ends every kind of condition yesterday, and puts it back when the box is unticked', async () => {
  const service = await startWithRegulars();
  const unchanged = [
    { match: 'ever' },
    { from: '2020-05-01', to: '2020-05-07' },
    { from: '-30d', to: '-20d' },
  ];
  const or = [
    { and: [{ from: 'today' }, { not: { from: 'yesterday', to: 'yesterday' } }] },
    { funnel: ['view', 'view'], from: '-6d', to: 'today' },
    { after: { from: '-7d', to: '-7d' }, days: [7, 7] },
    { from: '2020-05-01' },
    ...unchanged,
  ];
  const page = await open(addressOf(service, { view: 'segments', segment: { or } }));
  await nightly(page).check();
  await shows(
    () => segmentOf(page).or,
    [
      { and: [{ from: 'yesterday', to: 'yesterday' }, { not: { from: '-2d', to: '-2d' } }] },
      { funnel: ['view', 'view'], from: '-7d', to: 'yesterday' },
      { after: { from: '-8d', to: '-8d' }, days: [7, 7] },
      { from: '2020-05-01', to: 'yesterday' },
      ...unchanged,
    ],
  );
  await nightly(page).uncheck();
  await shows(() => segmentOf(page), { or });

  await nightly(page).check();
  await button(page, 'Add condition').last().click();
  await shows(() => segmentOf(page).or.at(-1), { event: 'view', from: '-30d', to: 'yesterday' });
  expect(await control(page, 'Range').last().innerText()).not.toMatch(/Today|Last/);
});

it('says why a rollup of the API is empty or stands still, and leads to the remedy', async () => {
  const service = await startWithRegulars();
  await save(service, 'week', { segment: { from: '-6d', match: 'all' }, rollup: true });
  await save(service, 'nested', { segment: { saved: 'week' }, rollup: true });
  await save(service, 'dated', { segment: { from: '2020-05-14', to: '2020-05-19' }, rollup: true });
  const until = { after: { from: '-9d', to: '-2d' }, days: [1, 7], until: '2020-05-19' };
  await save(service, 'until', { segment: until, rollup: true });
  await passMidnight(service);
  const page = await open(service.url);
  expect(await card(page, 'week').innerText()).toMatch(/\b0\n.*It includes today/s);
  expect(await card(page, 'dated').innerText()).toContain('It has fixed dates');
  expect(await card(page, 'until').innerText()).toMatch(/up to May 19, 2020.*It has fixed dates/s);

  await card(page, 'nested').getByText('It uses “week”, and that includes today').click();
  await button(page, 'Use a copy that ends yesterday').click();
  await saveAs(page, 'nested');
  await tab(page, 'Overview').click();
  await card(page, 'week').click();
  await page.getByText('Saving moves it back a day').waitFor();
  await button(page, 'Save').click();
  await shows(() => page.getByText('includes today').count(), 0);

  await page.getByRole('listitem', { name: 'dated' }).getByRole('link', { name: 'Edit' }).click();
  await shows(() => page.getByText('It has fixed dates').count(), 3);
  await tab(page, 'Overview').click();
  for (const name of ['week', 'nested']) expect(await countsOf(page, name)).toEqual([60, 60, 60]);
});

it('keeps both ends moving when one is edited, and turns a range from one kind into another', async () => {
  const service = await startWithRegulars();
  await save(service, 'week', { segment: { from: '-7d', to: '-1d', match: 'all' }, rollup: true });
  const page = await open(addressOf(service, { view: 'segments', saved: 'week' }));
  await shows(() => shownRange(page), ['7 days to yesterday']);
  await control(page, 'Range').selectOption('Moving range');
  await control(page, 'From').fill('');
  await shows(() => markedFields(page), ['From']);
  await page.keyboard.type('3');
  await saveAs(page, 'week');
  await passMidnight(service);
  expect(await service.ask('/v1/saved-segments/week')).toMatchObject({
    segment: { and: [{ from: '-3d', to: 'yesterday' }] },
    rollup: { count: 60, lastError: null },
  });

  await page.goto(addressOf(service, { view: 'stickiness', to: 'yesterday' }));
  await shows(() => shownRange(page), ['Moving range', '30', '1']);
  await control(page, 'To').fill('2');
  await shows(() => [parameterOf(page, 'from'), parameterOf(page, 'to')], ['-30d', '-2d']);
  for (const shown of [
    ['Fixed dates', '2020-04-21', '2020-05-19'],
    ['Fixed start', '2020-04-21', '2'],
    ['Moving range', '30', '2'],
  ]) {
    await control(page, 'Range').selectOption(shown[0]);
    await shows(() => shownRange(page), shown);
  }

  await page.goto(addressOf(service, { view: 'lifecycle', period: 'month' }));
  await shows(() => shownRange(page), ['Last 12 months']);
  await button(page, 'Week').click();
  await shows(() => shownRange(page), ['Last 12 weeks']);
  await control(page, 'Range').selectOption('Moving range');
  await control(page, 'To').fill('1');
  await shows(() => [parameterOf(page, 'from'), parameterOf(page, 'to')], ['-80d', 'yesterday']);
  await control(page, 'Range').selectOption('Last 12 weeks');
  await shows(() => [parameterOf(page, 'from'), parameterOf(page, 'to')], [null, null]);
});
