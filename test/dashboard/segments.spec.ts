import { readFileSync } from 'node:fs';
import { useBrowser } from '../support/browser';
import {
  button,
  card,
  control,
  listedIds,
  numberIn,
  recordHistory,
  settled,
  shows,
} from '../support/dashboard';
import { useRedis } from '../support/service';

const open = useBrowser();
const fixture = useRedis();

let service;
beforeAll(async () => recordHistory((service = await fixture.startShared())));

const visit = async (segment?) =>
  settled(
    await open(`${service.url}/?view=segments&segment=${encodeURIComponent(JSON.stringify(segment) ?? '')}`),
  );
const segmentOf = (page) => JSON.parse(new URL(page.url()).searchParams.get('segment'));
const idsOf = async (segment) => (await service.listSegment(segment)).map(String);

async function download(page) {
  const [file] = await Promise.all([page.waitForEvent('download'), button(page, 'Download CSV').click()]);
  return readFileSync(await file.path(), 'utf8');
}

it('builds and, or and not, with a count that follows each change', async () => {
  const page = await visit();
  const choose = (name, index, value) => control(page, name).nth(index).selectOption(value);
  const month = { event: 'view', from: '-29d' };
  await shows(() => numberIn(page.locator('.total')), await service.countSegment(month));

  await choose('How often', 0, 'minDays');
  await control(page, 'Days').fill('5');
  await button(page, 'Add condition').click();
  await choose('Did or did not', 1, 'not');
  await choose('Event', 1, 'purchase');
  await choose('Range', 1, 'Last 7 days');
  await button(page, 'Add group').click();
  await choose('Range', 2, 'Yesterday');
  await button(control(page, 'Group').nth(1), 'Add condition').click();
  await choose('How often', 3, 'first');
  await choose('Range', 3, 'Custom range');
  await control(page, 'From').fill('2020-04-01');

  const segment = {
    and: [
      { ...month, minDays: 5 },
      { not: { event: 'purchase', from: '-6d' } },
      {
        or: [
          { event: 'view', from: 'yesterday', to: 'yesterday' },
          { event: 'view', from: '2020-04-01', to: '2020-05-20', match: 'first' },
        ],
      },
    ],
  };
  expect(segmentOf(page)).toEqual(segment);
  expect(await listedIds(await settled(page))).toEqual(await idsOf(segment));

  await button(page, 'Remove').first().click();
  expect(segmentOf(page)).toEqual({ and: segment.and.slice(1) });
  await page.goBack();
  await shows(() => control(page, 'Days').inputValue(), '5');
});

it('pages forward and back, and downloads every id', async () => {
  const segment = { match: 'ever' };
  const [page, ids] = [await visit(segment), await idsOf(segment)];

  expect(await listedIds(page)).toEqual(ids);
  await button(page, 'Previous').click();
  await shows(() => page.locator('.ids a').allTextContents(), ids.slice(180, 240));
  expect(await download(page)).toBe(['user_id', ...ids, ''].join('\n'));
});

it('opens any segment of the API, and keeps its meaning through an edit', async () => {
  const parts = [{ from: '-3d', to: '2020-5-19' }, { not: { not: { event: 'refund', match: 'ever' } } }];
  const page = await visit({ not: { xor: parts } });

  expect(await control(page, 'From').inputValue()).toBe('2020-05-17');
  expect(await control(page, 'Event').nth(1).inputValue()).toBe('refund');
  await control(page, 'Match or not').selectOption('match');
  expect(await listedIds(await settled(page))).toEqual(await idsOf({ xor: parts }));
});

it("downloads a count's list, and refines it in the builder", async () => {
  const page = await open(service.url);
  const ids = await idsOf({ from: '-7d', to: '-1d', match: 'all' });
  await card(page, 'week_logined').click();

  expect(await download(page)).toBe(['user_id', ...ids, ''].join('\n'));
  await page.getByRole('link', { name: 'Refine' }).click();
  await shows(() => control(page, 'How often').inputValue(), 'all');
  expect(await listedIds(page)).toEqual(ids);
});

it('says so when a download fails', async () => {
  const page = await open(`${service.url}/?view=segments`, { expectedFailure: /ERR_CONNECTION_RESET/ });
  await page.route('**/export', (route) => route.abort('connectionreset'));
  await button(page, 'Download CSV').click();

  expect(await page.getByRole('alert').innerText()).toContain('Nothing was saved');
});
