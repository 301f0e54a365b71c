import { strFromU8, unzipSync } from 'fflate';
import { useBrowser } from '../support/browser';
import {
  addressOf,
  alertOf,
  button,
  control,
  download,
  listedIds,
  markedFields,
  shows,
} from '../support/dashboard';
import { useRedis } from '../support/service';
import { setTraits } from '../support/traits';
import { recordWorkedExample } from '../support/worked-example';

const open = useBrowser();
const fixture = useRedis();

async function lookUp(page, id) {
  await control(page, 'User id').fill(id);
  await button(page, 'Look up').click();
}

it("shows all of a user's events and traits, and draws the days of one", async () => {
  const service = await fixture.start();
  await recordWorkedExample(service);
  await service.record([3], '2020-04-02', 'purchase');
  await setTraits(service, [3], { plan: 'pro' });
  const page = await open(addressOf(service, { view: 'user' }));
  const activeDays = () =>
    page.locator('time.active').evaluateAll((all) => all.map(({ dateTime }) => dateTime));
  await lookUp(page, ' 003 ');

  await shows(activeDays, ['2020-05-17', '2020-05-18', '2020-05-19']);
  expect(await page.locator('time').count()).toBe(365);
  expect(await page.locator('.card strong').allTextContents()).toEqual([
    'May 17, 2020',
    'May 19, 2020',
    '3 days',
    '3 days',
  ]);
  expect(await control(page, 'Traits').textContent()).toBe('plan: pro');
  expect(await control(page, 'Events').locator('tbody tr > *').allTextContents()).toEqual([
    'purchase',
    '1',
    'view',
    '3',
  ]);
  await page.getByRole('link', { name: 'purchase' }).click();
  await shows(activeDays, ['2020-04-02']);

  await lookUp(page, '8');
  await page.getByText('This user has never done “purchase”.').waitFor();
  expect(await markedFields(page)).toEqual([]);
});

it("marks an id that is nobody's, without advice on settings", async () => {
  const service = await fixture.start();
  await recordWorkedExample(service);
  const page = await open(addressOf(service, { view: 'user' }), { expectedFailure: /status of 400/ });

  for (const [id, words] of [
    ['4', 'No such user: nothing is stored under this id. Check it for a typo.'],
    ['2e', 'Ids are whole numbers here. Enter digits only.'],
    ['99999999999', 'No such user: nothing is stored under this id. Check it for a typo.'],
  ]) {
    await lookUp(page, id);
    await shows(() => alertOf(page), words);
    expect(await markedFields(page)).toEqual(['User id']);
    expect(await button(page, 'Try again').count()).toBe(0);
  }
});

describe('string ids', () => {
  const ids = [
    '<img src=x onerror=alert(1)>',
    '"><b>bold</b>',
    ' a  b ',
    'a/b?c=d&e#f%20+',
    '=1+1',
    '__proto__',
    '007',
    '+49',
  ];
  let service;
  beforeAll(async () => {
    service = await fixture.startShared({ USER_IDS: 'string' });
    await service.record(ids, 'today', 'constructor');
  });

  it('stay text, whatever they look like', async () => {
    const page = await open(addressOf(service, { view: 'segments' }));
    const listed = await listedIds(page);
    expect(listed.toSorted()).toEqual(ids.toSorted());
    for (const [index, id] of listed.entries()) {
      await page.locator('.ids a').nth(index).click();
      await page.locator('time.active').waitFor();
      expect(await page.locator('h2').first().textContent()).toBe(`User ${id}`);
      expect(await page.locator('main img, main b').count()).toBe(0);
      await page.goBack();
    }
  });

  it('are offered without a stray space', async () => {
    const page = await open(addressOf(service, { view: 'user', user: '007 ' }));
    expect(await alertOf(page)).toContain('It has a space at one end');
    await page.getByRole('link', { name: 'Look up “007” instead' }).click();
    await page.locator('time.active').waitFor();
  });

  it('download as text cells for a spreadsheet, and unaltered for a program', async () => {
    const page = await open(addressOf(service, { view: 'segments' }));
    const listed = await listedIds(page);
    await page.getByText(/A spreadsheet reads 007 in a CSV as 7/).waitFor();

    const lines = (await download(page, 'NDJSON')).text.trim().split('\n');
    expect(lines.map((line) => JSON.parse(line).userId)).toEqual(listed);

    const sheet = strFromU8(unzipSync((await download(page, 'Excel')).bytes)['xl/worksheets/sheet1.xml']);
    const reader = await open('about:blank');
    const textCells = await reader.evaluate((xml) => {
      const cells = new DOMParser().parseFromString(xml, 'text/xml').querySelectorAll('c[t=inlineStr]');
      return [...cells].map(({ textContent }) => textContent);
    }, sheet);
    expect(textCells).toEqual(['user_id', ...listed]);
  });
});
