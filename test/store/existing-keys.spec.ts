import { refusal } from '../support/api';
import { useRedis } from '../support/service';

const fixture = useRedis();

const setbit = (key, bit) => fixture.redis.client.setbit(key, bit, 1);

describe('day keys that another program wrote', () => {
  it('count at once in a question that names their day', async () => {
    const service = await fixture.start();
    await fixture.redis.client.set('user:view:2020-5-17', Buffer.from([53, 20, 80]));

    expect(await service.list({ to: '2020-05-17' })).toEqual([2, 3, 5, 7, 11, 13, 17, 19]);
    expect(await service.ask('/v1/users/19/days/2020-05-17')).toEqual({ active: true });
  });

  it('are paged through past the highest id that Rollcall would record', async () => {
    const service = await fixture.start();
    for (const id of [3, 140_000_000]) await setbit('user:view:2020-5-17', id);

    expect(await service.list({ to: '2020-05-17', limit: 1 })).toEqual([3, 140_000_000]);
  });

  it('are never credited to string ids, by a login or by a later start', async () => {
    await setbit('user:purchase:2020-5-17', 0);
    const service = await fixture.start({ USER_IDS: 'string' });

    expect(await service.post('/v1/logins', { userId: 'ann', event: 'purchase' })).toMatchObject(
      refusal(409, 'user:purchase:2020-5-17'),
    );
    await expect(fixture.start({ USER_IDS: 'string', ADOPT_EVENTS: 'purchase' })).rejects.toThrow(
      'user:purchase:2020-5-17',
    );
    expect(await service.count({ event: 'purchase', to: '2020-05-17' })).toBe(0);
  });

  it.each([
    ['the next start', () => fixture.start()],
    ['POST /v1/rollups/run', (service) => service.post('/v1/rollups/run')],
    ['midnight', (service) => (service.clock.set('2020-05-21T00:00Z'), service.tick())],
  ])('reach the rollups and all history at %s', async (_, adopt) => {
    const service = await fixture.start();
    await service.record([1], '2020-05-17');
    await service.tick();
    await setbit('user:view:2020-5-17', 2);
    await setbit('user:view:2019-1-1', 3);

    await adopt(service);

    expect(await fixture.redis.client.bitcount('month_loginOnce')).toBe(2);
    expect(await service.list({ match: 'ever' })).toEqual([1, 2, 3]);
  });

  it('keep their bits and their expiry when Rollcall adds to them', async () => {
    await setbit('user:view:2020-5-20', 5);
    await fixture.redis.client.expire('user:view:2020-5-20', 1_000);
    const service = await fixture.start();

    await service.record([2_000_000]);

    expect(await service.list()).toEqual([5, 2_000_000]);
    expect(await fixture.redis.client.ttl('user:view:2020-5-20')).toBeGreaterThan(0);
  });

  it('are read and changed only for DEFAULT_EVENT and ADOPT_EVENTS', async () => {
    await setbit('user:123:2020-5-17', 8);
    await setbit('user:buy:2020-5-17', 8);
    const service = await fixture.start({ ADOPT_EVENTS: 'buy' });
    expect((await service.ask('/v1/events')).events).toMatchObject([{ name: 'buy' }]);
    expect(await service.count({ event: '123', to: '2020-05-17' })).toBe(0);

    await service.post('/v1/users/erase', { userIds: [8] });
    await service.delete('/v1/users/8/days/2020-05-17', { event: '123' });
    await service.delete('/v1/events/123', { from: '2020-05-01', to: '2020-05-31' });

    expect(await fixture.redis.client.keys('user:*')).toEqual(['user:123:2020-5-17']);
    expect(await fixture.redis.client.getbit('user:123:2020-5-17', 8)).toBe(1);
  });

  it('give an error, not a zero, when they are no bitmaps', async () => {
    await fixture.redis.client.hset('user:view:2020-3-1', 'name', 'value');
    const service = await fixture.start();

    expect(await service.get('/v1/active/count', { to: '2020-03-01' })).toMatchObject(
      refusal(409, 'KEY_PREFIX'),
    );
  });
});

describe('a first start over existing keys', () => {
  beforeEach(() => setbit('user:view:2020-5-17', 8));

  it('says what it assumes, and warns of zero-padded keys', async () => {
    await setbit('user:view:2020-05-18', 9);

    const service = await fixture.start({ ID_BASE: '100' });

    expect(service.logs).toContainEqual(expect.stringMatching(/^info: .*ID_BASE=100 and TIME_ZONE=UTC/));
    expect(service.logs).toContainEqual(expect.stringMatching(/^warn: .*2020-05-18.*with and without zeros/));
    expect(await service.list({ match: 'ever' })).toEqual([108]);
  });

  it.each([
    ['USER_IDS', 'string'],
    ['LAYOUT', 'sharded'],
  ])('refuses %s=%s, and stores nothing', async (name, value) => {
    await expect(fixture.start({ [name]: value })).rejects.toThrow(`${name}=${value}`);

    expect(await fixture.redis.client.keys('*')).toEqual(['user:view:2020-5-17']);
  });
});
