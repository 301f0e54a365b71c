import { useBrowser } from '../support/browser';
import {
  alertOf,
  button,
  card,
  control,
  download,
  listedIds,
  markedFields,
  numberIn,
  recordHistory,
  recordTraits,
  settled,
  shows,
} from '../support/dashboard';
import { pick } from '../support/pickers';
import { useRedis } from '../support/service';

const open = useBrowser();
const fixture = useRedis();

let service;
beforeAll(async () => {
  service = await fixture.startShared();
  await recordHistory(service);
  await recordTraits(service);
});

const visit = async (segment?, { url } = service) =>
  settled(await open(`${url}/?view=segments&segment=${encodeURIComponent(JSON.stringify(segment) ?? '')}`));
const segmentOf = (page) => JSON.parse(new URL(page.url()).searchParams.get('segment'));
const idsOf = async (segment) => (await service.listSegment(segment)).map(String);

it('builds and, or and not, with a count that follows each change', async () => {
  const page = await visit();
  const choose = (name, index, value) => control(page, name).nth(index).selectOption(value);
  const month = { event: 'view', from: '-29d' };
  await shows(() => numberIn(page.locator('.total')), await service.countSegment(month));

  await choose('How often', 0, 'minDays');
  await control(page, 'Days').fill('5');
  await button(page, 'Add condition').click();
  await choose('Kind of condition', 1, 'did not do');
  await choose('Event', 1, 'purchase');
  await choose('Range', 1, 'Last 7 days');
  await button(page, 'Add group').click();
  await choose('Range', 2, 'Yesterday');
  await button(control(page, 'Group').nth(1), 'Add condition').click();
  await choose('How often', 3, 'first');
  await choose('Range', 3, 'Fixed dates');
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
  await shows(() => segmentOf(page), segment);
  expect(await listedIds(await settled(page))).toEqual(await idsOf(segment));

  await button(page, 'Remove').first().click();
  await shows(() => segmentOf(page), { and: segment.and.slice(1) });
  await page.goBack();
  await shows(() => control(page, 'Days').inputValue(), '5');
});

it('pages forward and back, and downloads every id', async () => {
  const segment = { match: 'ever' };
  const [page, ids] = [await visit(segment), await idsOf(segment)];

  expect(await listedIds(page)).toEqual(ids);
  await button(page, 'Previous').click();
  await shows(() => page.locator('.ids a').allTextContents(), ids.slice(180, 240));
  expect((await download(page)).text).toBe(['user_id', ...ids, ''].join('\n'));
});

it('opens any segment of the API, and keeps its meaning through an edit', async () => {
  const parts = [{ from: '-3d', to: '2020-5-19' }, { not: { not: { event: 'refund', match: 'ever' } } }];
  const page = await visit({ not: { xor: parts } });

  expect(await control(page, 'Range').inputValue()).toBe('Fixed end');
  expect(await control(page, 'From').inputValue()).toBe('3');
  expect(await control(page, 'Event').nth(1).inputValue()).toBe('refund');
  await control(page, 'Match or not').selectOption('match');
  expect(await listedIds(await settled(page))).toEqual(await idsOf({ xor: parts }));
});

