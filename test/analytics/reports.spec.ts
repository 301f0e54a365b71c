import { shift } from '../support/model';
import { TestClock, useRedis } from '../support/service';
import { recordWorkedExample, THREE_DAYS } from '../support/worked-example';

const fixture = useRedis();

let service;
beforeAll(async () => {
  service = await fixture.startShared();
  await recordWorkedExample(service);
  await service.record([8, 43], '2020-05-19', 'purchase');
});

const report = (name, query) => service.ask(`/v1/reports/${name}`, { ...THREE_DAYS, ...query });
const countsOf = (items) => items.map(({ count }) => count);
const sizeOf = async (segment) => (await service.listSegment(segment)).length;

describe('active users', () => {
  it('counts each day, and rolling windows', async () => {
    expect(countsOf((await report('active')).points)).toEqual([4, 4, 6]);
    expect(countsOf((await report('active', { window: 2 })).points)).toEqual([4, 6, 8]);
  });

  it('widens to whole weeks, marks the one under way, and leaves out those not begun', async () => {
    expect(await report('active', { period: 'week', to: '2020-05-26' })).toEqual({
      from: '2020-05-11',
      to: '2020-05-31',
      points: [
        { start: '2020-05-11', end: '2020-05-17', count: 4, partial: false },
        { start: '2020-05-18', end: '2020-05-24', count: 8, partial: true },
      ],
    });
  });

  it('starts the week of 2024-12-31 on the 30th', async () => {
    const later = await fixture.start({}, new TestClock('2025-02-01T00:00Z'));
    const query = { period: 'week', from: '2024-12-31', to: '2024-12-31' };

    expect((await later.ask('/v1/reports/active', query)).points).toMatchObject([
      { start: '2024-12-30', end: '2025-01-05' },
    ]);
  });

  it('spells every year with four digits', async () => {
    expect(await service.ask('/v1/reports/active', { to: '1000-01-01' })).toMatchObject({
      from: '0999-12-03',
    });
  });

  it.each([
    ['day', '2020-04-21', 30],
    ['week', '2020-03-02', 12],
    ['month', '2019-06-01', 12],
  ])('by %s begins on %s by default', async (period, from, length) => {
    expect(await service.ask('/v1/reports/active', { period })).toMatchObject({ from, points: { length } });
  });
});

describe('lifecycle', () => {
  it('splits each day by what its users did before', async () => {
    expect((await report('lifecycle')).points).toMatchObject([
      { new: 4, returning: 0, resurrected: 0, dormant: 0 },
      { new: 2, returning: 2, resurrected: 0, dormant: 2 },
      { new: 3, returning: 2, resurrected: 1, dormant: 2 },
    ]);
  });
});

describe('retention', () => {
  it.each([
    [{}, [[4, 2, 3], [2, 0], [3]], [1, 2 / 6, 3 / 4]],
    [{ mode: 'onOrAfter' }, [[4, 3, 3], [2, 0], [3]], [1, 3 / 6, 3 / 4]],
    [{ cohort: 'active' }, [[4, 2, 3], [4, 2], [6]], [1, 4 / 8, 3 / 4]],
    [{ returnEvent: 'purchase' }, [[0, 0, 1], [0, 1], [0]], [0, 1 / 6, 1 / 4]],
    [{ period: 'week' }, [[4, 3], [5]], [1, null]],
  ])('with %j is %j', async (options, counts, overall) => {
    const retention = await report('retention', options);

    expect(retention.cohorts.map(({ retained }) => countsOf(retained))).toEqual(counts);
    expect(retention.overall).toEqual(overall);
  });
});

describe('stickiness', () => {
  it('has a bucket for each number of days, empty ones too', async () => {
    expect(countsOf((await report('stickiness', { to: 'today' })).buckets)).toEqual([6, 1, 2, 0]);
  });

  it('counts weeks or months, in a range of whole ones', async () => {
    expect(await report('stickiness', { period: 'week' })).toEqual({
      from: '2020-05-11',
      to: '2020-05-24',
      buckets: [
        { days: 1, count: 6 },
        { days: 2, count: 3 },
      ],
    });
    expect(countsOf((await report('stickiness', { period: 'week', weekStart: 'sunday' })).buckets)).toEqual([
      9,
    ]);
    expect(await report('stickiness', { period: 'month', format: 'csv' })).toBe('months,count\n1,9\n');
    expect((await service.report('stickiness', { period: 'week' })).buckets).toHaveLength(12);
  });
});

describe('every count is as long as the list of its segment in docs/reports.md', () => {
  it('in active users', async () => {
    for (const { start, end, count } of (await report('active', { window: 2 })).points) {
      expect(await sizeOf({ from: start, to: end })).toBe(count);
    }
  });

  it('in lifecycle', async () => {
    for (const point of (await report('lifecycle')).points) {
      const current = { from: point.start, to: point.end };
      const previous = { from: shift(point.start, -1), to: shift(point.start, -1) };
      const first = { ...current, match: 'first' };

      expect(point).toMatchObject({
        new: await sizeOf(first),
        returning: await sizeOf({ and: [current, previous] }),
        resurrected: await sizeOf({ and: [current, { not: previous }, { not: first }] }),
        dormant: await sizeOf({ and: [previous, { not: current }] }),
      });
    }
  });

  it.each([
    ['new', 'on'],
    ['new', 'onOrAfter'],
    ['active', 'on'],
    ['active', 'onOrAfter'],
  ])('in retention of %s users, %s', async (cohort, mode) => {
    const { cohorts, to } = await report('retention', { cohort, mode });
    for (const [index, { start, end, size, retained }] of cohorts.entries()) {
      const members = { from: start, to: end, match: cohort === 'new' ? 'first' : 'any' };
      expect(await sizeOf(members)).toBe(size);
      for (const [k, { count }] of retained.entries()) {
        const later = cohorts[index + k];
        expect(
          await sizeOf({ and: [members, { from: later.start, to: mode === 'on' ? later.end : to }] }),
        ).toBe(count);
      }
    }
  });

  it.each(['day', 'week'])('in stickiness by %s', async (period) => {
    for (const { days, count } of (await report('stickiness', { period })).buckets) {
      const atLeast = (minPeriods) => ({ ...THREE_DAYS, minPeriods, period });
      expect(await sizeOf({ and: [atLeast(days), { not: atLeast(days + 1) }] })).toBe(count);
    }
  });
});
