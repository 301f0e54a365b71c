import { useBrowser } from '../support/browser';
import { addressOf, alertOf, button, control, listedIds, settled, shows } from '../support/dashboard';
import { focused } from '../support/pickers';
import { useRedis } from '../support/service';
import { save } from '../support/traits';
import { recordWorkedExample } from '../support/worked-example';

const open = useBrowser();
const fixture = useRedis();

let service;
beforeEach(async () => recordWorkedExample((service = await fixture.start())));

const REGULARS = { from: '-6d', minDays: 2 };

const entry = (page, name) => page.getByRole('listitem', { name });

it('edits a saved segment', async () => {
  await save(service, 'regulars', { segment: REGULARS, description: 'Twice a week' });
  const page = await open(addressOf(service, { view: 'segments' }));
  await entry(page, 'regulars').getByRole('link', { name: 'Edit' }).click();
  await control(page, 'Days').fill('3');
  await page.getByText('Your changes are not saved yet.').waitFor();
  await button(page, 'Save').click();
  await page.getByText('Saved.', { exact: true }).waitFor();

  expect(await service.listSegment({ saved: 'regulars' })).toEqual([3, 23]);
  expect((await service.ask('/v1/saved-segments/regulars')).description).toBe('Twice a week');
});

it('uses a saved segment in a condition, and deletes only one that no other needs', async () => {
  await save(service, 'regulars', { segment: REGULARS });
  await save(service, 'visitors', { segment: { not: { saved: 'regulars' } } });
  const page = await open(addressOf(service, { view: 'segments' }), {
    expectedFailure: /status of (409|412)/,
  });
  await control(page, 'Kind of condition').selectOption('are not in the saved segment');
  expect(await listedIds(await settled(page))).toEqual(['5', '8', '43', '54', '56', '78']);

  async function remove(name) {
    await button(entry(page, name), 'Delete').click();
    await button(page, 'Delete for good').click();
  }
  await remove('regulars');
  expect(await alertOf(page)).toMatch(/It was not deleted\..*visitors/);
  await remove('visitors');
  await shows(() => page.locator('.saved strong').allTextContents(), ['regulars']);
  await shows(() => focused(page), 'Delete');

  await save(service, 'regulars', { segment: REGULARS, description: 'Still needed' });
  await remove('regulars');
  await page.getByText('It was not deleted. Somebody has changed it meanwhile.').waitFor();
  await entry(page, 'regulars').getByText('Still needed').waitFor();
});

it('reads a month in the address and in a saved segment', async () => {
  await service.record([7], '2020-04-30');
  const april = { from: '2020-04', to: '2020-04' };
  await save(service, 'april', { segment: april });
  const days = (page) => Promise.all(['From', 'To'].map((label) => control(page, label).inputValue()));

  const report = await open(addressOf(service, { view: 'stickiness', from: '2020-02', to: '2020-5' }));
  expect(await days(await settled(report))).toEqual(['2020-02-01', '2020-05-31']);
  expect(await report.getByRole('alert').count()).toBe(0);

  const builder = await open(addressOf(service, { view: 'segments', segment: april, saved: 'april' }));
  expect(await days(await settled(builder))).toEqual(['2020-04-01', '2020-04-30']);
  expect(await listedIds(builder)).toEqual(['7']);
});

it('shows days after entry, periods and attempts in words, and keeps them through an edit', async () => {
  const or = [
    { after: { from: '2020-05-18', to: '2020-05-18', match: 'first' }, did: 'view', days: [0, 1] },
    { from: '-6d', minPeriods: 2, period: 'week' },
    { funnel: ['view', 'view'], from: '-6d', within: 2, attempts: 'any' },
  ];
  await save(service, 'varied', { segment: { or } });
  const page = await settled(await open(addressOf(service, { view: 'segments', saved: 'varied' })));

  expect(await entry(page, 'varied').innerText()).toMatch(
    /0 to 1 day after they did .?view.? for the first time.*in at least 2 weeks.*within 2 days in any attempt/s,
  );
  expect(await listedIds(page)).toEqual(['3', '23', '32', '43', '54']);

  await control(page, 'Period').selectOption('month');
  await shows(() => listedIds(page), ['3', '23', '43', '54']);
  await button(page, 'Save').click();
  await page.getByText('Saved.', { exact: true }).waitFor();
  expect((await service.ask('/v1/saved-segments/varied')).segment).toEqual({
    or: or.with(1, { ...or[1], period: 'month' }),
  });
});
