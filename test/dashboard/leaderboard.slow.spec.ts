import { useBrowser } from '../support/browser';
import { addressOf, button, control, download, settled, shows } from '../support/dashboard';
import { useRedis } from '../support/service';
import { range, setTraits } from '../support/traits';

const open = useBrowser();
const fixture = useRedis();

const topRows = async (page) =>
  (await control(page, 'Leaderboard').locator('tbody tr').allInnerTexts())
    .slice(0, 3)
    .map((row) => row.split(/\s+/));

it('ranks by days and by a streak of more than 30, with ties, rest days and a filter', async () => {
  const service = await fixture.start({ USER_IDS: 'string' });
  for (const ago of range(40, 1)) {
    // Today is a Wednesday.
    const isWeekend = [3, 4].includes(ago % 7);
    await service.record(isWeekend ? ['=daily'] : ['=daily', 'office'], `-${ago}d`);
  }
  const crowd = range(120).map((id) => `u${id}`);
  await service.record(crowd, 'yesterday');
  await setTraits(service, ['office', 'u7', 'u8'], { league: 'gold' });
  const page = await settled(await open(addressOf(service, { view: 'leaderboard', from: '-29d' })));
  expect(await topRows(page)).toEqual([
    ['=daily', '1', '29'],
    ['office', '2', '21'],
    ['u0', '3', '1'],
  ]);
  await page.getByText('These are the first 100. Further users share rank 3, with 1 day.').waitFor();

  await button(page, 'Streak').click();
  await shows(
    async () => (await topRows(page)).slice(0, 2),
    [
      ['=daily', '1', '40'],
      ['office', '2', '2'],
    ],
  );
  expect(await page.locator('.warning').count()).toBe(0);
  await button(page, 'Saturday').click();
  await button(page, 'Sunday').click();
  await shows(async () => (await topRows(page))[1], ['office', '2', '28']);
  expect((await download(page, 'Download the report as CSV')).text).toMatch(
    /^user_id,rank,streak\n"'=daily",1,40\n"office",2,28\n/,
  );

  await control(page, 'Range').selectOption('Last 30 days');
  await page.getByText('A streak that began before Apr 21, 2020 is cut there.').waitFor();

  await page.goto(addressOf(service, { view: 'leaderboard', filter: { trait: 'league' } }));
  await shows(
    () => topRows(page),
    [
      ['office', '1', '21'],
      ['u7', '2', '1'],
      ['u8', '2', '1'],
    ],
  );
  await page.getByRole('link', { name: 'office' }).click();
  await shows(() => page.locator('time.active').count(), 28);
});
