import { refusal } from '../support/api';
import { daysBetween } from '../support/model';
import { callsDuring } from '../support/redis-calls';
import { useRedis } from '../support/service';
import { recordWorkedExample, THREE_DAYS } from '../support/worked-example';

const fixture = useRedis();

/** User 1 comes every day for half a year, which is long enough for summaries of the history. */
async function startWithHistory(settings?) {
  const service = await fixture.start(settings);
  for (const day of daysBetween('2019-11-01', '2020-05-19')) await service.record([1], day);
  await service.record([2], '2019-12-01');
  await service.record([2, 3], '2020-05-19');
  await service.tick();
  return service;
}

const newYesterday = (service) => service.list({ to: 'yesterday', match: 'first' });

describe('questions over all history', () => {
  it('read a few keys, however long it is', async () => {
    const service = await startWithHistory();

    const calls = await callsDuring(fixture.redis, async () =>
      expect(await newYesterday(service)).toEqual([3]),
    );

    expect(calls.bitop).toBeLessThanOrEqual(5);
  });

  it('follow a late write and a removal, before and after the summaries do', async () => {
    const service = await startWithHistory();
    await service.record([3], '2019-11-15');
    await service.delete('/v1/users/2/days/2019-12-01');

    expect(await newYesterday(service)).toEqual([2]);
    await service.tick();
    expect(await newYesterday(service)).toEqual([2]);
  });

  it('stay right when the summaries are lost', async () => {
    const service = await startWithHistory();

    expect(await fixture.redis.client.del(await fixture.redis.client.keys('rollcall:summary:*'))).toBe(6);

    expect(await newYesterday(service)).toEqual([3]);
  });
});

describe('taking back a record', () => {
  it('clears that one bit', async () => {
    const service = await fixture.start();
    await recordWorkedExample(service);

    expect((await service.delete('/v1/users/3/days/2020-05-18')).status).toBe(204);

    expect((await service.ask('/v1/users/3')).days).toEqual(['2020-05-17', '2020-05-19']);
    expect(await service.list({ to: '2020-05-18' })).toEqual([23, 43, 54]);
  });

  it('allocates nothing for one that does not exist', async () => {
    const service = await fixture.start();
    await service.record([1]);
    const before = await fixture.redis.snapshot();

    expect((await service.delete('/v1/users/100000000/days/today')).status).toBe(204);

    expect(await fixture.redis.snapshot()).toEqual(before);
  });
});

describe("dropping an event's days", () => {
  it('forgets the event with its last day', async () => {
    const service = await fixture.start();
    await recordWorkedExample(service);

    await service.delete('/v1/events/view', { from: '2020-05-01', to: '2020-05-18' });
    expect((await service.ask('/v1/events')).events).toMatchObject([{ firstDay: '2020-05-19' }]);
    await service.delete('/v1/events/view', THREE_DAYS);

    expect(await service.ask('/v1/events')).toEqual({ events: [] });
    expect(await service.count({ match: 'ever' })).toBe(0);
  });

  it('needs both ends of the range', async () => {
    const service = await fixture.start();

    expect(await service.delete('/v1/events/view', { from: '2020-05-17' })).toMatchObject(
      refusal(400, 'to is required'),
    );
  });
});

describe('erasure', () => {
  it.each([
    ['flat', 'integer'],
    ['sharded', 'integer'],
    ['flat', 'string'],
    ['sharded', 'string'],
  ])('leaves the user in no key, %s with %s ids', async (LAYOUT, USER_IDS) => {
    const { client } = fixture.redis;
    const service = await startWithHistory({ LAYOUT, USER_IDS });
    await service.record([1], 'today', 'purchase');
    // The first string id gets the first bit.
    const bit = USER_IDS === 'string' ? 0 : 1;
    const keysWithUser = async () => {
      const bitmaps = (await client.keys('*')).filter((key) => /user:|summary:|^[^:]*$/.test(key));
      const bits = await Promise.all(bitmaps.map((key) => client.getbit(key, bit)));
      return bitmaps.filter((_, index) => bits[index]).join();
    };
    expect(await keysWithUser()).toMatch(/(?=.*week_logined)(?=.*summary)(?=.*purchase)/);

    expect((await service.post('/v1/users/erase', { userIds: [1, 999] })).status).toBe(204);

    expect(await keysWithUser()).toBe('');
    expect((await service.list({ match: 'ever' })).map(Number)).toEqual([2, 3]);
    expect((await service.ask('/v1/rollups/month_loginOnce')).count).toBe(2);
  });
});