it("downloads a count's list, and refines it in the builder", async () => {
  const page = await open(service.url);
  const ids = await idsOf({ from: '-7d', to: '-1d', match: 'all' });
  await card(page, 'week_logined').click();

  expect((await download(page)).text).toBe(['user_id', ...ids, ''].join('\n'));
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

it('builds conditions on traits, streaks and funnels', async () => {
  const page = await visit();
  await control(page, 'How often').selectOption('minStreak');
  await control(page, 'Days').fill('3');
  await button(page, 'Add condition').click();
  await control(page, 'Kind of condition').nth(1).selectOption('have the trait');
  await control(page, 'Trait').selectOption('plan');
  for (const value of ['free', 'pro']) await pick(page, 'Value', value);
  await button(page, 'Remove free').click();
  await button(page, 'Add condition').click();
  await control(page, 'Kind of condition').nth(2).selectOption('did not complete the funnel');
  await control(page, 'Within').fill('2');

  const segment = {
    and: [
      { event: 'view', from: '-29d', minStreak: 3 },
      { trait: 'plan', in: ['pro'] },
      { not: { funnel: ['view', 'purchase'], from: '-29d', within: 2, attempts: 'any' } },
    ],
  };
  await shows(() => segmentOf(page), segment);
  expect(await listedIds(await settled(page))).toEqual(await idsOf(segment));
});

it('builds a condition on who is online, where the store notes it, and keeps one on an hour', async () => {
  const timed = await fixture.start({ RECENT_HOURS: '24' });
  await timed.record([1, 2, 3], '2020-05-20T10:00:00Z');
  await timed.record([1], '2020-05-20T11:50:00Z');
  await timed.record([2, 4]);
  const hour = { hour: '2020-05-20T10:00:00Z' };
  const page = await visit(hour, timed);
  await button(page, 'Add condition').click();
  await control(page, 'Kind of condition').nth(1).selectOption('were online');
  await shows(() => listedIds(page), ['2']);
  await control(page, 'Minutes').fill('10');
  await shows(() => listedIds(page), ['1', '2']);
  expect(segmentOf(page)).toEqual({ and: [hour, { online: 10 }] });

  await control(page, 'Minutes').fill('31');
  await shows(() => markedFields(page), ['Minutes']);
  expect(await control(await visit(), 'Kind of condition').textContent()).not.toContain('online');
});

it('offers only the download of the segment on screen, named for it', async () => {
  const page = await visit({ from: '-6d' });
  let release;
  const held = new Promise((resolve) => (release = resolve));
  await page.route('**/segments/count', (route) => held.then(() => route.continue()));
  await control(page, 'Event').selectOption('purchase');

  expect(await page.locator('.total, .ids, button.primary').count()).toBe(0);
  release();
  expect(await download(page)).toMatchObject({
    name: expect.stringMatching(/^did-purchase-may-14-20-2020-\w+\.csv$/),
    text: ['user_id', ...(await idsOf({ event: 'purchase', from: '-6d' })), ''].join('\n'),
  });
});

describe("the reader's input", () => {
  const week = { event: 'view', from: '2020-05-01', to: '2020-05-07' };
  const three = [week, { ...week, match: 'all' }, { ...week, match: 'first' }];

  it('stays xor when a third condition is added, with the reason why that cannot be counted', async () => {
    const page = await visit({ xor: three.slice(1) });
    await button(page, 'Add condition').click();

    expect(await control(page, 'Operator').inputValue()).toBe('xor');
    expect(await alertOf(page)).toContain('compares two conditions');
    expect(await page.locator('.total').count()).toBe(0);
  });

  it('comes back after "ever", and after another kind of condition', async () => {
    const page = await visit({ ...week, minDays: 4 });
    for (const frequency of ['ever', 'minDays']) await control(page, 'How often').selectOption(frequency);
    for (const kind of ['have the trait', 'did']) await control(page, 'Kind of condition').selectOption(kind);

    await shows(() => segmentOf(page), { and: [{ ...week, minDays: 4 }] });
  });

  it('loses one condition to a double click on Remove', async () => {
    const page = await visit({ and: three });
    await button(page, 'Remove').first().dblclick();

    expect(await control(page, 'Condition').count()).toBe(2);
    await shows(() => segmentOf(page), { and: three.slice(1) });
  });

  it.each([
    ['Days', '0', '0', 'from 1 to 366'],
    ['Days', '400', '400', 'from 1 to 366'],
    ['To', '11312020', '', 'a date that exists'],
    ['From', '06012020', '2020-06-01', 'must not be after the last'],
  ])(
    'is kept and marked when %s is typed as %s, and nothing is counted',
    async (field, keys, value, reason) => {
      const page = await visit({ ...week, minDays: 4 });
      if (field === 'Days') await control(page, field).clear();
      await control(page, field).pressSequentially(keys);
      await control(page, field).blur();

      expect(await control(page, field).inputValue()).toBe(value);
      expect(await markedFields(page)).toEqual([field]);
      expect(await alertOf(page)).toContain(reason);
      expect(await page.locator('.total').count()).toBe(0);
      expect(await button(page, 'Try again').count()).toBe(0);
    },
  );
});
