import { bodyOf, refusal } from '../support/api';
import { shift } from '../support/model';
import { useRedis } from '../support/service';
import { idsFrom } from '../support/worked-example';

const fixture = useRedis();

const STEPS = idsFrom(0, 11).map((index) => `step${index}`);
const lastDays = (count) => `-${count - 1}d`;

let service;
beforeAll(async () => {
  // User 1 did each of ten steps on each of 1,100 days. User 2 did the first on every other day.
  const writes = STEPS.slice(0, 10).flatMap((event, step) =>
    idsFrom(0, 1_100).map((age) => [
      'set',
      `user:${event}:${shift('2020-05-20', -age).replaceAll('-0', '-')}`,
      Buffer.from([step === 0 && age % 2 === 0 ? 0b0110_0000 : 0b0100_0000]),
    ]),
  );
  await fixture.redis.client.pipeline([['select', 1], ...writes, ['select', 0]]).exec();
  service = await fixture.startShared({ KEY_PREFIX: '', DEFAULT_EVENT: 'step0', ADOPT_EVENTS: STEPS.join() });
  const rows = idsFrom(1, 1_000).map((id) => `${id},v${id}\n`);
  const file = { body: `user_id,kind\n${rows.join('')}`, headers: { 'content-type': 'text/csv' } };
  bodyOf(await service.send('POST', '/v1/traits/imports', { ...file, query: { columns: 'kind' } }));
});

/** Sends a request one step past a limit, and then at it. Gives the second's answer. */
async function atEdge(limit, send, ...words) {
  expect(await send(limit + 1)).toMatchObject(refusal(400, ...words));
  return bodyOf(await send(limit));
}

const count = (query) => service.get('/v1/active/count', query);
const countSegment = (segment) => service.post('/v1/segments/count', { segment });
const report = (name, query) => service.get(`/v1/reports/${name}`, query);
const countsOf = (items) => items.map((item) => item.count);

it('streaks and windows may be 366 days, in a range of 1,100', async () => {
  const from = lastDays(1_100);
  const answers = [
    await atEdge(1_100, (days) => count({ from: lastDays(days), minStreak: 366 }), 'minStreak', '1,100'),
    await atEdge(366, (within) => count({ from, within, minDays: 183 }), 'within', '366'),
    await atEdge(366, (minStreak) => count({ from, minStreak }), 'minStreak', '366'),
  ];

  expect(countsOf(answers)).toEqual([1, 2, 1]);
  const { points } = bodyOf(await report('active', { from, window: 366, minDays: 184 }));
  expect(countsOf(points)).toEqual([...Array(183).fill(0), ...Array(917).fill(1)]);
});

it('a funnel may have 10 steps, 366 days for them, and read 10,000 days', async () => {
  const funnel = (length, days, within) =>
    report('funnel', { steps: STEPS.slice(0, length), from: lastDays(days), within });

  await atEdge(10, (length) => funnel(length, 1, 1), 'steps', '10');
  await atEdge(366, (within) => funnel(2, 1, within), 'within', '366');
  const { steps } = await atEdge(1_000, (days) => funnel(10, days, 1), '10,000');
  expect(countsOf(steps)).toEqual([2, ...Array(9).fill(1)]);

  const segment = (days) => countSegment({ funnel: STEPS.slice(0, 10), from: lastDays(days), within: 366 });
  expect(await atEdge(671, segment, 'segment', '10,000 days')).toEqual({ count: 1 });
});

it('all attempts of a funnel may have 25,000 days', async () => {
  const [steps, within] = [STEPS.slice(0, 3), 100];
  const funnel = (query) => (days) => report('funnel', { steps, within, from: lastDays(days), ...query });
  const words = ['25,000', 'the range or within'];

  expect(countsOf((await atEdge(125, funnel({ attempts: 'any' }), ...words)).steps)).toEqual([2, 1, 1]);
  expect((await atEdge(125, funnel({ timing: true }), ...words)).daysToConvert[0].count).toBe(1);
  const leaf = (days) => ({ funnel: steps, within, from: lastDays(days), attempts: 'any' });
  const segment = (days) => countSegment({ or: [leaf(100), leaf(days)] });
  expect(await atEdge(25, segment, ...words)).toEqual({ count: 1 });

  const byProperty = funnel({
    attempts: 'any',
    byProperty: 'size',
    where: { size: idsFrom(1, 9) },
    groups: 3,
  });
  expect((await atEdge(31, byProperty, '4 groups', '25,000', 'fewer groups')).breakdown).toEqual([]);
});

it('users may be followed for 366 days or periods', async () => {
  const after = (last) => countSegment({ after: { from: '-400d' }, days: [366, last] });
  const retention = (query) => report('retention', { cohort: 'active', ...query });

  expect(await atEdge(366, after, 'segment.days', '366')).toEqual({ count: 2 });
  const { overall } = await atEdge(366, (periods) => retention({ to: '-400d', periods }), 'periods', '366');
  expect(overall[366]).toBe(1);
  await atEdge(108, (periods) => retention({ period: 'month', periods }), '3,660', 'fewer periods');
});

it('stickiness and minPeriods may count 366 periods', async () => {
  const weeks = (length) => ({ from: `-${7 * (length - 1)}d`, period: 'week' });

  const { buckets } = await atEdge(366, (length) => report('stickiness', weeks(length)), '367 weeks', '366');
  expect(buckets[157].count).toBe(2);
  const selected = await atEdge(366, (length) => count({ ...weeks(length), minPeriods: 158 }), '367 weeks');
  expect(selected.count).toBe(2);
});

it('a report may have 50 groups, and 100,000 counts', async () => {
  const { breakdown } = await atEdge(
    50,
    (groups) => report('stickiness', { by: 'kind', groups }),
    'groups',
    '50',
  );
  expect(breakdown.map(({ value }) => value)).toEqual(['v1', 'v2']);

  // 120 cohorts have 7,380 counts, and with other and none, 11 values are 13 groups.
  const retention = (groups) =>
    report('retention', { from: lastDays(120), cohort: 'active', by: 'kind', groups });
  const { cohorts } = await atEdge(11, retention, 'groups', '100,000');
  expect(countsOf(cohorts[1].retained).slice(0, 3)).toEqual([2, 1, 2]);
});

it('a segment may name 1,000 values of a trait at once, and 10,000 in all', async () => {
  const leaf = (length) => ({ trait: 'kind', in: idsFrom(1, length).map((id) => `v${id}`) });
  const leaves = (values) => ({ and: [...Array(10).fill(leaf(999)), leaf(values - 9_990)] });

  expect(await atEdge(1_000, (length) => countSegment(leaf(length)), 'segment.in', '1,000')).toEqual({
    count: 1_000,
  });
  expect(await atEdge(10_000, (values) => countSegment(leaves(values)), '10,000 values')).toEqual({
    count: 10,
  });
});

it("a saved segment counts toward a segment's limits as if it were written out", async () => {
  const save = (name, segment) => service.send('PUT', `/v1/saved-segments/${name}`, { json: { segment } });
  bodyOf(await save('ten', { or: Array(10).fill({ from: 'today' }) }));
  const wide = (times) => countSegment({ or: Array(times).fill({ saved: 'ten' }) });
  const nested = (depth) => (depth === 1 ? { saved: 'ten' } : { and: [nested(depth - 1)] });

  expect(await atEdge(10, wide, '100 selections')).toEqual({ count: 2 });
  expect(await atEdge(10, (depth) => countSegment(nested(depth)), '10 deep')).toEqual({ count: 2 });
});
