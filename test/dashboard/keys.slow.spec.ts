import { useBrowser } from '../support/browser';
import {
  addressOf,
  alertOf,
  button,
  cardCount,
  control,
  DAU,
  enterKey,
  shows,
  tab,
} from '../support/dashboard';
import { useRedis } from '../support/service';
import { recordWorkedExample } from '../support/worked-example';

// Playwright turns the back/forward cache off, but readers have it on.
const open = useBrowser({ ignoreDefaultArgs: ['--disable-back-forward-cache'] });
const fixture = useRedis();

const [ADMIN_KEYS, READ_KEYS, WRITE_KEYS] = ['admin', 'read', 'write'].map(
  (role) => `the-${role}-key-of-the-test`,
);

let service;
beforeAll(async () => {
  service = await fixture.startShared({ ADMIN_KEYS, READ_KEYS, WRITE_KEYS });
  await recordWorkedExample(service);
});

const visit = (query?) => open(addressOf(service, query), { expectedFailure: /status of 40[13]/ });

it('asks for a key until it has one that may read, and keeps it for the tab', async () => {
  const page = await visit();
  await enterKey(page, 'a-wrong-key');
  await shows(() => alertOf(page), 'The service does not know that key.');
  await enterKey(page, WRITE_KEYS);
  await shows(() => alertOf(page), 'That key may write, but not read.');
  await enterKey(page, ` ${READ_KEYS} `);
  expect(await cardCount(page, DAU)).toBe(6);
  await page.reload();
  expect(await cardCount(page, DAU)).toBe(6);
  expect(page.url()).not.toContain(READ_KEYS);
});

it('forgets the key and the data at once, even while the service hangs', async () => {
  const page = await visit();
  await enterKey(page, READ_KEYS);
  expect(await cardCount(page, DAU)).toBe(6);
  await page.route('**/v1/**', () => undefined);
  await button(page, 'Forget key').click();

  await control(page, 'Key').waitFor();
  expect(await page.locator('.card').count()).toBe(0);
});

it('shows the key prompt on a page that Back revives after the key was forgotten', async () => {
  const page = await visit({ view: 'lifecycle' });
  await enterKey(page, READ_KEYS);
  expect(await cardCount(page, 'Returning')).toBe(2);
  await page.evaluate(() => addEventListener('pageshow', ({ persisted }) => (window.wasRevived = persisted)));
  await page.getByRole('link', { name: 'Rollcall' }).click();
  expect(await cardCount(page, DAU)).toBe(6);
  await button(page, 'Forget key').click();

  // Playwright loses track of a revived page, so the browser is asked directly.
  const browser = await page.context().newCDPSession(page);
  await page.evaluate(() => history.back());
  const expression = `[window.wasRevived, document.querySelector('h1').textContent, document.querySelector('.card')]`;
  await shows(
    async () => (await browser.send('Runtime.evaluate', { expression, returnByValue: true })).result.value,
    [true, 'Enter a key', null],
  );
});

it('tells a read key why it cannot save or upload, and takes an admin key for it', async () => {
  const page = await visit({ view: 'data' });
  await enterKey(page, READ_KEYS);
  await control(page, 'File').setInputFiles({
    name: 'logins.csv',
    mimeType: 'text/csv',
    buffer: Buffer.from('user_id,date\n'),
  });
  expect(await alertOf(page)).toContain('Your key may only read.');

  await tab(page, 'Segments').click();
  await control(page, 'How often').selectOption('first');
  await control(page, 'Name').fill('newcomers');
  await button(page, 'Save').click();
  expect(await alertOf(page)).toMatch(/It was not saved\. Your key may only read\..*ADMIN_KEYS/);

  await button(page, 'Use another key').click();
  await enterKey(page, ADMIN_KEYS);
  await control(page, 'Name').fill('newcomers');
  await button(page, 'Save').click();
  await page.getByText('Saved.', { exact: true }).waitFor();
  expect(await service.countSegment({ saved: 'newcomers' })).toBe(9);
});
