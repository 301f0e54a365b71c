import { RoaringBitmap32, roaringLibraryInitialize } from 'roaring-wasm';
import { bodyOf } from '../../support/api';
import { runCommand } from '../../support/command';
import { upload } from '../../support/import';
import { daysBetween } from '../../support/model';
import { useRedis } from '../../support/service';

const fixture = useRedis();

const PACKING = { PACK_AFTER_DAYS: '2' };
const OLD = '2020-03-01';
const BUYERS = [7, 65_536, 999_999, 1_000_000, 2_500_000];

const run = (from, length, step = 1) => Array.from({ length }, (_, index) => from + index * step);
const runRollups = async (service) => bodyOf(await service.post('/v1/rollups/run'));
const plainKeys = async () => (await fixture.redis.client.keys('*user:*')).sort();
const version = async () => JSON.parse(await fixture.redis.client.get('rollcall:format')).version;
const buyersOn = (service, to = OLD) => service.list({ event: 'buy', to, limit: 10_000 });
const storageOf = async (service, event = 'buy') =>
  (await service.ask('/v1/storage')).events.find(({ name }) => name === event);

async function startPacked(settings = {}, buyers = BUYERS) {
  const service = await fixture.start({ ...PACKING, ...settings });
  await service.record(buyers, OLD, 'buy');
  await runRollups(service);
  return service;
}

