import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { PATIENCE_MS, useBrowser } from '../support/browser';
import {
  addressOf,
  alertOf,
  button,
  card,
  cardCount,
  control,
  DAU,
  markedFields,
  settled,
  shows,
  tab,
} from '../support/dashboard';
import { eventually } from '../support/eventually';
import { behindNginx } from '../support/nginx';
import { useRedis } from '../support/service';
import { recordWorkedExample } from '../support/worked-example';

const open = useBrowser();
const fixture = useRedis();

async function startWithData(settings?) {
  const service = await fixture.start(settings);
  await recordWorkedExample(service);
  return service;
}

it('serves its files without a key, under a strict policy, and nothing beside them', async () => {
  const service = (await fixture.start({ ADMIN_KEYS: 'an-admin-key-for-the-test' })).withKey(undefined);
  const { status, headers } = await service.get('/');

  expect(status).toBe(200);
  expect(headers.get('content-security-policy')).toMatch(/^default-src 'none'; script-src 'self';/);
  expect(headers.get('content-security-policy')).not.toMatch(/unsafe|\*|https?:|data:/);
  expect(await service.get('/dashboard.module.js')).toMatchObject({
    status: 404,
    body: { error: 'Not Found' },
  });
});

it('shows a command that records the first login, and then the login', async () => {
  const page = await open((await fixture.start({ ID_BASE: '1000' })).url);
  const command = await page.locator('pre').first().innerText();
  const [, url, name, value, body] = /^curl (\S+) \\\s+-H '(.+): (.+)' \\\s+-d '(.+)'$/.exec(command);
  await fetch(url, { method: 'POST', headers: { [name]: value }, body });

  expect(await cardCount(page, 'Today so far')).toBe(1);
  expect(await card(page, 'DAU / MAU').locator('strong').innerText()).toBe('–');
});

it('gives growth from zero no percentage, and writes out 0%', async () => {
  const { url } = await startWithData();
  const page = await open(url);
  expect(await card(page, DAU).locator('.foot').innerText()).toBe('↑ from 0 vs a week before');

  await page.goto(`${url}/?view=retention&period=day&from=2020-05-18`);
  const cells = (await settled(page)).locator('.cell');
  expect(await cells.allTextContents()).toEqual(['100% 2', '0% 0', '0% 0', '100% 3', '0% 0', '– 0']);
});

it('shows a command that starts the demo in a clone, beside the running service', async () => {
  const service = await fixture.start();
  const command = await (await open(service.url)).locator('pre').last().innerText();
  const env = { ...process.env, PORT: new URL(service.url).port };
  const demo = spawn('sh', ['-c', `${command} --users 50 --days 30`], { env, detached: true });
  let output = '';
  demo.stdout.on('data', (text) => (output += text));
  try {
    const [, url] = await eventually(() => [.../Dashboard +(\S+)/.exec(output)], PATIENCE_MS);
    expect((await (await fetch(`${url}v1/events`)).json()).events).not.toEqual([]);
  } finally {
    process.kill(-demo.pid);
    await once(demo, 'close');
  }
});

it('works under BASE_PATH, behind nginx', async () => {
  const service = await fixture.start({ BASE_PATH: '/rollcall', USER_IDS: 'string' });
  await service.record(['/abc'], 'yesterday');
  const url = await behindNginx(service);
  const page = await open(url);
  await card(page, DAU).click();
  await page.locator('.ids a').click();

  await page.getByText(/Did “view” on 1 day/).waitFor();
  expect(page.url()).toContain(`${url}/?view=user&user=%2Fabc`);
});

it.each([
  ['view=retention&period=day&from=-364d', 'From', 'This range has 365 days. Shorten it to 120 or fewer.'],
  ['from=2020-02-30', 'From', 'The first day must be a date that exists, in 1990 or later.'],
  ['view=lifecycle&to=2020-13-01', 'To', 'The last day must be a date that exists, in 1990 or later.'],
  [`view=funnel${'&steps=view'.repeat(11)}`, 'Step 1', 'A funnel has 2 to 10 steps.'],
  ['filter={"saved":"gone"}', 'Saved segment', 'No segment is saved under this name. Choose another.'],
])('marks the field that is wrong in ?%s, and says what to do', async (query, field, words) => {
  const page = await open(`${(await startWithData()).url}/?${query}`);

  expect(await alertOf(page)).toBe(words);
  expect(await markedFields(page)).toEqual([field]);
  expect(await button(page, 'Try again').count()).toBe(0);
});

