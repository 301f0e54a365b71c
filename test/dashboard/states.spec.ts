import { useBrowser } from '../support/browser';
import { button, card, cardCount, control, listedIds, settled, shows } from '../support/dashboard';
import { useRedis } from '../support/service';
import { recordWorkedExample } from '../support/worked-example';

const open = useBrowser();
const fixture = useRedis();

const DAU = 'Daily active (DAU)';
const alertOf = (page) => page.getByRole('alert').first().innerText();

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
  const command = await page.locator('pre').innerText();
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

it('asks for a key until it has one that may read, and keeps it for the tab', async () => {
  const [ADMIN_KEYS, READ_KEYS, WRITE_KEYS] = ['admin', 'read', 'write'].map(
    (role) => `the-${role}-key-of-the-test`,
  );
  const { url } = await startWithData({ ADMIN_KEYS, READ_KEYS, WRITE_KEYS });
  const page = await open(url, { expectedFailure: /status of 40[13]/ });
  async function enter(key) {
    await control(page, 'Key').fill(key);
    await page.keyboard.press('Enter');
  }

  await enter('a-wrong-key');
  await shows(() => alertOf(page), 'The service does not know that key.');
  await enter(WRITE_KEYS);
  await shows(() => alertOf(page), 'That key may write, but not read.');
  await enter(` ${READ_KEYS} `);
  expect(await cardCount(page, DAU)).toBe(6);
  await page.reload();
  expect(await cardCount(page, DAU)).toBe(6);
  expect(page.url()).toBe(`${url}/`);

  await button(page, 'Forget key').click();
  await control(page, 'Key').waitFor();
  expect(await page.locator('.card').count()).toBe(0);
});

it('shows a failure in place of the numbers, and recovers', async () => {
  const page = await open((await startWithData()).url, { expectedFailure: /ERR_INTERNET_DISCONNECTED/ });
  await (await settled(page)).context().setOffline(true);
  await button(page, 'Refresh').click();

  expect(await alertOf(page)).toContain('could not be reached');
  await shows(() => page.locator('.card, canvas').count(), 0);
  await page.context().setOffline(false);
  await button(page, 'Try again').first().click();
  expect(await cardCount(page, DAU)).toBe(6);
});

it.each([
  ['view=retention&period=day&from=-364d', 'the limit is 120'],
  ['from=2020-02-30', 'from must be a calendar day'],
  ['view=lifecycle&to=2020-13-01', 'to must be a calendar day'],
  ['view=user&user=abc', 'id must be'],
  ['view=stickiness&period=year', 'period must be one of day, week, month'],
  ['view=funnel', 'view must be one of'],
  ['view=segments&segment={"and":[{"from"', 'no valid segment'],
  ['list=constructor', 'no valid segment'],
])('explains the address ?%s', async (query, words) => {
  const page = await open(`${(await startWithData()).url}/?${query}`, { expectedFailure: /status of 400/ });
  expect(await alertOf(page)).toContain(words);
});

it('leaves a bad address by a tab', async () => {
  const page = await open(`${(await startWithData()).url}/?view=funnel`);
  await page.getByRole('alert').waitFor();
  await page.getByRole('link', { name: 'Overview' }).click();

  expect(await cardCount(page, DAU)).toBe(6);
});

it('moves on to the next day by itself', async () => {
  const service = await startWithData();
  const page = await open('about:blank');
  await page.clock.install();
  await page.goto(service.url);
  expect(await cardCount(await settled(page), DAU)).toBe(6);

  service.clock.set('2020-05-21T00:00:01Z');
  await shows(async () => {
    await page.clock.fastForward(60_000);
    return cardCount(await settled(page), DAU);
  }, 0);
  await shows(
    () => card(page, 'week_logined').locator('.state').innerText(),
    'Key behind; counted from the days',
  );
});

it('keeps ids as text, whatever they look like', async () => {
  const ids = [
    '<img src=x onerror=alert(1)>',
    '"><b>bold</b>',
    ' a  b ',
    'a/b?c=d&e#f%20+',
    '=1+1',
    '__proto__',
    '007',
  ];
  const service = await fixture.start({ USER_IDS: 'string' });
  await service.record(ids, 'today', 'constructor');
  const page = await open(`${service.url}/?view=segments`);

  const listed = await listedIds(page);
  expect(listed.toSorted()).toEqual(ids.toSorted());
  for (const [index, id] of listed.entries()) {
    await page.locator('.ids a').nth(index).click();
    await page.locator('time.active').waitFor();
    expect(await page.locator('h2').textContent()).toBe(`User ${id}`);
    expect(await page.locator('main img, main b').count()).toBe(0);
    await page.goBack();
  }
});
