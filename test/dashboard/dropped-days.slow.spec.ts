import { useBrowser } from '../support/browser';
import { addressOf, card, control, settled } from '../support/dashboard';
import { useRedis } from '../support/service';
import { range, setTraits } from '../support/traits';

const open = useBrowser();
const fixture = useRedis();

it('says where days that are no longer kept cut a streak or an experiment short', async () => {
  const service = await fixture.start({ KEEP_DAYS: '31', USER_IDS: 'string' });
  for (const ago of range(40)) await service.record(['ann'], `-${ago}d`);
  await setTraits(service, ['ann'], { variant: 'control' });
  await service.post('/v1/rollups/run');

  const page = await settled(await open(addressOf(service, { view: 'leaderboard', rank: 'streak' })));
  expect(await page.locator('.warning').allInnerTexts()).toEqual([
    expect.stringContaining('began before Apr 19, 2020 is cut there. Earlier days are no longer kept.'),
  ]);

  await page.getByRole('link', { name: 'ann' }).click();
  for (const label of ['Current streak', 'Longest streak'])
    expect(await card(page, label).innerText()).toMatch(/32 days\s+Of the days that are kept/);

  await page.goto(addressOf(service, { view: 'experiment', from: '-6d' }));
  await page.getByRole('link', { name: 'Begin on Apr 19, 2020', exact: true }).click();
  await page
    .getByText('If the test began before Apr 19, 2020, its first entrants are no longer kept.')
    .waitFor();
  expect(await control(page, 'From').inputValue()).toBe('2020-04-19');
});
