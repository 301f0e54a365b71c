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
});

it('names the controls of a report and of the builder by their labels', async () => {
  const service = await fixture.start();
  await recordWorkedExample(service);
  const page = await open(service.url, { expectedFailure: /status of 400/ });
  const steps = Array(10).fill('view');

  await page.goto(addressOf(service, { view: 'funnel', steps, within: 366, from: '-3000d' }));
  expect(await alertOf(page)).toMatch(/^“From”, “To” and “Within” give [\d,]+ days over all steps/);

  await page.goto(addressOf(service, { list: { and: [{ from: '-6d', minDays: 5, within: 3 }] } }));
  expect(await alertOf(page)).toBe('A condition’s “Days” (5) must not be more than “Within” (3).');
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