it('says which numbers are not final, and when a range was widened', async () => {
  const service = await startWithData();
  const page = await open(addressOf(service, { view: 'stickiness', from: '-6d' }));
  const badge = () => page.locator('.badge').last().innerText();
  await shows(badge, 'Not final: this includes today, May 20, 2020, which is still under way.');
  expect(await card(page, 'On at least 1 day').innerText()).toMatch(/May 14\s–\s20, 2020, so far/);

  await tab(page, 'Retention').click();
  await page.getByText(/Widened to whole weeks: May 11\s–\s24, 2020/).waitFor();
  await control(page, 'Mode').selectOption('onOrAfter');
  await shows(badge, 'Not final: a return today, May 20, 2020, can still raise any cell.');

  await page.locator('.cell a').first().click();
  await shows(badge, 'Not final: this includes days still to come, up to May 24, 2020.');

  await page.goto(addressOf(service, { list: { from: '2020-05-22', to: '2020-05-23' } }));
  await shows(badge, 'Not final: this includes days still to come, up to May 23, 2020.');
});

it("opens on an event that has data, and shows the service's warning about one that has none", async () => {
  const service = await fixture.start();
  await service.record([1, 2], 'yesterday', 'Signed Up');
  await service.record([3], '-2d', 'purchase');
  const page = await open(service.url);
  expect(await cardCount(page, DAU)).toBe(2);
  await control(page, 'Event').selectOption('Any event');
  await shows(() => cardCount(page, 'Weekly active (WAU)'), 3);

  await page.goto(addressOf(service, { view: 'lifecycle', event: 'purchse' }));
  expect(await page.locator('.warning').innerText()).toMatch(/purchse.*purchase/);
});

it('finds one of a thousand events by a part of its name', async () => {
  const service = await fixture.start();
  const rows = Array.from({ length: 1000 }, (_, index) => `${index},2020-05-19,step ${index}\n`);
  const body = `user_id,date,event\n${rows.join('')}1,2020-05-19,step 987\n`;
  await service.send('POST', '/v1/imports', { body, headers: { 'content-type': 'text/csv' } });
  const page = await open(service.url);
  await control(page, 'Event').click();
  await page.getByText('Type to search all 1,001.').waitFor();
  await page.keyboard.type('P 98');
  expect(await page.getByRole('listbox').getByRole('option').count()).toBe(11);
  await page.getByRole('option', { name: 'step 987' }).click();
  await shows(() => cardCount(page, DAU), 2);

  await control(page, 'Event').fill('any');
  await page.keyboard.press('Enter');
  await shows(() => cardCount(page, DAU), 1000);
});

it('asks no report for days that are no longer kept', async () => {
  const service = await fixture.start({ KEEP_DAYS: '35' });
  for (const day of ['-90d', '-40d', '-20d', '-1d']) await service.record([1], day);
  await service.record([2], '-90d');
  await service.post('/v1/rollups/run');
  const page = await open(service.url);

  for (const query of [
    'window=30',
    'period=month',
    'view=retention',
    'view=lifecycle&period=week',
    'view=user&user=1',
  ]) {
    await page.goto(`${service.url}/?${query}`);
    expect([query, await (await settled(page)).getByRole('alert').allTextContents()]).toEqual([query, []]);
    expect(await control(page, 'Range').innerText()).not.toContain('90 days');
  }
  await page.goto(addressOf(service, { view: 'user', user: 2 }));
  await page.getByText('This user did “view” only on days that are no longer kept.').waitFor();
  await page.goto(addressOf(service, { from: '-89d' }));
  expect(await alertOf(page)).toContain('no longer kept');
  expect(await markedFields(page)).toEqual(['From']);
});
