import { useBrowser } from '../support/browser';
import {
  addressOf,
  alertOf,
  button,
  control,
  listedIds,
  markedFields,
  parameterOf,
  settled,
  shows,
} from '../support/dashboard';
import { pick } from '../support/pickers';
import { useRedis } from '../support/service';
import { giveOwnValues, range, save, setTraits, uploadTraits } from '../support/traits';

const open = useBrowser();
const fixture = useRedis();

let service;
beforeAll(async () => {
  service = await fixture.startShared();
  await service.record(range(20), 'today');
  // Each org has two users, but for the last in every order: "org", which is a part of all the others.
  await giveOwnValues(service, range(3_001), (id) => (id < 3_000 ? `org ${id >> 1}` : 'org'));
  await uploadTraits(
    service,
    `user_id,seats\n${range(40)
      .map((id) => `${id},${id}\n`)
      .join('')}`,
    { columns: 'seats' },
  );
  await setTraits(service, [1], { plan: 'pro' });
});

const visit = async (query, options?) =>
  settled(await open(addressOf(service, { view: 'segments', ...query }), options));
const conditionOf = (page) => JSON.parse(parameterOf(page, 'segment')).and?.[0];
const optionsOf = (page) => page.getByRole('listbox').getByRole('option').allTextContents();
const idsOf = async (page) => (await listedIds(await settled(page))).map(Number);
const valueBox = (page) => page.locator('input[aria-label=Value]');

describe('a trait of more values than a page', () => {
  it('finds any value, and claims no number of them', async () => {
    const page = await visit({ segment: { trait: 'org' } });
    await valueBox(page).click();
    await page.getByText('These are a few of very many.').waitFor();
    await valueBox(page).fill('G 999');
    await shows(() => optionsOf(page), ['org 999']);
    await page.keyboard.press('Enter');

    await valueBox(page).fill('no such');
    await page.getByText('No name holds that text.').waitFor();
    await valueBox(page).fill('org');
    await shows(async () => (await optionsOf(page))[0], 'org');
    await page.keyboard.press('Enter');

    await shows(() => conditionOf(page), { trait: 'org', in: ['org 999', 'org'] });
    expect(await idsOf(page)).toEqual([1_998, 1_999, 3_000]);
  });

  it('takes a pasted value at an Enter that comes before the answer, whatever spaces surround it', async () => {
    const page = await visit({ segment: { trait: 'org' } });
    let answer;
    const entered = new Promise((resolve) => (answer = resolve));
    await page.route(/search=/, (route) => entered.then(() => route.continue()));

    await valueBox(page).fill(' org 999 ');
    await page.keyboard.press('Enter');
    answer();

    await shows(() => conditionOf(page), { trait: 'org', in: ['org 999'] });
  });

  it('says so if the search fails', async () => {
    const page = await visit({ segment: { trait: 'org' } }, { expectedFailure: /400/ });
    await page.route(/search=/, (route) =>
      route.fulfill({ status: 400, json: { message: 'No search today' } }),
    );
    await valueBox(page).fill('7');

    await page.getByText('No search today').waitFor();
    expect(await optionsOf(page)).toEqual([]);
  });
});

it('counts the values of a trait that fits a page', async () => {
  const page = await visit({ segment: { trait: 'seats' } });
  await valueBox(page).click();

  await page.getByText('Type to search all 40.').waitFor();
});

describe('a comparison', () => {
  it('is read from the address, edited, and kept when a value is chosen', async () => {
    const page = await visit({ segment: { trait: 'seats', gte: 5, lt: 8 } });
    expect(await idsOf(page)).toEqual([5, 6, 7]);
    await control(page, 'At least').fill('');
    await shows(() => markedFields(page), ['At least']);
    expect(await alertOf(page)).toBe('Enter a number to compare with.');
    await page.keyboard.type('-0.5');
    await button(page, 'Remove “less than”').click();
    await pick(page, 'Comparison', 'at most');
    await control(page, 'At most').fill('2');
    await shows(() => conditionOf(page), { trait: 'seats', gte: -0.5, lte: 2 });
    expect(await idsOf(page)).toEqual([0, 1, 2]);
    expect(await control(page, 'Comparison').inputValue()).toBe('');

    await valueBox(page).fill('1');
    await page.keyboard.press('Enter');
    await shows(() => conditionOf(page), { trait: 'seats', gte: -0.5, lte: 2, in: ['1'] });
  });

  it('is not offered for a trait without numbers', async () => {
    const page = await visit({ segment: { trait: 'plan' } });
    await pick(page, 'Value', 'pro');

    expect(await control(page, 'Comparison').count()).toBe(0);
  });

  it('is put in words in a saved segment, and is still there after another change is saved', async () => {
    const segment = {
      and: [{ trait: 'seats', gt: 0, lte: 3 }, { not: { trait: 'seats', in: [1, 2], lt: 2 } }],
    };
    await save(service, 'small', { segment });
    const page = await visit({});
    const entry = page.getByRole('listitem', { name: 'small' });
    expect(await entry.innerText()).toContain(
      'Users who have seats of more than 0 and at most 3 and do not have seats “1” or “2”, if that is less than 2',
    );
    await entry.getByRole('link', { name: 'Edit' }).click();
    await control(page, 'At most').fill('4');
    await button(page, 'Save').click();
    await page.getByText('Saved.', { exact: true }).waitFor();

    expect(await service.listSegment({ saved: 'small' })).toEqual([2, 3, 4]);
  });

  it("narrows a report's filter", async () => {
    const page = await visit({ view: 'stickiness', to: 'today', filter: { trait: 'seats', gt: 16 } });

    expect(await control(page, 'More than').inputValue()).toBe('16');
    const link = page.locator('main a[href*="list=%7B"]').first();
    await link.click();
    expect(await idsOf(page)).toEqual([17, 18, 19]);
  });
});
