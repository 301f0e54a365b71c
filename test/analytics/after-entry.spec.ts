import { refusal } from '../support/api';
import { useRedis } from '../support/service';

const fixture = useRedis();

const SIGNUPS = { event: 'signup', from: '2020-04-01', to: '2020-04-07' };

let service;
beforeAll(async () => {
  service = await fixture.startShared();
  const visits = [
    [[5], '03-20', 'signup'],
    [[1, 2, 5], '04-01', 'signup'],
    // User 2 stays an entrant of 1 April.
    [[2, 3, 4], '04-07', 'signup'],
    [[1], '04-07', 'view'],
    [[5], '04-08', 'view'],
    [[3], '04-14', 'view'],
    [[2], '04-15', 'view'],
    [[4], '04-21', 'view'],
    [[1], '05-01', 'view'],
    [[3, 4], '05-07', 'view'],
  ];
  for (const [ids, date, event] of visits) await service.record(ids, `2020-${date}`, event);
});

describe('the segment of days after entry', () => {
  const list = (fields, entry = {}) => service.listSegment({ after: { ...SIGNUPS, ...entry }, ...fields });

  it("counts from each user's first day in the range, with both ends included", async () => {
    expect(await list({ did: 'view', days: [7, 13] })).toEqual([3, 5]);
    expect(await list({ did: 'view', days: [6, 14] })).toEqual([1, 2, 3, 4, 5]);
    expect(await list({ did: 'signup', days: [1, 30] })).toEqual([2]);
  });

  it('takes first-timers alone, a last day, and weeks', async () => {
    expect(await list({ days: [7, 13] }, { match: 'first' })).toEqual([3]);
    expect(await list({ days: [7, 30], until: '2020-04-14' })).toEqual([3, 5]);
    expect(await list({ days: [7, 30], until: '2020-04-01' })).toEqual([]);
    expect(await list({ periods: [1, 1], period: 'week' })).toEqual([1, 3, 5]);
  });

  it('lets nobody enter on the days of its first week that come before the range', async () => {
    expect(await list({ periods: [1, 1], period: 'week' }, { from: '2020-04-02' })).toEqual([2, 3]);
  });

  it('warns of either event', async () => {
    const segment = { after: { ...SIGNUPS, event: 'signpu' }, did: 'veiw', days: [0, 0] };

    expect((await service.post('/v1/segments/count', { segment })).body.warnings).toEqual([
      'The event "signpu" has no data; did you mean "signup"?',
      'The event "veiw" has no data; did you mean "view"?',
    ]);
  });

  it.each([
    [{}, 'segment.days is required'],
    [{ days: 7 }, 'segment.days must be a first and a last'],
    [{ days: [13, 7] }, 'not [13, 7]'],
    [{ days: [-1, 7] }, 'from 0'],
    [{ days: [0, 1], period: 'week' }, 'segment.days takes the place of periods'],
    [{ period: 'week' }, 'segment.periods is required'],
    [{ periods: [0, 1] }, 'segment.periods needs period'],
    [{ periods: [0, 366], period: 'month' }, '10,000 days'],
    [{ days: [0, 1], until: 'soon' }, 'segment.until'],
    [{ days: [0, 1], after: 'signup' }, 'segment.after must be an event and its range'],
    [{ days: [0, 1], after: { event: 'signup' } }, 'segment.after.from is required'],
    [{ days: [0, 1], after: { ...SIGNUPS, match: 'all' } }, 'segment.after.match must be one of any, first'],
    [{ days: [0, 1], after: { ...SIGNUPS, minDays: 2 } }, 'Unknown field "minDays" in segment.after'],
  ])('refuses %j', async (fields, words) => {
    const segment = { after: SIGNUPS, ...fields };

    expect(await service.post('/v1/segments/count', { segment })).toMatchObject(refusal(400, words));
  });
});

describe('retention with periods', () => {
  const retention = (query) => service.report('retention', { ...SIGNUPS, returnEvent: 'view', ...query });
  const lengthsOf = ({ cohorts }) => cohorts.map(({ retained }) => retained.length);

  it("gives day 30 of one week's signups", async () => {
    const report = await retention({ periods: 30 });

    expect(lengthsOf(report)).toEqual(Array(7).fill(31));
    expect([report.to, report.overall[30], report.overallCounts[30]]).toEqual([
      '2020-04-07',
      0.75,
      { count: 3, size: 4 },
    ]);
  });

  it('follows no cohort further than that, or past the period under way', async () => {
    expect(lengthsOf(await retention({ periods: 2 }))).toEqual(Array(7).fill(3));
    expect(lengthsOf(await retention({ periods: 46 }))).toEqual([47, 47, 47, 47, 46, 45, 44]);
  });

  it.each([
    { period: 'day', periods: 46 },
    { period: 'day', periods: 13, mode: 'onOrAfter' },
    { period: 'week', weekStart: 'sunday', to: '2020-05-20' },
    { period: 'week', mode: 'onOrAfter', to: '2020-04-21' },
    { period: 'month', periods: 2, from: '2020-03-01' },
  ])('has a segment for each overall figure of %j', async (query) => {
    const { period, weekStart, periods, mode } = query;
    const { from, to, cohorts, overallCounts } = await retention(query);
    const figuresAt = async (k) => {
      const last = cohorts.findLast(({ retained }) => retained[k]?.partial === false);
      if (!last) return { count: 0, size: 0 };
      const after = { event: 'signup', from, to: last.end, match: 'first' };
      const delay = mode
        ? { periods: [k, periods ?? 366], until: periods ? undefined : to }
        : { periods: [k, k] };
      return {
        count: await service.countSegment({ after, did: 'view', ...delay, period, weekStart }),
        size: await service.countSegment(after),
      };
    };

    expect(overallCounts).toEqual(await Promise.all(overallCounts.map((_, k) => figuresAt(k))));
    expect(overallCounts.filter(({ count }) => count > 0).length).toBeGreaterThan(0);
  });
});
