import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { useBrowser } from '../support/browser';
import {
  addressOf,
  alertOf,
  button,
  cardCount,
  control,
  DAU,
  parameterOf,
  shows,
  tab,
} from '../support/dashboard';
import { recordsOf } from '../support/import';
import { temporaryDirectory } from '../support/redis';
import { useRedis } from '../support/service';

const open = useBrowser();
const fixture = useRedis();

const EVENT = 'Event of rows without one';

const visit = (service, query?) =>
  open(addressOf(service, { view: 'data', ...query }), { expectedFailure: /Failed to load resource/ });
const choose = (page, name, text) =>
  control(page, 'File').setInputFiles({ name, mimeType: 'text/csv', buffer: Buffer.from(text) });
const field = (page, label) => page.getByLabel(label, { exact: true });
const panelText = (page) => control(page, 'Upload a file').innerText();

/** Holds back imports, but not dry runs, until the function that it gives is called. */
async function holdImports(page) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await page.route(/dryRun=false/, (route) => released.then(() => route.continue()));
  return release;
}

it('warns that a file may not fit, and says after the failure that a part is stored', async () => {
  const service = await fixture.start();
  const { client } = fixture.redis;
  const page = await visit(service);
  const rows = Array.from({ length: 600 }, (_, row) => `${8e6 - row},-${row % 30}d\n`);
  await client.config('SET', 'maxmemory', Number(await fixture.redis.info('used_memory')) + 10e6);
  try {
    await choose(page, 'large.csv', `user_id,date\n${rows.join('')}`);
    await page.getByText(/^The file may not fit: it needs about 33 MB/).waitFor();
    await button(page, 'Import 600 rows').click();

    expect(await alertOf(page)).toMatch(/did not finish\. Some of its rows may be stored.*Redis is full/);
    expect(await panelText(page)).not.toContain('dry run');
    await control(page, 'Stored events').getByRole('link', { name: 'view' }).waitFor();
  } finally {
    await client.config('SET', 'maxmemory', 0);
  }
  await button(page, 'Check it again').click();
  await button(page, 'Import 600 rows').click();
  await page.getByText('Imported 600 rows.').waitFor();
});

it('imports with the option just typed, through a change of view, and links to the days', async () => {
  const service = await fixture.start();
  await service.record([9], 'today');
  const page = await visit(service, { filter: { from: 'today' } });
  const dryRuns = [];
  page.on('request', (request) => request.url().includes('dryRun=true') && dryRuns.push(request));
  const release = await holdImports(page);
  await choose(page, 'old.csv', 'user_id,date\n1,2019-03-01\n1,2019-03-09\n2,2019-03-09\n');
  await button(page, 'Import 3 rows').waitFor();
  await button(page, 'Refresh').click();
  await field(page, EVENT).pressSequentially('signup');
  await button(page, 'Import 3 rows').click({ delay: 100 });
  await page.getByText(/^Importing…/).waitFor();

  await tab(page, 'Overview').click();
  await page.getByText('The import of old.csv is running.').waitFor();
  const warning = page.waitForEvent('dialog');
  await page.evaluate(() => void setTimeout(() => location.reload()));
  expect((await warning).type()).toBe('beforeunload');
  await (await warning).dismiss();
  release();
  await page.getByRole('link', { name: 'See its receipt' }).click();
  await page.getByText('Imported 3 rows.').waitFor();
  expect(dryRuns).toHaveLength(2);

  await page.getByRole('link', { name: /^See Mar 1\s–\s9, 2019$/ }).click();
  await shows(() => cardCount(page, DAU), 2);
  expect(parameterOf(page, 'event')).toBe('signup');
  expect(await page.getByText('The import of').count()).toBe(0);
});

it('says that an import was cut short by a reload', async () => {
  const page = await visit(await fixture.start());
  await holdImports(page);
  await choose(page, 'logins.csv', 'user_id,date\n1,today\n');
  await button(page, 'Import 1 row').click();
  await page.waitForFunction(() => sessionStorage.length > 0);
  page.on('dialog', (dialog) => dialog.accept());
  await page.reload();

  expect(await alertOf(page)).toMatch(/^The import did not finish\..*Choose logins\.csv/);
});

it('asks for a mended file again and keeps its options, but starts another file afresh', async () => {
  const service = await fixture.start();
  const page = await visit(service);
  const directory = temporaryDirectory();
  const path = join(directory, 'signups.csv');
  try {
    writeFileSync(path, '1,2020-05-17\n2,soon\n');
    await control(page, 'File').setInputFiles(path);
    await field(page, 'Header, if it has none').fill('user_id,date');
    await field(page, EVENT).fill('signup');
    await page.keyboard.press('Enter');
    await control(page, 'Upload a file').getByText('signup', { exact: true }).waitFor();
    writeFileSync(path, '1,2020-05-17\n2,2020-05-18\n');
    await button(page, 'Import 1 good row').click();
    expect(await alertOf(page)).toBe('The file has changed or moved since it was chosen. Choose it again.');
    expect(await recordsOf(service)).toEqual({});

    await control(page, 'File').setInputFiles(path);
    await button(page, 'Import 2 rows').click();
    await page.getByText('Imported 2 rows.').waitFor();
  } finally {
    rmSync(directory, { recursive: true });
  }

  await choose(page, 'views.csv', 'date,user_id,other\n2020-05-19,3,x\n2020-05-19,4,5\n');
  await button(page, 'Import 2 rows').waitFor();
  expect(await field(page, EVENT).inputValue()).toBe('');
  await field(page, 'User column').fill('other');
  await button(page, 'Import 2 rows').click();
  await page.getByText(/^Not imported yet/).waitFor();
  await field(page, 'User column').clear();
  await button(page, 'Import 1 good row').click();
  await page.getByText('Imported 2 rows.').waitFor();
  expect(await recordsOf(service)).toEqual({
    'signup 2020-05-17': [1],
    'signup 2020-05-18': [2],
    'view 2020-05-19': [3, 4],
  });
});

it('says what to choose before the first login, and afterwards a way to other ids that works', async () => {
  const service = await fixture.start();
  const page = await open(service.url, { timezoneId: 'Asia/Tokyo', expectedFailure: /status of 422/ });
  expect(await page.locator('.welcome').innerText()).toMatch(/USER_IDS=string.*TIME_ZONE=Asia\/Tokyo.*curl/s);
  await service.record([42], 'today');
  await cardCount(page, DAU);
  await tab(page, 'Data').click();
  const file = 'user_id,date\nada@example.com,today\n';
  await choose(page, 'people.csv', file);

  await page.locator('.warning code').filter({ hasText: '=' }).first().waitFor();
  const settings = (await page.locator('.warning code').filter({ hasText: '=' }).allInnerTexts()).map(
    (text) => text.split('='),
  );
  await fixture.stopServices();
  const restarted = await fixture.start(Object.fromEntries(settings));
  await page.goto(addressOf(restarted, { view: 'data' }));
  await choose(page, 'people.csv', file);
  await button(page, 'Import 1 row').click();
  await shows(() => restarted.list({}), ['ada@example.com']);
});
