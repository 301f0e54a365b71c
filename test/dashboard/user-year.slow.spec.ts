import { useBrowser } from '../support/browser';
import { addressOf, button, control, settled, shows, tab } from '../support/dashboard';
import { useRedis } from '../support/service';
import { recordWorkedExample } from '../support/worked-example';

const open = useBrowser();
const fixture = useRedis();

let service;
beforeAll(async () => recordWorkedExample((service = await fixture.startShared())));

const showsDays = (page, days) => shows(() => page.locator('time').count(), days);

it('shows the year of a user who is opened from a list of one day, or looked up later', async () => {
  const day = { from: '2020-05-17', to: '2020-05-17' };
  const page = await open(addressOf(service, { ...day, list: day }));
  await page.locator('.ids a').first().click();
  await showsDays(page, 365);
  expect(await control(page, 'Range').inputValue()).toBe('Last 365 days');

  await control(page, 'Range').selectOption('Last 7 days');
  await shows(() => page.locator('time').allTextContents(), ['May 14', '15', '16', '17', '18', '19', '20']);
  expect(await page.locator('time.active').allTextContents()).toEqual(['17', '18', '19']);
  await control(page, 'User id').fill('8');
  await button(page, 'Look up').click();
  await showsDays(page, 365);
});

it("keeps the range of an old address, and does not take a report's later", async () => {
  const page = await open(addressOf(service, { view: 'user', user: 3, from: '-89d' }));
  await showsDays(page, 90);

  await page.goto(addressOf(service, { view: 'user', user: 3 }));
  await showsDays(page, 365);
  await tab(page, 'Overview').click();
  await control(await settled(page), 'Range').selectOption('Last 7 days');
  await tab(page, 'Users').click();
  await showsDays(page, 365);
});

it('asks for the table again with the calendar, and keeps the focus', async () => {
  const page = await open(addressOf(service, { view: 'user', user: 78 }));
  await showsDays(page, 365);
  await service.record([78], 'today');
  await control(page, 'Range').focus();
  await control(page, 'Range').selectOption('Last 30 days');

  await showsDays(page, 30);
  expect(await page.locator('time.active').count()).toBe(2);
  expect(
    await control(await settled(page), 'Events')
      .locator('td')
      .innerText(),
  ).toBe('2');
  expect(await page.locator(':focus').getAttribute('aria-label')).toBe('Range');
});
