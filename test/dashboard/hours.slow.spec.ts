import { useBrowser } from '../support/browser';
import {
  addressOf,
  card,
  chartTable,
  control,
  expectLinksToMatch,
  idsBehind,
  settled,
} from '../support/dashboard';
import { TestClock, useRedis } from '../support/service';
import { setTraits } from '../support/traits';

const open = useBrowser();
const fixture = useRedis();

/** A service that was there for each of the visits, and whose clock then stands at `now`. */
async function serviceWith(settings, start, visits, now) {
  const service = await fixture.start(settings, new TestClock(start));
  for (const [time, userIds] of Object.entries(visits)) {
    service.clock.set(time);
    await service.record(userIds);
  }
  service.clock.set(now);
  return service;
}

const rowsOf = async (table) =>
  (await table.locator('tbody tr').allInnerTexts()).map((row) => row.split(/\s*\t\s*/));

it('names the hours of a day of 25 by the clocks of the service, half an hour off UTC', async () => {
  // In Adelaide, 2 AM came twice on 5 April 2020.
  const service = await serviceWith(
    { RECENT_HOURS: '48', TIME_ZONE: 'Australia/Adelaide' },
    '2020-04-03T00:00:00Z',
    { '2020-04-04T15:40:00Z': [1, 2], '2020-04-04T16:40:00Z': [1, 2, 3], '2020-04-06T00:00:00Z': [4] },
    '2020-04-06T00:01:00Z',
  );
  await setTraits(service, [1, 2], { workspace: 'acme', plan: 'pro' });
  const day = { view: 'hours', from: 'yesterday', to: 'yesterday' };
  const page = await open(addressOf(service, day), { timezoneId: 'America/Denver' });

  const rows = await rowsOf(await chartTable(page));
  expect(rows).toHaveLength(25);
  expect(rows.slice(1, 5)).toEqual([
    ['Sun, Apr 5, 2020, 1 AM', '0'],
    ['Sun, Apr 5, 2020, 2 AM (GMT+10:30)', '2'],
    ['Sun, Apr 5, 2020, 2 AM (GMT+9:30)', '3'],
    ['Sun, Apr 5, 2020, 3 AM', '0'],
  ]);
  expect(await card(page, 'Busiest hour').innerText()).toContain('2 AM (GMT+9:30)');
  expect(await idsBehind(page, card(page, 'Busiest hour'))).toEqual([1, 2, 3]);
  await page.getByText('1 online now').waitFor();

  // Another report's 30 days become the three that are kept.
  await page.goto(
    addressOf(service, { view: 'hours', from: '-29d', unit: 'workspace', by: 'plan', table: 'Hours' }),
  );
  await (await settled(page)).locator('.online').evaluate((link) => link.remove());
  await expectLinksToMatch(page, service);
  expect(await card(page, 'Busiest hour').innerText()).toMatch(/\n1\n.*As busy as 1 earlier hour/s);
  expect(await control(page, 'Range').inputValue()).toBe('Last 3 days');
  expect(await control(page, 'Range').innerText()).not.toMatch(/7|30/);
});

it('averages the finished hours of each weekday', async () => {
  const service = await serviceWith(
    { RECENT_HOURS: '840' },
    '2020-05-01T00:00:00Z',
    { '2020-05-06T12:10:00Z': [1, 2], '2020-05-13T12:10:00Z': [1], '2020-05-20T12:10:00Z': [1, 2, 3, 4] },
    '2020-05-20T12:20:00Z',
  );
  const page = await settled(await open(addressOf(service, { view: 'hours', from: '2020-05-04' })));

  await page.getByText('The most are 1.5, on Wed at 12 PM.').waitFor();
  expect(await page.locator('.slot').count()).toBe(7 * 24);
  expect(await card(page, 'Busiest hour').innerText()).toMatch(/4\s+Wed, May 20, 2020, 12 PM, so far/);
});

it('says how to turn the hours on, and asks nothing', async () => {
  const service = await fixture.start();
  await service.record([1]);
  // A question would get 400, which fails the test.
  const page = await settled(await open(addressOf(service, { view: 'hours' })));

  expect(await page.locator('.empty').innerText()).toContain('start it with RECENT_HOURS=168');
});
