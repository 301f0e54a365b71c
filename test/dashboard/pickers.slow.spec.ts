import { createClient } from '../../dist/client';
import { useBrowser } from '../support/browser';
import { addressOf, button, control, listedIds, parameterOf, settled, shows } from '../support/dashboard';
import { focused, pick } from '../support/pickers';
import { useRedis } from '../support/service';
import { giveOwnValues, range, setTraits } from '../support/traits';

const open = useBrowser();
const fixture = useRedis();

let service;
beforeAll(async () => {
  service = await fixture.startShared();
  const { recordBatch } = createClient({ baseUrl: service.url });
  await recordBatch({ userIds: [1, 2], at: '-9d', properties: { platform: 'ios' } });
  await recordBatch({ userIds: [2, 3], at: '-1d', properties: { platform: 'web', theme: 'dark' } });
  await recordBatch({ userIds: [4], at: '-1d', properties: { platform: 'android' } });
  await recordBatch({ userIds: [2, 4], event: 'purchase' });
  await setTraits(service, [1, 2, 3], { plan: 'free' });
  await setTraits(service, [4, 5], { plan: 'pro' });
  await setTraits(service, [6], { plan: 'team' });
  await giveOwnValues(service, range(40));
});

const visit = async (query) => settled(await open(addressOf(service, { view: 'segments', ...query })));
const conditionsOf = (page, name = 'segment') => JSON.parse(parameterOf(page, name)).and;
const optionsOf = (page) => page.getByRole('listbox').getByRole('option').allTextContents();

it('adds the value at which Enter is pressed, and begins each search in an empty box', async () => {
  const page = await visit({ view: 'stickiness', filter: { trait: 'plan' } });
  await control(page, 'Value').press('ArrowDown');
  await shows(() => optionsOf(page), ['free', 'pro', 'team']);
  for (const key of ['ArrowDown', 'ArrowDown', 'ArrowUp', 'Enter']) await page.keyboard.press(key);
  await shows(() => conditionsOf(page, 'filter'), [{ trait: 'plan', in: ['pro'] }]);

  await control(page, 'Trait').selectOption('org');
  await control(page, 'Value').focus();
  for (const value of ['org 17', 'org 23']) {
    await page.keyboard.type(`${value}\n`);
    await button(page, `Remove ${value}`).waitFor();
  }
  await shows(() => conditionsOf(page, 'filter'), [{ trait: 'org', in: ['org 17', 'org 23'] }]);
  expect(await control(page, 'Value').inputValue()).toBe('');
});

it('begins a second search among many names afresh, and not after the name that was chosen', async () => {
  const busy = await fixture.start();
  for (const index of range(31)) await busy.record([index], 'today', `event ${index}`);
  const page = await settled(await open(addressOf(busy, { view: 'segments' })));
  await control(page, 'Event').focus();
  for (const index of [17, 23]) {
    await page.keyboard.type(`t ${index}\n`);
    await shows(() => listedIds(page), [String(index)]);
  }
  expect(await control(page, 'Event').inputValue()).toBe('event 23');
});

it("narrows a selection and a funnel's first step to values of one property", async () => {
  const page = await visit({});
  await pick(page, 'Property', 'platform: ios');
  await shows(() => listedIds(page), ['1', '2']);
  await control(page, 'Property').click();
  await shows(() => optionsOf(page), ['android', 'web']);
  await pick(page, 'Property', 'android');
  await shows(() => listedIds(page), ['1', '2', '4']);

  await control(page, 'Kind of condition').selectOption('completed the funnel');
  await shows(() => listedIds(page), ['2', '4']);
  await control(page, 'Attempts').selectOption('first');
  await shows(() => listedIds(page), ['4']);
  await pick(page, 'Property', 'theme: dark');
  await shows(() => listedIds(page), ['2']);
});

it('builds a condition on the days after entry', async () => {
  const page = await visit({});
  await control(page, 'Kind of condition').selectOption('later did');
  await control(page, 'Later event').selectOption('purchase');
  await shows(() => listedIds(page), ['4']);
  await control(page, 'Soonest').fill('8');
  await page.getByText('Enter a whole number of days from 8 to 366.').waitFor();
  await control(page, 'Latest').fill('9');
  await shows(() => listedIds(page), ['2']);
});

it('passes the focus on from a value, a bound, a step and a condition that are removed', async () => {
  const and = [
    { trait: 'plan', in: ['free', 'pro'], gte: 1 },
    { funnel: ['view', 'purchase', 'view'], from: '-6d' },
  ];
  const page = await visit({ segment: { and } });

  for (const [removed, next] of [
    ['Remove free', 'Remove pro'],
    ['Remove pro', 'Value'],
    ['Remove “at least”', 'Value'],
    ['Remove step 3', 'Add step'],
    ['Remove', 'Kind of condition'],
  ]) {
    await button(page, removed).first().press('Enter');
    await shows(() => focused(page), next);
  }

  for (let steps = 2; steps < 10; steps++) await button(page, 'Add step').press('Enter');
  await shows(() => focused(page), 'Within');
});
