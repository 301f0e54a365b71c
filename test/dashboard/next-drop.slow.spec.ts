import { useBrowser } from '../support/browser';
import { settled } from '../support/dashboard';
import { useRedis } from '../support/service';

const open = useBrowser();
const fixture = useRedis();

it('warns of a drop of many days, and names the nightly one only in the footer', async () => {
  const service = await fixture.start({ KEEP_DAYS: '40' });
  for (const day of ['-90d', '-60d', '-40d', '-1d']) await service.record([1], day);
  const page = await settled(await open(service.url));

  expect(await page.locator('main > .warning').innerText()).toBe(
    'KEEP_DAYS will drop 3 days for good at the start of May 21, 2020: all before Apr 11, 2020.',
  );

  await service.post('/v1/rollups/run');
  await page.reload();

  expect(await (await settled(page)).locator('footer').innerText()).toContain('will drop 1 day for good');
  expect(await page.locator('main > .warning').count()).toBe(0);
});
