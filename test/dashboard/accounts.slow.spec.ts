import { createClient } from '../../dist/client';
import { useBrowser } from '../support/browser';
import {
  addressOf,
  button,
  card,
  cardCount,
  closeList,
  control,
  download,
  expectLinksToMatch,
  idsBehind,
  listedIds,
  parameterOf,
  settled,
  shows,
} from '../support/dashboard';
import { useRedis } from '../support/service';
import { assign, range, setTraits } from '../support/traits';

const open = useBrowser();
const fixture = useRedis();

const CSV = 'Download the report as CSV';
const APRIL = { view: 'accounts', from: '2020-04', to: '2020-04' };
const ODD = '=a, "b",7';

let service;
beforeAll(async () => {
  service = await fixture.startShared();
  // The first of March is in the month before April, but not in the 30 days before it.
  await service.record([1, 4, 5], '2020-03-01');
  await service.record([1, 2, 3, 6, 9], '2020-04-30');
  const inApp = { userIds: [2, 3, 6], at: '2020-04-30', properties: { platform: 'ios' } };
  await createClient({ baseUrl: service.url }).recordBatch(inApp);
  await service.record([1, 2], '-7d');
  await service.record([1, ...range(120, 100)], 'yesterday');
  await service.record([3], 'today');
  const members = { acme: [1, 2, 3], Gone: [4, 5], [ODD]: [6] };
  await assign(service, 'workspace', [
    ...Object.entries(members).flatMap(([name, ids]) => ids.map((id) => [id, name])),
    ...range(120, 100).map((id) => [id, `w${id}`]),
  ]);
  await setTraits(service, [1, 4], { role: 'admin' });
});

const rowsOn = (page) =>
  control(page, 'Accounts')
    .locator('tr')
    .evaluateAll((rows) =>
      rows.map((row) => [...row.cells].map((cell) => cell.textContent.replace(/\s+/g, ' ').trim())),
    );
const namesOn = (page) => control(page, 'Accounts').locator('tbody th').allTextContents();

it('compares a month with the month before, on the page and in its file', async () => {
  const page = await settled(await open(addressOf(service, APRIL)));
  expect(await rowsOn(page)).toEqual([
    ['Account', 'Apr 1 – 30', 'Mar 1 – 31', 'Change'],
    ['acme', '3', '1', '↑ 2 200%'],
    [ODD, '1', '0', '↑ 1 from 0'],
    ['Gone', '0', '2', '↓ 2 100%'],
  ]);
  expect(await cardCount(page, 'Active accounts')).toBe(2);
  expect(await idsBehind(page, card(page, 'Users with no account'))).toEqual([9]);
  await expectLinksToMatch(page, service);
  expect((await download(page, CSV)).text.split('\n')).toEqual([
    'account,users 2020-04-01 to 2020-04-30,users 2020-03-01 to 2020-03-31,change',
    'acme,3,1,2',
    `"'=a, ""b"",7",1,0,1`,
    'Gone,0,2,-2',
    '',
  ]);
  await card(page, 'Fell to zero').click();
  expect(await listedIds(page)).toEqual(['Gone']);

  await page.goto(addressOf(service, { view: 'accounts', from: '2019-05-01', to: '2020-04-30' }));
  expect((await rowsOn(await settled(page)))[0][1]).toBe('May 1, 2019 – Apr 30, 2020');

  await page.goto(addressOf(service, { ...APRIL, where: { platform: ['ios'] } }));
  expect((await rowsOn(await settled(page)))[1]).toEqual(['acme', '2', '0', '↑ 2 from 0']);
  await expectLinksToMatch(page, service);

  // A filter picks users, so only acme's admin counts.
  await page.goto(addressOf(service, { ...APRIL, filter: { trait: 'role', in: ['admin'] } }));
  expect((await rowsOn(await settled(page))).slice(1)).toEqual([
    ['acme', '1', '1', '0'],
    ['Gone', '0', '1', '↓ 1 100%'],
  ]);
  await expectLinksToMatch(page, service);
  await page.getByRole('link', { name: 'acme' }).click();
  await page.getByRole('heading', { name: 'Overview' }).waitFor();
  expect(JSON.parse(parameterOf(page, 'filter'))).toEqual({ trait: 'workspace', in: ['acme'] });
});

it('keeps today out of the change, and pages and searches at the service', async () => {
  const page = await settled(await open(addressOf(service, { view: 'accounts', from: '-2d' })));
  expect((await rowsOn(page)).slice(0, 2)).toEqual([
    ['Account', 'May 18 – 20 (so far)', 'May 17 – 19', 'May 14 – 16', 'Change'],
    ['acme', '2', '1', '0', '↑ 1 from 0'],
  ]);

  await button(page, 'Next').click();
  await shows(async () => (await namesOn(page))[0], 'w149');
  await page.keyboard.press('Enter');
  const lastPage = range(21, 199).map((id) => `w${id}`);
  await shows(() => namesOn(page), lastPage);
  await control(page, 'Accounts').locator('td a').first().click();
  expect(await listedIds(page)).toEqual(['199']);
  expect(await namesOn(page)).toEqual(lastPage);
  await closeList(page);

  await control(page, 'Search accounts').pressSequentially('W21');
  await shows(
    () => namesOn(page),
    range(10, 210).map((id) => `w${id}`),
  );
  await page.keyboard.type('7');
  await shows(() => namesOn(page), ['w217']);
  expect((await download(page, CSV)).text.trim().split('\n')).toHaveLength(1 + 121);
  await page.goBack();
  await shows(() => namesOn(page), lastPage);
  expect(await control(page, 'Search accounts').inputValue()).toBe('');
});
