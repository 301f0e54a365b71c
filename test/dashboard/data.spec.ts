import { gzipSync } from 'node:zlib';
import { useBrowser } from '../support/browser';
import { addressOf, alertOf, button, control, shows } from '../support/dashboard';
import { linesOf } from '../support/import';
import { useRedis } from '../support/service';
import { recordWorkedExample } from '../support/worked-example';

const open = useBrowser();
const fixture = useRedis();

const choose = (page, name, content) =>
  control(page, 'File').setInputFiles({
    name,
    mimeType: 'application/octet-stream',
    buffer: Buffer.from(content),
  });
const cellsOf = (page, table) => control(page, table).locator('tbody tr > *').allTextContents();

async function enter(page, label, text) {
  await page.getByLabel(label, { exact: true }).fill(text);
  await page.keyboard.press('Enter');
}

it('uploads a file from the empty page, after a dry run that stores nothing', async () => {
  const service = await fixture.start();
  const page = await open(service.url, { expectedFailure: /status of 4(00|22)/ });
  await page.getByRole('link', { name: 'Upload it' }).click();
  await choose(page, 'logins.csv', 'who,date\n1,17/05/2020\n2,18/05/2020\nx,18/05/2020\n');
  expect(await alertOf(page)).toContain('who');
  await enter(page, 'User column', 'who');
  await control(page, 'Date order').selectOption('dmy');

  await button(page, 'Import 2 good rows').waitFor();
  expect(await cellsOf(page, 'Bad rows')).toEqual(['4', expect.stringContaining('"x"')]);
  expect(await service.ask('/v1/events')).toEqual({ events: [] });

  await button(page, 'Import 2 good rows').click();
  await page.getByText('Imported 2 rows.').waitFor();
  expect(await service.list({ match: 'ever' })).toEqual([1, 2]);
  const [{ bytes }] = (await service.ask('/v1/storage')).events;
  await shows(
    () => cellsOf(page, 'Stored events'),
    ['view', 'May 17, 2020', 'May 18, 2020', '2', `${bytes} B`],
  );
});

it('uploads NDJSON with a property from a file whose name does not tell its format', async () => {
  const service = await fixture.start();
  const page = await open(addressOf(service, { view: 'data' }), { expectedFailure: /status of 400/ });
  const rows = ['ios', 'web', 'ios'].map((platform, index) => ({
    type: 'page',
    userId: index + 1,
    timestamp: '2020-05-17T10:00:00Z',
    context: { platform },
  }));
  await choose(page, 'export.gz', gzipSync(linesOf(rows)));
  expect(await alertOf(page)).toContain('set “Format” to JSON');

  await control(page, 'Format').selectOption('json');
  await enter(page, 'Property columns, with commas', 'platform');
  await page.getByText('ios (2), web (1)').waitFor();
  await button(page, 'Import 3 rows').click();

  await page.getByText('Imported 3 rows.').waitFor();
  expect(await service.list({ match: 'ever', where: { platform: ['ios'] } })).toEqual([1, 3]);
});

it('uploads traits from a gzipped JSON file and from a list of ids', async () => {
  const service = await fixture.start();
  await recordWorkedExample(service);
  const page = await open(addressOf(service, { view: 'data' }));
  await control(page, 'Contents').selectOption('traits');
  await choose(
    page,
    'plans.json.gz',
    gzipSync(
      JSON.stringify([
        { user_id: 3, plan: 'pro' },
        { user_id: 5, plan: 'Pro' },
        { user_id: 8, plan: null },
      ]),
    ),
  );
  await enter(page, 'Trait columns, with commas', 'plan');
  await button(page, 'Import 3 rows').click();
  await page.getByText('Imported 3 rows.').waitFor();
  expect(await page.locator('main').innerText()).toMatch(
    /"pro" and "Pro".*Values set\s+2\s+Values cleared\s+1/is,
  );

  await control(page, 'Contents').selectOption('members');
  await choose(page, 'beta.csv', 'user_id\n3\n8\n');
  await enter(page, 'Trait', 'beta');
  await enter(page, 'Value', 'yes');
  await button(page, 'Import 2 rows').click();

  await shows(() => control(page, 'Stored traits').locator('tbody th').allTextContents(), ['beta', 'plan']);
  expect((await service.ask('/v1/users/3')).traits).toEqual({ beta: 'yes', plan: 'pro' });
});
