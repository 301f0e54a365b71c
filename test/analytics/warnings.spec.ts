import { bodyOf } from '../support/api';
import { useRedis } from '../support/service';

const fixture = useRedis();

const MISSPELT = ['The event "purchse" has no data; did you mean "purchase"?'];

let service;
beforeAll(async () => {
  service = await fixture.startShared();
  await service.record([1, 2, 3]);
  await service.record([2], 'today', 'purchase');
  bodyOf(await service.post('/v1/traits', { userIds: [1], traits: { plan: 'pro' } }));
});

const count = async (segment) => bodyOf(await service.post('/v1/segments/count', { segment }));

it('gives the count, and names the event that was probably meant', async () => {
  const withoutEvent = (event) => ({ and: [{ from: 'today' }, { not: { event, from: 'today' } }] });

  expect(await count(withoutEvent('purchse'))).toEqual({ count: 3, warnings: MISSPELT });
  expect(await count(withoutEvent('purchase'))).toEqual({ count: 2 });
});

it.each([
  ['/v1/active/count', { event: 'purchse' }],
  ['/v1/active/users', { event: 'purchse' }],
  ['/v1/users/1', { event: 'purchse' }],
  ['/v1/users/1/days/today', { event: 'purchse' }],
  ['/v1/reports/active', { event: 'purchse' }],
  ['/v1/reports/retention', { returnEvent: 'purchse' }],
  ['/v1/reports/funnel', { steps: ['view', 'purchse'] }],
  ['/v1/reports/stickiness', { filter: { event: 'purchse', match: 'ever' } }],
])('warns in %s with %j', async (path, query) => {
  expect((await service.ask(path, query)).warnings).toEqual(MISSPELT);
});

it.each([
  [{ trait: 'Plan' }, 'The trait "Plan" has no data; did you mean "plan"?'],
  [{ trait: 'plan', in: ['PRO'] }, 'The trait "plan" has no value "PRO"; did you mean "pro"?'],
  [{ trait: 'plan', in: ['enterprise'] }, 'The trait "plan" has no value "enterprise"'],
  [{ trait: 'plan', in: ['1O'], gte: 5 }, 'The trait "plan" has no value "1O"'],
])('warns of %j', async (segment, warning) => {
  expect(await count(segment)).toEqual({ count: 0, warnings: [warning] });
});

it('says nothing of an event that has data on other days', async () => {
  expect(await count({ event: 'purchase', from: '-9d', to: '-8d' })).toEqual({ count: 0 });
});

it('gives ten warnings, and the number of the others', async () => {
  const { warnings } = await count({ trait: 'plan', in: Array.from({ length: 25 }, (_, index) => index) });

  expect(warnings.slice(9)).toEqual(['The trait "plan" has no value "9"', 'And 15 more without data']);
});

it('counts any event with *, and warns that the default one has no data', async () => {
  const own = await fixture.start();
  await own.record([1], 'today', 'play');
  await own.record([2], 'today', 'search');
  const today = { from: '2020-05-20', to: '2020-05-20' };

  expect(await own.ask('/v1/active/count', { event: '*' })).toEqual({ count: 2, ...today });
  expect(await own.ask('/v1/active/count')).toEqual({
    count: 0,
    ...today,
    warnings: ['The event "view" has no data'],
  });
});

it("says nothing of the default event once another program's SETBIT has written its day", async () => {
  const own = await fixture.start();
  await fixture.redis.client.setbit('user:view:2020-5-20', 8, 1);

  expect(await own.ask('/v1/active/count')).toEqual({ count: 1, from: '2020-05-20', to: '2020-05-20' });
});

it('warns of an event whose days were all dropped', async () => {
  const own = await fixture.start();
  await own.record([1], 'today', 'play');
  bodyOf(await own.delete('/v1/events/play', { from: 'today', to: 'today' }));

  expect((await own.ask('/v1/active/count', { event: 'play' })).warnings).toEqual([
    'The event "play" has no data',
  ]);
});
