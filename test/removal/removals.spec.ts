import { refusal } from '../support/api';
import { eventually } from '../support/eventually';
import { recordLongHistory } from '../support/long-history';
import { callsDuring } from '../support/redis-calls';
import { useRedis } from '../support/service';
import { scriptNaming, Tap } from '../support/tap';
import { recordWorkedExample, THREE_DAYS } from '../support/worked-example';

const fixture = useRedis();

const startWithHistory = async (settings?) => recordLongHistory(await fixture.start(settings));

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

  it.each([
    ['an erasure', (service) => service.post('/v1/users/erase', { userIds: [123_456_789] })],
    ['a deletion', (service) => service.delete('/v1/users/123456789/days/2019-11-02')],
  ])('of a mistyped id gives its memory back: %s', async (_, remove) => {
    const { client } = fixture.redis;
    const service = await startWithHistory();
    await service.record([123_456_789], '2019-11-02');
    await service.tick();
    const longest = async () =>
      Math.max(...(await Promise.all((await client.keys('*:view:20*')).map((key) => client.strlen(key)))));
    expect(await longest()).toBeGreaterThan(15_000_000);

    await remove(service);
    expect(await longest()).toBeLessThan(100);

    await service.tick();
    expect(await longest()).toBeLessThan(100);
    expect(await service.list({ match: 'ever' })).toEqual([1, 2, 3]);
  });

  it('reaches user 100000000, whose number Redis 7.2.4 would pass on as 1e+8', async () => {
    const service = await fixture.start();
    await service.record([7, 100_000_000]);
    expect(await service.list({ limit: 1 })).toEqual([7, 100_000_000]);

    expect((await service.post('/v1/users/erase', { userIds: [100_000_000] })).status).toBe(204);

    expect(await service.list()).toEqual([7]);
  });

  it('lets logins through while it scans', async () => {
    const { client } = fixture.redis;
    const service = await fixture.start({ USER_IDS: 'string' });
    await service.record(['ann']);
    await client.eval("for n = 1, 200000 do redis.call('SET', 'other:' .. n, '') end", 0);
    await client.config('RESETSTAT');
    const ended = [];

    const erasure = service.post('/v1/users/erase', { userIds: ['ann'] }).then(() => ended.push('erasure'));
    await eventually(async () => expect(await fixture.redis.info('cmdstat_scan')).toBeDefined());
    await service.record(['bob'], 'today', 'purchase').then(() => ended.push('login'));
    await erasure;

    expect(ended).toEqual(['login', 'erasure']);
  });

  it('succeeds for many ids while others are erased one by one, and no login fails', async () => {
    const [service, other] = [await startWithHistory(), await fixture.start()];
    const crowd = Array.from({ length: 1_000 }, (_, n) => 100 + n);
    await service.record(crowd, '2019-12-24');
    const statuses = new Set();
    let isErasing = true;
    const keepOn = async (request) => {
      for (let n = 0; isErasing; n++) statuses.add((await request(n)).status);
    };

    const [erasure] = await Promise.all([
      service.post('/v1/users/erase', { userIds: crowd }).finally(() => (isErasing = false)),
      keepOn((n) => other.post('/v1/users/erase', { userIds: [100 + (n % 1_000)] })),
      keepOn((n) => other.post('/v1/logins', { userId: 4 + (n % 2), at: `-${n % 150}d` })),
    ]);

    expect([erasure.status, ...[...statuses].sort()]).toEqual([204, 200, 204]);
    expect((await service.list({ match: 'ever' })).filter((id) => id >= 100)).toEqual([]);
  });

  it.each([
    ['the next check', (other) => other.tick()],
    ['a retry', (other) => other.post('/v1/users/erase', { userIds: [1] })],
  ])('that was cut short is finished by %s, and the user can then come back', async (_, finish) => {
    const other = await startWithHistory();
    const tap = await Tap.before(fixture.redis);
    const service = await fixture.start({ REDIS_URL: tap.url });

    const reply = await tap.strike({
      before: scriptNaming('rollcall:erasing', 'rollcall:summary:'),
      work: () => service.post('/v1/users/erase', { userIds: [1] }),
      fault: () => fixture.redis.client.client('KILL', 'TYPE', 'normal'),
    });
    expect(reply.status).toBe(503);
    await eventually(() => other.count());
    // The test does not wait for the owner's lock to run out.
    for (const lock of await fixture.redis.client.keys('rollcall:eraser:*')) {
      expect(await fixture.redis.client.pttl(lock)).toBeGreaterThan(0);
      await fixture.redis.client.del(lock);
    }
    await finish(other);

    expect(await other.list({ match: 'ever' })).toEqual([2, 3]);
    await other.record([1]);
    await other.tick();
    expect(await other.list()).toEqual([1]);
  });
});
