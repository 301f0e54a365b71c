import { Model, daysBetween } from '../support/model';
import { callsDuring } from '../support/redis-calls';
import { useRedis } from '../support/service';

const fixture = useRedis();

const RANGE = { from: '2020-04-11', to: '2020-05-20' };

// Keys of megabytes and of unequal lengths take the evaluator's long ways: folds in scratch, and streaming.
describe('days of up to 40 million ids', () => {
  const model = new Model('2020-05-20');
  let service;

  beforeAll(async () => {
    service = await fixture.startShared({ CACHE_MB: '0' });
    const users = Array.from({ length: 400 }, (_, index) => index * 100_003);
    for (const [index, day] of daysBetween(RANGE.from, RANGE.to).entries()) {
      const signedUp = users.slice(0, index === 20 ? 3 : 205 + 5 * index);
      const active = signedUp.filter((id, rank) => rank % 7 === 0 || (id + index * rank) % 11 < 3);
      await service.record(active, day);
      model.record(active, day);
    }
  });

  it.each([
    RANGE,
    { from: '2020-05-02', to: '2020-05-20', match: 'all' },
    { ...RANGE, minDays: 9 },
    { from: '2020-05-10', to: '2020-05-20', match: 'first' },
    { xor: [{ ...RANGE, minDays: 2 }, { not: { from: '2020-05-05', to: '2020-05-20' } }] },
  ])('count and list %j', async (segment) => {
    const expected = [...model.segment(segment)].sort((a, b) => a - b);

    expect(expected).not.toEqual([]);
    expect(await service.countSegment(segment)).toBe(expected.length);
    expect(await service.listSegment(segment, 150)).toEqual(expected);
  });

  it.each([
    ['active', { ...RANGE, window: 7 }],
    ['active', { ...RANGE, period: 'week' }],
    ['lifecycle', { ...RANGE, period: 'month' }],
    ['retention', RANGE],
    ['stickiness', RANGE],
  ])('report %s for %j', async (name, query) => {
    expect(await service.ask(`/v1/reports/${name}`, query)).toEqual(model[name](query));
  });

  it('leave no scratch key behind', async () => {
    const calls = await callsDuring(fixture.redis, () => service.count(RANGE));

    expect(calls.pexpire).toBe(calls.bitop);
    expect(calls.bitop).toBeGreaterThan(2);
    const shared = fixture.redis.client.duplicate({ db: 1 });
    expect(await shared.keys('*scratch*')).toEqual([]);
    shared.disconnect();
  });
});