describe('PACK_AFTER_DAYS', () => {
  it('packs older days, but not those that the rollups read', async () => {
    const service = await fixture.start(PACKING);
    for (const day of ['2020-05-17', '2020-05-18']) await service.record(BUYERS, day, 'buy');
    for (const day of ['2020-04-19', '2020-04-20']) await service.record(BUYERS, day);
    const before = await storageOf(service);
    expect(await version()).toBe(1);

    await runRollups(service);

    expect(await plainKeys()).toEqual(['user:buy:2020-5-18', 'user:view:2020-4-20']);
    expect(await buyersOn(service, '2020-05-17')).toEqual(BUYERS);
    expect(before).toMatchObject({ days: 2, packedDays: 0 });
    const after = await storageOf(service);
    expect(after).toMatchObject({ days: 2, packedDays: 1 });
    expect(after.bytes - before.bytes / 2).toBeLessThan(1_000);
    expect(await version()).toBe(2);
  });

  it('leaves a dense day and a day that expires plain, and then keeps the first format', async () => {
    const service = await fixture.start(PACKING);
    await service.record(run(0, 20_000, 10), OLD, 'buy');
    await service.record(BUYERS, OLD);
    await fixture.redis.client.expire('user:view:2020-3-1', 3_600);

    await runRollups(service);

    expect(await plainKeys()).toEqual(['user:buy:2020-3-1', 'user:view:2020-3-1']);
    expect(await version()).toBe(1);
  });

  it('packs at midnight', async () => {
    const service = await fixture.start(PACKING);
    await service.record(BUYERS, '2020-05-18', 'buy');
    await service.tick();
    expect(await plainKeys()).toHaveLength(1);

    service.clock.set('2020-05-21T00:00:01Z');
    await service.tick();

    expect(await plainKeys()).toEqual([]);
  });

  it("stores Roaring's portable form, with lists and bitmaps", async () => {
    await roaringLibraryInitialize();
    const ids = [0, ...run(65_536, 4_096, 3), ...run(131_072, 4_097, 5), 999_999];
    const service = await startPacked({}, ids);

    const piece = await fixture.redis.client.hgetBuffer(
      'rollcall:packed:buy',
      `${Date.parse(OLD) / 86_400_000}:0`,
    );

    const theirs = new RoaringBitmap32(ids);
    expect(piece.equals(theirs.serialize('portable'))).toBe(true);
    theirs.dispose();
    expect(await buyersOn(service)).toEqual(ids);
    for (const [userId, added] of [
      [0, false],
      [65_539, false],
      [65_540, true],
      [131_087, false],
      [131_088, true],
      [999_999, false],
      [500_000, true],
    ]) {
      const { body } = await service.post('/v1/logins', { userId, event: 'buy', at: OLD });
      expect([userId, body.added]).toEqual([userId, added]);
    }
  });

  it("counts a late login and another program's SETBIT at once, and packs them at the next run", async () => {
    const service = await startPacked();
    const all = [7, 8, 9, ...BUYERS.slice(1)];

    await service.record([7, 8], OLD, 'buy');
    await fixture.redis.client.setbit('user:buy:2020-3-1', 9, 1);
    expect(await buyersOn(service)).toEqual(all);

    await runRollups(service);
    expect(await plainKeys()).toEqual([]);
    expect(await buyersOn(service)).toEqual(all);
  });

  it('makes a day plain again once late writes have made it dense', async () => {
    const service = await startPacked({ LAYOUT: 'sharded' }, [5]);
    await service.record(run(0, 100_000, 10), OLD, 'buy');

    await runRollups(service);

    expect(await storageOf(service)).toEqual({ name: 'buy', days: 1, packedDays: 0, bytes: 125_000 });
    expect(await service.count({ event: 'buy', to: OLD })).toBe(100_001);
  });

  it('is not needed to read, change or erase packed days', async () => {
    await startPacked();
    const other = await fixture.start();

    bodyOf(await other.delete(`/v1/users/7/days/${OLD}`, { event: 'buy' }));
    bodyOf(await other.post('/v1/users/erase', { userIds: [2_500_000] }));

    expect(await buyersOn(other)).toEqual([65_536, 999_999, 1_000_000]);
    bodyOf(await other.delete('/v1/events/buy', { from: OLD, to: OLD }));
    expect(await other.ask('/v1/events')).toEqual({ events: [] });
    expect(await fixture.redis.client.keys('*packed*')).toEqual([]);
  });

  it('unpacks the days that the rollups read when DEFAULT_EVENT changes', async () => {
    const first = await fixture.start(PACKING);
    await first.record(BUYERS, '2020-05-01', 'buy');
    await runRollups(first);
    await fixture.stopServices();

    const second = await fixture.start({ ...PACKING, DEFAULT_EVENT: 'buy' });

    expect(await fixture.redis.client.bitcount('month_loginOnce')).toBe(BUYERS.length);
    expect((await second.ask('/v1/rollups/month_loginOnce')).count).toBe(BUYERS.length);
  });

  it('counts a rollup right on a replica whose clock is behind the one that packs', async () => {
    const behind = await fixture.start();
    await behind.record(BUYERS, '2020-04-20');
    await behind.tick();
    const ahead = await fixture.start(PACKING);
    ahead.clock.set('2020-05-21T00:00:01Z');
    // The lock is another's, so the new day's rollups are not built yet.
    await fixture.redis.client.set('rollcall:rollup-lock', 'another');
    await ahead.tick();
    await fixture.redis.client.del('rollcall:rollup-lock');
    expect(await plainKeys()).toEqual([]);

    await behind.tick();

    expect((await behind.ask('/v1/rollups/month_loginOnce')).count).toBe(BUYERS.length);
  });

  it('counts and deletes packed days whose list is lost', async () => {
    const service = await startPacked();
    await fixture.redis.client.del('rollcall:packed-days:buy');
    expect(await buyersOn(service)).toEqual(BUYERS);

    bodyOf(await service.delete('/v1/events/buy', { from: OLD, to: OLD }));
    await runRollups(service);

    expect(await buyersOn(service)).toEqual([]);
  });

  it('erases from packed days after the format record was lost, and raises it again', async () => {
    const service = await startPacked();
    await fixture.redis.client.del('rollcall:format', 'rollcall:format-copy');

    bodyOf(await service.post('/v1/users/erase', { userIds: [7] }));
    expect(await buyersOn(service)).toEqual(BUYERS.slice(1));

    await runRollups(await fixture.start());
    expect(await version()).toBe(2);
  });

  it('gives an error, and no number, for a piece that is cut short', async () => {
    const service = await startPacked();
    const [key, field] = ['rollcall:packed:buy', `${Date.parse(OLD) / 86_400_000}:0`];
    await fixture.redis.client.hset(
      key,
      field,
      (await fixture.redis.client.hgetBuffer(key, field)).subarray(0, -2),
    );

    expect((await service.get('/v1/active/count', { event: 'buy', to: OLD })).status).toBe(500);
    expect(await service.count({ event: 'buy' })).toBe(0);
  });

  it('frees memory in a Redis that is full', async () => {
    const service = await fixture.start(PACKING);
    await service.record(BUYERS, OLD, 'buy');
    await fixture.redis.client.config('SET', 'maxmemory', '1');
    try {
      await service.post('/v1/rollups/run');
    } finally {
      await fixture.redis.client.config('SET', 'maxmemory', '0');
    }

    expect(await plainKeys()).toEqual([]);
    expect(await buyersOn(service)).toEqual(BUYERS);
  });

  it.each(['flat', 'sharded'])(
    'erases, and rebuilds its lists, after they were lost (%s)',
    async (LAYOUT) => {
      const service = await startPacked({ LAYOUT });
      const loseLists = async () => {
        const keys = await fixture.redis.client.keys('*rollcall:*');
        await fixture.redis.client.del(
          keys.filter((key) => /rollcall:(packed-days:buy|events|changes|moves)$/.test(key)),
        );
      };

      await loseLists();
      bodyOf(await service.post('/v1/users/erase', { userIds: [7] }));
      await loseLists();
      await runRollups(service);

      expect(await service.list({ event: 'buy', match: 'ever' })).toEqual(BUYERS.slice(1));
    },
  );
});

