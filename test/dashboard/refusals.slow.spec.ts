import { useBrowser } from '../support/browser';
import { addressOf, alertOf, button, control, enterKey, shows } from '../support/dashboard';
import { useRedis } from '../support/service';
import { recordWorkedExample } from '../support/worked-example';

const open = useBrowser();
const fixture = useRedis();

const choose = (page, text) =>
  control(page, 'File').setInputFiles({ name: 'a.csv', mimeType: 'text/csv', buffer: Buffer.from(text) });

it('names the fields of the upload form by their labels, and leaves the text of the file as it is', async () => {
  const page = await open(addressOf(await fixture.start(), { view: 'data' }), {
    expectedFailure: /status of 4/,
  });
  await choose(page, 'set header,timeZone,date\n1,2,today\n');
  await shows(
    () => alertOf(page),
    'The file has no user column; set “User column”, or for CSV without a header, set “Header, if it has none”. ' +
      'The columns are "set header", "timeZone", "date".',
  );

  await choose(page, 'user_id,event time,type\n1,05/06/2019,a\n');
  await page.getByText(/^event time is "05\/06\/2019", .*; set “Date order” to dmy or mdy$/).waitFor();
  await page.getByText(/; to use it, set “Event column” to type$/).waitFor();

  await page.getByLabel('Time zone').fill('dateOrder');
  await page.keyboard.press('Enter');
  expect(await alertOf(page)).toMatch(/^“Time zone” must be .*, not "dateOrder"/);
  await page.getByLabel('Time zone').clear();

  await control(page, 'Format').selectOption('json');
  await page.getByText(/; if it is CSV, set “Format” to CSV\.$/).waitFor();
  await control(page, 'Format').selectOption('csv');
  await choose(page, '{"userId":1,"at":"today"}\n');
  await shows(() => alertOf(page), 'The file holds JSON, not CSV; set “Format” to JSON.');
});

it('takes a comma at the end of a list, and a field of spaces as empty', async () => {
  const page = await open(addressOf(await fixture.start(), { view: 'data' }));
  await control(page, 'Contents').selectOption('traits');
  await choose(page, 'user_id,plan\n1,pro\n');
  await page.getByLabel('Trait columns').fill('plan, ');
  await page.keyboard.press('Enter');
  await button(page, 'Import 1 row').waitFor();

  await page.getByLabel('Trait columns').fill(' ');
  await page.keyboard.press('Enter');
  await page.getByText('Name the columns to store.').waitFor();
});

it('names the controls of a report and of the builder by their labels', async () => {
  const service = await fixture.start();
  await recordWorkedExample(service);
  for (const event of ['signup', 'invite', 'purchase']) await service.record([1], 'today', event);
  const page = await open(service.url, { expectedFailure: /status of 400/ });
  const steps = Array(10).fill('view');

  await page.goto(addressOf(service, { view: 'funnel', steps, within: 366, from: '-3000d' }));
  expect(await alertOf(page)).toMatch(/^“From”, “To” and “Within” give [\d,]+ days over all steps/);

  await page.goto(addressOf(service, { list: { and: [{ from: '-6d', minDays: 5, within: 3 }] } }));
  expect(await alertOf(page)).toBe('A condition’s “Days” (5) must not be more than “Within” (3).');

  const long = { or: [3001, 3002, 3003, 3004].map((days) => ({ from: `-${days}d` })) };
  for (const [query, message] of [
    [
      { where: { platform: ['ios'] }, byProperty: 'browser' },
      /^“Property” and “Break down by” must name the same/,
    ],
    [
      { by: 'plan', byProperty: 'browser' },
      /^The address has two breakdowns; choose one under “Break down by”\.$/,
    ],
    [{ filter: long }, /^The set of conditions is past the limit of 10,000 days/],
    [
      { view: 'signals', event: 'signup', from: '-3600d' },
      /^“From”, “To” and “Early days” give .* Shorten the range\.$/,
    ],
    [{ view: 'leaderboard', rank: 'streak', restDays: 'someday' }, /^“Rest days” must be/],
  ]) {
    await page.goto(addressOf(service, query));
    expect(await alertOf(page)).toMatch(message);
  }
});

it('tells a key that may read and write what it is, and what it lacks', async () => {
  const key = 'a-key-that-reads-and-writes';
  const service = await fixture.start({
    ADMIN_KEYS: 'an-admin-key-for-the-test',
    READ_KEYS: key,
    WRITE_KEYS: key,
  });
  await recordWorkedExample(service);
  const page = await open(addressOf(service, { view: 'segments' }), { expectedFailure: /status of 40[13]/ });
  await enterKey(page, key);
  await control(page, 'Name').fill('everybody');
  await button(page, 'Save').click();

  expect(await alertOf(page)).toContain(
    'Your key may read and record. This needs one of the service’s ADMIN_KEYS.',
  );
});
