import { bodyOf, refusal } from '../support/api';
import { TestClock, useRedis } from '../support/service';
import { idsFrom, recordWorkedExample, THREE_DAYS } from '../support/worked-example';

const fixture = useRedis();

const PRO = { trait: 'plan', in: ['pro'] };

const setTraits = async (api, userIds, traits) => bodyOf(await api.post('/v1/traits', { userIds, traits }));
const countsOf = (items) => items.map(({ count }) => count);
const groupsOf = ({ breakdown }) =>
  breakdown.map(({ kind, value, points }) => [value ?? kind, countsOf(points)]);

let service;
beforeAll(async () => {
  service = await fixture.startShared();
  await recordWorkedExample(service);
  await setTraits(service, [3, 8, 43], { plan: 'pro' });
  await setTraits(service, [23, 32], { plan: 'free' });
  await setTraits(service, [5], { plan: 'team', note: '=HYPERLINK("x"), y' });
  await setTraits(service, [99], { plan: 'idle' });
});

const report = (name, query) => service.report(name, { ...THREE_DAYS, ...query });

describe('filter', () => {
  it("counts only a segment's users", async () => {
    expect(countsOf((await report('active', { filter: PRO })).points)).toEqual([2, 2, 1]);
    expect(countsOf((await report('active', { filter: { not: PRO } })).points)).toEqual([2, 2, 5]);
  });

  it('leaves "new" meaning first ever', async () => {
    const { points } = await report('lifecycle', { from: '2020-05-19', filter: { from: '2020-05-19' } });

    expect(points).toMatchObject([{ new: 3, returning: 2, resurrected: 1, dormant: 0 }]);
  });

  it.each([
    ['plan=pro', 'filter must be JSON'],
    ['', 'filter must be JSON'],
    ['null', 'filter must be a selection'],
    ['{"trait":"plan","in":["a"],"in":["b"]}', '"in" must be given only once'],
    ['{"not":{"trait":"plan","in":"pro"}}', 'filter.not.in must be a list'],
    ['{"trait":"plan","in":[]}', 'filter.in must be a list'],
    ['{"saved":"nobody"}', 'filter.saved must name a saved segment'],
  ])('refuses %j', async (filter, words) => {
    expect(await service.get('/v1/reports/active', { filter })).toMatchObject(refusal(400, words));
  });
});

describe('by', () => {
  it('gives the largest values first, then none, and leaves out a group that counts nobody', async () => {
    const reply = await report('active', { by: 'plan' });

    expect(countsOf(reply.points)).toEqual([4, 4, 6]);
    expect(groupsOf(reply)).toEqual([
      ['pro', [2, 2, 1]],
      ['free', [2, 1, 2]],
      ['team', [0, 0, 1]],
      ['none', [0, 1, 2]],
    ]);
  });

  it('gathers the values past `groups` in other, and ranks by the users who pass the filter', async () => {
    expect(
      groupsOf(await report('active', { by: 'plan', groups: 1, filter: { from: '2020-05-19' } })),
    ).toEqual([
      ['free', [2, 1, 2]],
      ['other', [1, 1, 2]],
      ['none', [0, 0, 2]],
    ]);
  });

  it('breaks a tie by value', async () => {
    const reply = await report('active', { by: 'plan', to: '2020-05-17' });

    expect(reply.breakdown.map(({ value }) => value)).toEqual(['free', 'pro']);
  });

  it('puts everyone in none, and warns, if there is no such trait', async () => {
    const reply = await report('active', { by: 'plans' });

    expect(groupsOf(reply)).toEqual([['none', [4, 4, 6]]]);
    expect(reply.warnings).toEqual(['The trait "plans" has no data; did you mean "plan"?']);
  });

  it('is needed by `groups`', async () => {
    expect(await service.get('/v1/reports/active', { groups: 3 })).toMatchObject(
      refusal(400, 'groups needs by'),
    );
  });

  it('counts a user whose trait changes meanwhile under the old value or the new', async () => {
    const own = await fixture.start();
    // Far ids make the bitmaps long enough to be read in many slices.
    const [steady, moving] = [idsFrom(0, 7), idsFrom(1, 40).map((index) => index * 500_000)];
    for (const day of idsFrom(1, 12)) await own.record([...steady, ...moving], `-${day}d`);
    // In binary, the third value and the fourth differ in every digit, and a mix of them is another of the seven.
    for (const id of steady) await setTraits(own, [id], { arm: `v${id + 1}` });
    await setTraits(own, moving, { arm: 'v3' });

    let isAsking = true;
    const changing = (async () => {
      for (let turn = 0; isAsking; turn++) await setTraits(own, moving, { arm: turn % 2 ? 'v3' : 'v4' });
    })();
    const replies = [];
    try {
      while (replies.length < 8)
        replies.push(await own.report('active', { from: '-12d', to: '-1d', by: 'arm' }));
    } finally {
      isAsking = false;
      await changing;
    }

    for (const reply of replies) {
      const { v3, v4, ...others } = Object.fromEntries(
        groupsOf(reply).map(([value, [count]]) => [value, count]),
      );
      expect({ moved: v3 + v4, ...others }).toEqual({ moved: 42, v1: 1, v2: 1, v5: 1, v6: 1, v7: 1 });
    }
  });
});

