import { refusal } from '../support/api';
import { useRedis } from '../support/service';

const fixture = useRedis();

const MAY = { from: '2020-05-01', to: '2020-05-03' };
const STEPS = ['signup', 'purchase'];

let service;
beforeAll(async () => {
  service = await fixture.startShared();
  const visits = [
    [[1, 2], '01', 'signup'],
    [[3], '01', 'purchase'],
    [[3], '02', 'signup'],
    [[4], '03', 'signup'],
    [[4], '03', 'purchase'],
    // A second signup does not give user 2 more time.
    [[2], '03', 'signup'],
    [[1], '07', 'purchase'],
    [[2], '08', 'purchase'],
  ];
  for (const [ids, date, event] of visits) await service.record(ids, `2020-05-${date}`, event);
});

const countsOf = async (query) =>
  (await service.report('funnel', { ...MAY, steps: STEPS, ...query })).steps.map(({ count }) => count);

it('counts the steps that come in order and in time, past the end of the range too', async () => {
  expect(await service.report('funnel', { ...MAY, steps: STEPS })).toEqual({
    ...MAY,
    within: 7,
    partial: false,
    steps: [
      { event: 'signup', count: 4 },
      { event: 'purchase', count: 2 },
    ],
  });
  expect(await countsOf({ within: 8 })).toEqual([4, 3]);
  expect(await countsOf({ within: 1 })).toEqual([4, 1]);
});

it('lets a user enter on their first day within the range', async () => {
  expect(await countsOf({ from: '2020-05-03' })).toEqual([2, 2]);
});

it("is partial until the last entrants' days have ended", async () => {
  const isPartial = async (to) => (await service.report('funnel', { steps: STEPS, to })).partial;

  expect([await isPartial('-7d'), await isPartial('-6d')]).toEqual([false, true]);
});

it('lists those who completed it, and those who dropped out', async () => {
  const completed = { funnel: STEPS, ...MAY };

  expect(await service.listSegment(completed)).toEqual([1, 4]);
  expect(await service.listSegment({ and: [{ event: 'signup', ...MAY }, { not: completed }] })).toEqual([
    2, 3,
  ]);
});

it.each([[undefined], [['signup']], [['signup', ' x']]])('refuses the steps %j', async (steps) => {
  expect(await service.get('/v1/reports/funnel', { steps })).toMatchObject(
    refusal(400, 'steps', '2 to 10 events'),
  );
});

it.each([
  [{ funnel: STEPS }, 'segment.from is required'],
  [{ not: { funnel: 'signup', ...MAY } }, 'segment.not.funnel must be 2 to 10'],
  [{ funnel: STEPS, ...MAY, event: 'view' }, 'Unknown field "event" in segment'],
])('refuses the segment %j', async (segment, words) => {
  expect(await service.post('/v1/segments/count', { segment })).toMatchObject(refusal(400, words));
});

describe('attempts, repeats and timing', () => {
  const WHOLE_MAY = { from: '2019-05-01', to: '2019-05-31' };
  const VISIT_TO_BUY = { ...WHOLE_MAY, steps: ['visit', 'buy'] };

  beforeAll(async () => {
    const visits = [
      [[1, 2, 3, 4], '01', 'visit'],
      [[2], '01', 'buy'],
      [[2, 3], '03', 'buy'],
      [[3], '10', 'visit'],
      [[3], '11', 'buy'],
      [[1], '20', 'visit'],
      [[1], '21', 'buy'],
    ];
    for (const [ids, date, event] of visits) await service.record(ids, `2019-05-${date}`, event);
  });

  it('counts a user whose second attempt succeeds only with attempts=any', async () => {
    const segment = { funnel: ['visit', 'buy'], ...WHOLE_MAY };

    expect(await countsOf(VISIT_TO_BUY)).toEqual([4, 2]);
    expect(await countsOf({ ...VISIT_TO_BUY, attempts: 'any' })).toEqual([4, 3]);
    expect(await service.listSegment({ ...segment, attempts: 'first' })).toEqual([2, 3]);
    expect(await service.listSegment({ ...segment, attempts: 'any' })).toEqual([1, 2, 3]);
  });

  it('begins no attempt after the range', async () => {
    expect(await countsOf({ ...VISIT_TO_BUY, attempts: 'any', to: '2019-05-19' })).toEqual([4, 2]);
  });

  it('needs a later day for a step that repeats an event', async () => {
    expect(await countsOf({ ...WHOLE_MAY, steps: ['buy', 'buy'] })).toEqual([3, 1]);
    expect(await countsOf({ ...WHOLE_MAY, steps: ['buy', 'buy'], within: 9 })).toEqual([3, 2]);
    expect(await countsOf({ ...WHOLE_MAY, steps: ['visit', 'buy', 'visit'], within: 31 })).toEqual([4, 3, 1]);
  });

  it('warns of a later step that is any event, unless it is a repeat', async () => {
    const warnings = ['Step 2 is any event, so all who reach step 1 complete it that same day'];
    const segment = { funnel: ['visit', '*'], ...WHOLE_MAY };

    expect(await service.report('funnel', { ...WHOLE_MAY, steps: ['visit', '*'] })).toMatchObject({
      steps: [{ count: 4 }, { count: 4 }],
      warnings,
    });
    expect((await service.post('/v1/segments/count', { segment })).body).toEqual({ count: 4, warnings });
    expect(await service.report('funnel', { ...WHOLE_MAY, steps: ['*', '*'] })).not.toHaveProperty(
      'warnings',
    );
  });

  it.each([
    ['first', [1, 0, 1, 0]],
    ['any', [1, 2, 0, 0]],
  ])(
    'gives the days to convert of the quickest attempt that counts, with attempts=%s',
    async (attempts, counts) => {
      const query = { ...VISIT_TO_BUY, attempts, within: 4, timing: true };

      expect((await service.report('funnel', query)).daysToConvert).toEqual(
        counts.map((count, days) => ({ days, count })),
      );
    },
  );

  it('gives the days to convert in rows of their own in a CSV file', async () => {
    const query = { ...VISIT_TO_BUY, attempts: 'any', within: 2, timing: true, format: 'csv' };

    expect(await service.report('funnel', query)).toBe(
      'step,event,count,partial,daysToConvert\n1,visit,4,false,\n2,buy,3,false,\n,,1,false,0\n,,2,false,1\n',
    );
  });
});
