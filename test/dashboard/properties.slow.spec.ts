import { createClient } from '../../dist/client';
import { useBrowser } from '../support/browser';
import {
  addressOf,
  button,
  cardCount,
  control,
  DAU,
  expectLinksToMatch,
  listedIds,
  parameterOf,
  settled,
  shows,
} from '../support/dashboard';
import { pick } from '../support/pickers';
import { useRedis } from '../support/service';
import { save } from '../support/traits';

const open = useBrowser();
const fixture = useRedis();

let service;
beforeEach(async () => {
  service = await fixture.start();
  const { recordBatch } = createClient({ baseUrl: service.url });
  await recordBatch({ userIds: [1, 2], at: '-2d', properties: { platform: 'ios' } });
  await recordBatch({ userIds: [1, 3], at: '-1d', properties: { platform: 'android' } });
  await recordBatch({ userIds: [1, 4], at: '-1d', properties: { platform: 'web' } });
  await recordBatch({ userIds: [1, 4], at: '-2d', properties: { platform: 'web' } });
  await recordBatch({ userIds: [2, 4], event: 'purchase' });
});

const IN_APPS = { platform: ['ios', 'android'] };

const idsOn = async (page) => (await listedIds(await settled(page))).map(Number);
const cellsOf = (page, table) => control(page, table).locator('tbody tr > *').allTextContents();

it("keeps a saved segment's where through other edits, and removes its values one by one", async () => {
  await save(service, 'mobile', { segment: { from: '-6d', where: IN_APPS } });
  const page = await open(addressOf(service, { view: 'segments', saved: 'mobile' }));
  expect(await idsOn(page)).toEqual([1, 2, 3]);
  expect(await page.getByRole('listitem', { name: 'mobile' }).innerText()).toContain(
    'with platform “ios” or “android”',
  );

  await control(page, 'How often').selectOption('minDays');
  await shows(() => idsOn(page), [1]);
  await button(page, 'Save').click();
  await page.getByText('Saved.', { exact: true }).waitFor();
  expect(await service.listSegment({ saved: 'mobile' })).toEqual([1]);

  await control(page, 'How often').selectOption('any');
  await button(page, 'Remove ios').click();
  await shows(() => idsOn(page), [1, 3]);
  await button(page, 'Remove android').click();
  await shows(() => idsOn(page), [1, 2, 3, 4]);
});

it("keeps a funnel's where, in each form that the API takes", async () => {
  const funnel = { funnel: ['view', 'purchase'], from: '-6d' };
  await save(service, 'text', { segment: { ...funnel, where: '{"platform": "ios"}' } });
  const page = await open(
    addressOf(service, { view: 'segments', segment: { ...funnel, where: { platform: 'ios' } } }),
  );
  expect(await idsOn(page)).toEqual([2]);
  expect(await page.getByRole('listitem', { name: 'text' }).innerText()).toMatch(
    /with platform “ios” → .?purchase/,
  );

  await control(page, 'Within').fill('5');
  await shows(() => JSON.parse(parameterOf(page, 'segment')).and[0].where, { platform: ['ios'] });
  await button(page, 'Remove ios').click();
  await shows(() => idsOn(page), [2, 4]);
});

it('filters a report and its lists by a where', async () => {
  const filter = { from: '-6d', where: IN_APPS };
  const page = await settled(await open(addressOf(service, { filter })));
  await expectLinksToMatch(page, service);
  expect(await page.locator('.card strong').first().innerText()).toBe('2');
});

it('narrows a report to the visits with a value, from beside its event', async () => {
  const page = await settled(await open(service.url));
  await pick(page, 'Property', 'platform: ios');

  await shows(() => cardCount(page, DAU), 0);
  expect(await cardCount(page, 'Weekly active (WAU)')).toBe(2);
  await expectLinksToMatch(page, service);
});

it("shows a user's properties, and each property's memory", async () => {
  const user = await settled(await open(addressOf(service, { view: 'user', user: 1 })));
  expect(await cellsOf(user, 'Properties')).toEqual([
    ...['view with platform “android”', '1'],
    ...['view with platform “ios”', '1'],
    ...['view with platform “web”', '2'],
  ]);

  const data = await settled(await open(addressOf(service, { view: 'data' })));
  const [{ bytes }] = (await service.ask('/v1/storage')).properties;
  expect(await cellsOf(data, 'Stored properties')).toEqual(['platform', `${bytes} B`]);
});
