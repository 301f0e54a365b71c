import { createClient } from '../../dist/client';
import { useBrowser } from '../support/browser';
import {
  addressOf,
  button,
  card,
  cardCount,
  chartTable,
  closeList,
  control,
  download,
  expectLinksToMatch,
  listedIds,
  numbersOf,
  parameterOf,
  recordHistory,
  recordTraits,
  settled,
  shows,
  tab,
} from '../support/dashboard';
import { useRedis } from '../support/service';
import { setTraits } from '../support/traits';

const open = useBrowser();
const fixture = useRedis();

const usersWhere = (test) => Array.from({ length: 300 }, (_, user) => user).filter(test);

let service;
beforeAll(async () => {
  service = await fixture.startShared();
  await recordHistory(service);
  await recordTraits(service);
  const { recordBatch, identifyUsers } = createClient({ baseUrl: service.url });
  const users = usersWhere((user) => user % 7 > 0);
  await identifyUsers({ users: users.map((userId) => ({ userId, traits: { team: `t${userId % 97}` } })) });
  for (let app = 0; app < 12; app++) {
    for (const ago of [0, 1, 2, 3]) {
      const userIds = usersWhere((user) => (user + ago) % (5 + app) === 0);
      await recordBatch({ userIds, at: `-${ago}d`, properties: { app: `a${app}` } });
    }
  }
});

const visit = async (query?) => settled(await open(addressOf(service, query)));
const report = (name, query) =>
  service.ask(`/v1/reports/${name}${new URL(addressOf(service, query)).search}`);
const countsOf = ({ points }) => points.map(({ count }) => count);

async function showTables(page) {
  while ((await button(page, 'Show table').count()) > 0) await button(page, 'Show table').first().click();
}

it('counts accounts in place of users, lists and downloads them, and opens one', async () => {
  const page = await visit({ from: '-2d' });
  await control(page, 'Count').selectOption('team');

  const counts = countsOf(await report('active', { from: '-2d', unit: 'team' }));
  expect(await cardCount(page, 'Daily active accounts')).toBe(counts[1]);
  expect((await numbersOf(await chartTable(page))).map(([count]) => count)).toEqual(counts);

  expect(await control(page, 'Rollups').innerText()).toContain('These rollups count all users');

  await card(page, 'Daily active accounts').click();
  const asked = { segment: { from: '-1d', to: '-1d' }, unit: 'team' };
  const { values } = await createClient({ baseUrl: service.url }).listUnits({ ...asked, limit: 100 });
  expect((await download(page)).text.trim().split(/\r?\n/)).toEqual(['value', ...values]);
  expect(await listedIds(page)).toEqual(values);
  expect(values.length).toBeGreaterThan(60);

  await page.getByRole('link', { name: values.at(-1), exact: true }).click();
  const filter = { trait: 'team', in: [values.at(-1)] };
  expect(await cardCount(page, 'Daily active (DAU)')).toBe(
    await service.countSegment({ and: [asked.segment, filter] }),
  );
});

describe.each([
  ['accounts by plan', { unit: 'team', by: 'plan' }, 'No plan'],
  ['a property', { byProperty: 'app' }, 'Any other app'],
  ['some values of a property', { where: { app: ['a0', 'a1'] }, by: 'plan' }, 'No plan'],
])('with %s', (_, narrowing, lastGroup) => {
  it.each([
    ['overview', 'active', {}],
    ['lifecycle', 'lifecycle', {}],
    ['stickiness', 'stickiness', {}],
    ['funnel', 'funnel', { steps: ['view', 'purchase'], within: 2, attempts: 'any' }],
  ])('each count of the %s view opens its own list, and its CSV is the report', async (view, name, own) => {
    const query = { from: '-1d', ...narrowing, ...own };
    const page = await visit({ view, ...query });
    await showTables(page);

    const shown = (await report(name, query)).breakdown.some(({ value }) => value === null);
    expect((await page.locator(`main a[href*="${lastGroup.replaceAll(' ', '+')}"]`).count()) > 0).toBe(shown);
    expect(await page.getByText('Groups can overlap').count()).toBe('where' in narrowing ? 0 : 1);
    await expectLinksToMatch(page, service);
    expect((await download(page, 'Download the report as CSV')).text).toBe(
      await report(name, { ...query, format: 'csv' }),
    );
  });
});

