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