describe('format=csv', () => {
  it.each([
    ['active', { from: '2020-05-19' }, 'start,end,count,partial\n2020-05-19,2020-05-19,6,false\n'],
    ['active', { from: '2020-06-01', to: '2020-06-02' }, 'start,end,count,partial\n'],
    [
      'lifecycle',
      { from: '2020-05-19' },
      'start,end,new,returning,resurrected,dormant,partial\n2020-05-19,2020-05-19,3,2,1,2,false\n',
    ],
    [
      'retention',
      { from: '2020-05-18' },
      'start,end,size,periodsLater,count,partial\n2020-05-18,2020-05-18,2,0,2,false\n' +
        '2020-05-18,2020-05-18,2,1,0,false\n2020-05-19,2020-05-19,3,0,3,false\n',
    ],
    ['stickiness', {}, 'days,count\n1,6\n2,1\n3,2\n'],
    ['funnel', { steps: ['view', '@home'] }, "step,event,count,partial\n1,view,9,true\n2,'@home,0,true\n"],
  ])('gives %s with %j as a table', async (name, query, table) => {
    const { body, headers } = await service.get(`/v1/reports/${name}`, {
      ...THREE_DAYS,
      ...query,
      format: 'csv',
    });

    expect(body).toBe(table);
    expect(headers.get('content-type')).toBe('text/csv; charset=utf-8');
    expect(headers.get('content-disposition')).toBe(`attachment; filename="${name}.csv"`);
  });

  it("gives each group's rows, and keeps a value from running as a formula", async () => {
    expect(await report('stickiness', { from: '2020-05-19', by: 'note', format: 'csv' })).toBe(
      'kind,value,days,count\nvalue,"\'=HYPERLINK(""x""), y",1,1\nnone,,1,5\n',
    );
  });
});

describe('weekStart', () => {
  const WEEKS = { period: 'week', from: '2024-10-20', to: '2024-10-21' };

  async function start(settings) {
    const own = await fixture.start(settings, new TestClock('2024-12-01T12:00:00Z'));
    for (const day of [WEEKS.from, WEEKS.to]) await own.record([1], day);
    return own;
  }

  it('makes one week of a Sunday and the Monday after, with no return', async () => {
    const { cohorts } = await (await start({})).report('retention', { ...WEEKS, weekStart: 'sunday' });

    expect(cohorts).toMatchObject([{ start: '2024-10-20', end: '2024-10-26', retained: [{ count: 1 }] }]);
  });

  it('is WEEK_START unless the request names another', async () => {
    const own = await start({ WEEK_START: 'Saturday' });
    const startsOf = async (query) => (await own.report('active', query)).points.map((point) => point.start);

    expect(await own.ask('/v1/info')).toMatchObject({ weekStart: 'saturday' });
    expect(await startsOf(WEEKS)).toEqual(['2024-10-19']);
    expect(await startsOf({ ...WEEKS, weekStart: 'monday' })).toEqual(['2024-10-14', '2024-10-21']);
    expect(await startsOf({ period: 'week' })).toHaveLength(12);
  });

  it('is WEEK_START in each question that counts weeks', async () => {
    const own = await start({ WEEK_START: 'saturday' });
    // A Friday and a Saturday, which share a week that begins on Monday.
    for (const day of ['2020-05-08', '2020-05-09']) await own.record([1], day, 'play');
    const friday = { event: 'play', from: '2020-05-08', to: '2020-05-08' };
    const both = { ...friday, to: '2020-05-09' };
    const answersWith = async (weeks) => [
      await own.countSegment({ ...both, ...weeks, minPeriods: 2 }),
      await own.countSegment({ after: friday, did: 'play', ...weeks, periods: [1, 1] }),
      (await own.report('retention', { ...friday, ...weeks, periods: 1 })).overall,
      (await own.report('stickiness', { ...both, ...weeks })).buckets.find(({ count }) => count > 0).days,
    ];

    expect(await answersWith({ period: 'week' })).toEqual([1, 1, [1, 1], 2]);
    expect(await answersWith({ period: 'week', weekStart: 'monday' })).toEqual([0, 0, [1, 0], 1]);
  });
});