describe('an import of old days', () => {
  const days = daysBetween('2019-11-01', '2020-02-28');
  const fileOf = (idOf) =>
    [
      'user_id,event,time',
      ...days.flatMap((day, age) => run(7 * age, 100, 9_973).map((n) => `${idOf(n)},buy,${day}`)),
    ].join('\n');

  it.each([
    ['flat', {}, (n) => 2 * n],
    ['sharded, with string ids', { LAYOUT: 'sharded', USER_IDS: 'string' }, (n) => `user-${n}`],
  ])('allocates no plain key: %s', async (_, settings, idOf) => {
    const service = await fixture.start({ ...PACKING, ...settings });
    await fixture.redis.client.config('RESETSTAT');

    bodyOf(await upload(service, fileOf(idOf), { eventColumn: 'event' }));

    expect(await fixture.redis.client.info('commandstats')).not.toMatch(
      /cmdstat_(setbit|setrange|bitfield):/,
    );
    const packed = await storageOf(service);
    expect(packed).toMatchObject({ days: 120, packedDays: 120 });
    expect(await service.count({ event: 'buy', match: 'ever' })).toBe(12_000);
    expect(await service.list({ event: 'buy', to: days[0], limit: 100 })).toEqual(
      run(0, 100, 9_973).map(idOf),
    );

    await service.tick();
    expect((await storageOf(service)).bytes).toBeGreaterThan(packed.bytes);
    expect((await storageOf(service)).bytes).toBeLessThan(1.5 * packed.bytes);
    bodyOf(await service.post('/v1/users/erase', { userIds: [idOf(0)] }));
    expect(await service.count({ event: 'buy', match: 'ever' })).toBe(11_999);
  });

  it('writes a dense day plain', async () => {
    const service = await startPacked({ LAYOUT: 'sharded' }, [5]);
    const rows = run(0, 40_000, 25).map((id) => `${id},buy,${OLD}`);

    bodyOf(await upload(service, ['user_id,event,time', ...rows].join('\n'), { eventColumn: 'event' }));

    expect(await storageOf(service)).toMatchObject({ days: 1, packedDays: 0 });
    expect(await service.count({ event: 'buy', to: OLD })).toBe(40_001);
  });
});

describe('the commands', () => {
  it('unpack every day', async () => {
    const service = await startPacked();

    const result = await runCommand(['unpack'], { REDIS_URL: fixture.redis.url });

    expect(result).toMatchObject({ code: 0, stdout: expect.stringContaining('Unpacked 1 day') });
    expect(await fixture.redis.client.keys('*packed*')).toEqual([]);
    expect(await fixture.redis.client.bitcount('user:buy:2020-3-1')).toBe(BUYERS.length);
    expect(await buyersOn(service)).toEqual(BUYERS);
  });

  it('reshard packed days, late writes and dropped days', async () => {
    const flat = await fixture.start({ ...PACKING, KEEP_DAYS: '100' });
    await flat.record([3, 1_500_000], '2019-12-01', 'buy');
    await flat.record(BUYERS, OLD, 'buy');
    await runRollups(flat);
    await flat.record([8], OLD, 'buy');

    const result = await runCommand(['reshard', '--to-prefix', 'new:'], { REDIS_URL: fixture.redis.url });

    expect(result).toMatchObject({ code: 0, stdout: expect.stringContaining('Copied') });
    expect(result.stdout).toMatch(/1 day keys? and 1 packed days? of buy/);
    const sharded = await fixture.start({ LAYOUT: 'sharded', KEY_PREFIX: 'new:' });
    expect(await buyersOn(sharded)).toEqual([7, 8, ...BUYERS.slice(1)]);
    expect(await sharded.count({ event: 'buy', match: 'ever' })).toBe(BUYERS.length + 3);
    expect(await storageOf(sharded)).toMatchObject({ days: 1, packedDays: 1 });
    expect((await sharded.ask('/v1/info')).firstKeptDay).toBe('2020-02-10');
    expect(JSON.parse(await fixture.redis.client.get('new:rollcall:format')).version).toBe(2);
  });
});