it('breaks down by a property or a trait, from one picker', async () => {
  const page = await visit({ from: '-1d', by: 'plan' });
  await control(page, 'Break down by').selectOption({ label: 'app (property)' });

  const byApp = await report('active', { from: '-1d', byProperty: 'app' });
  const rows = await numbersOf(await chartTable(page));
  expect(rows[0]).toEqual([byApp, ...byApp.breakdown].map((group) => countsOf(group)[0]));
  await control(page, 'Break down by').selectOption('plan');
  await shows(() => [parameterOf(page, 'by'), parameterOf(page, 'byProperty')], ['plan', null]);

  await tab(page, 'Data').click();
  await page.getByRole('link', { name: 'app', exact: true }).click();
  await page.getByText('Any other app').waitFor();
  await tab(page, 'Data').click();
  await page.getByRole('link', { name: 'plan', exact: true }).click();
  await page.getByText('No plan').waitFor();
});

it("keeps a value's colour and marker when its rank changes or the others go, after a reload and in another view", async () => {
  await setTraits(service, [0, 13, 26, 1], { arm: 'new' });
  await setTraits(service, [39, 14, 27, 40], { arm: 'control' });
  await setTraits(service, [2], { arm: 'new' });
  const page = await visit({ by: 'arm', filter: { trait: 'country', in: ['c0'] } });
  const legend = async () =>
    (await settled(page))
      .locator('.legend .marked')
      .evaluateAll((all) => all.map((swatch) => [swatch.textContent, swatch.outerHTML]));
  const step = async (country) => {
    await page.evaluate(
      (url) => {
        history.pushState({}, '', url);
        dispatchEvent(new PopStateEvent('popstate'));
      },
      addressOf(service, { by: 'arm', filter: { trait: 'country', in: [country] } }),
    );
    await button(page, `Remove ${country}`).waitFor();
    return legend();
  };

  const [fresh, usual, none] = await legend();
  expect([fresh[0], usual[0]]).toEqual(['arm: new', 'arm: control']);
  expect(await step('c1')).toEqual([usual, fresh, none]);
  expect(await step('c2')).toEqual([fresh, none]);
  await page.reload();
  expect(await legend()).toEqual([fresh, none]);
  await tab(page, 'Stickiness').click();
  expect(await legend()).toEqual([fresh, none]);
});

it('gives the files of different questions different names', async () => {
  const names = [];
  const overview = await visit();
  for (const window of ['DAU', 'MAU']) {
    await button(overview, window).click();
    names.push((await download(overview, 'Download the report as CSV')).name);
  }
  const funnel = await visit({ view: 'funnel', steps: ['view', 'purchase', 'view', 'purchase'], by: 'plan' });
  for (const plan of ['pro', 'free']) {
    await funnel
      .getByRole('row', { name: `plan: ${plan}` })
      .getByRole('link')
      .nth(5)
      .click();
    names.push((await download(funnel)).name);
    await closeList(funnel);
  }

  expect(names).toEqual(
    [/^dau-view-/, /^mau-view-/, /^did-view-.*-plan-pro-/, /^did-view-.*-plan-free-/].map((name) =>
      expect.stringMatching(name),
    ),
  );
});

it('opens a funnel on any attempt, keeps the first for an old address, and shows the days to convert', async () => {
  const query = { steps: ['view', 'purchase'], within: 2 };
  const finishers = async (page) =>
    Number(
      await control(await settled(page), 'Funnel')
        .locator('tbody tr:last-child a')
        .first()
        .innerText(),
    );
  const [first, any] = await Promise.all(
    ['first', 'any'].map((attempts) => report('funnel', { ...query, attempts, timing: true })),
  );
  expect(any.steps[1].count).toBeGreaterThan(first.steps[1].count);

  const old = await visit({ view: 'funnel', ...query });
  await tab(old, 'Overview').click();
  await tab(old, 'Funnel').click();
  expect(await finishers(old)).toBe(first.steps[1].count);

  const page = await visit();
  await tab(page, 'Funnel').click();
  await control(page, 'Within').fill('2');
  expect(await finishers(page)).toBe(any.steps[1].count);
  await showTables(page);
  expect(await numbersOf(control(page, 'Days to convert'))).toEqual(
    any.daysToConvert.map(({ count }) => [count]),
  );

  expect((await download(page, 'Download the days as CSV')).text).toBe(
    await report('funnel', { ...query, attempts: 'any', timing: true, format: 'csv' }),
  );

  await control(page, 'Attempts').selectOption('first');
  expect(await finishers(page)).toBe(first.steps[1].count);
});

it('still counts a funnel that is too large to be timed', async () => {
  const page = await visit({ view: 'funnel', from: '-364d', within: 90 });

  await page.getByText('too large to be timed').waitFor();
  expect(await control(page, 'Funnel').locator('tbody a').first().innerText()).toBe('300');
});
