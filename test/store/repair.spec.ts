import { bodyOf } from '../support/api';
import { runCommand } from '../support/command';
import { recordLongHistory } from '../support/long-history';
import { daysBetween } from '../support/model';
import { callsDuring } from '../support/redis-calls';
import { useRedis } from '../support/service';
import { scriptNaming, Tap } from '../support/tap';

const fixture = useRedis();

const start = (settings?) => fixture.start({ CACHE_MB: '0', ...settings });
const run = async (service) => bodyOf(await service.post('/v1/rollups/run'));
const everyone = (service, event?) => service.list({ match: 'ever', event });
const keysRead = async (service) =>
  (await callsDuring(fixture.redis, () => service.countSegment({ not: { from: 'today', to: 'today' } })))
    .strlen;

describe('what changes nothing', () => {
  it('withdraws no summary, so that `not` reads as few keys as before', async () => {
    const service = await recordLongHistory(await start());
    const before = await keysRead(service);
    expect(before).toBeLessThan(100);

    for (const [name, work] of Object.entries({
      'erasing an unknown id': () => service.post('/v1/users/erase', { userIds: [999] }),
      'erasing a user': () => service.post('/v1/users/erase', { userIds: [2] }),
      'an export': () => runCommand(['export'], { REDIS_URL: fixture.redis.url }),
      'a run': () => run(service),
      'a repeated login': () => service.post('/v1/logins', { userId: 1, at: '2019-11-01' }),
      'a repeated dense batch': () => service.record(Array(500).fill(1), '2019-11-01'),
    })) {
      await work();
      expect([name, await keysRead(service)]).toEqual([name, before]);
    }
    expect(await everyone(service)).toEqual([1, 3]);
  });

  it('leaves the rollups current', async () => {
    const service = await recordLongHistory(await start());

    await service.record([1], 'yesterday');
    await service.post('/v1/users/erase', { userIds: [999] });

    expect(await service.ask('/v1/rollups/week_logined')).toMatchObject({ precomputed: true });
  });
});

describe("another program's change to a summarised day", () => {
  it('counts after a run, also where keys are long enough to be read in several steps', async () => {
    const { client } = fixture.redis;
    const service = await recordLongHistory(await start());
    await client.setbit('user:view:2019-11-5', 9_000_000, 1);
    await client.setbit('user:view:2019-12-1', 2, 0);

    await run(service);

    expect(await everyone(service)).toEqual([1, 2, 3, 9_000_000]);
    expect(await service.list({ to: 'yesterday', match: 'first' })).toEqual([2, 3]);
    expect(await client.keys('*scratch*')).toEqual([]);
  });

  it('withdraws no summary, though it makes one day and deletes another', async () => {
    const { client } = fixture.redis;
    const service = await recordLongHistory(await start());
    const before = await keysRead(service);
    await client.setbit('user:view:2019-10-1', 9, 1);
    await client.del('user:view:2019-12-1');

    await run(service);

    expect(await keysRead(service)).toBe(before);
    expect(await everyone(service)).toEqual([1, 2, 3, 9]);
    expect(await service.list({ to: 'yesterday', match: 'first' })).toEqual([2, 3]);
  });

  it('gets summaries of its own when it adds months', async () => {
    const { client } = fixture.redis;
    const service = await recordLongHistory(await start());
    for (const day of daysBetween('2019-08-03', '2019-10-31'))
      await client.setbit(`user:view:${day.replaceAll('-0', '-')}`, 9, 1);

    await run(service);
    await service.tick();

    expect(await client.keys('rollcall:summary:*')).toHaveLength(9);
    expect(await everyone(service)).toEqual([1, 2, 3, 9]);
  });
});

it('builds no long summary from one that an erasure has yet to shrink', async () => {
  const { client } = fixture.redis;
  const [builds, erases] = [await Tap.before(fixture.redis), await Tap.before(fixture.redis)];
  const builder = await recordLongHistory(await start({ REDIS_URL: builds.url }));
  const eraser = await start({ REDIS_URL: erases.url });
  await eraser.tick();
  await builder.record([2_000_000], '2019-11-02');

  const building = builds.hold(
    scriptNaming('rollcall:summary:view:2019-12-30', 'rollcall:summary:view:2019-11-30', 'rollcall:scratch:'),
  );
  const tick = builder.tick();
  const buildOn = await building;
  await erases.strike({
    before: scriptNaming('rollcall:summary:view:2019-11-30'),
    work: () => eraser.post('/v1/users/erase', { userIds: [2_000_000] }),
    fault: () => (buildOn(), tick),
  });

  const summaries = await client.keys('rollcall:summary:*');
  expect(await Promise.all(summaries.map((key) => client.strlen(key)))).toEqual([1, 1, 1, 1, 1, 1]);
}, 15_000);

it('publishes no summary that lacks a visit which came while it was drafted', async () => {
  const tap = await Tap.before(fixture.redis);
  const builder = await recordLongHistory(await start({ REDIS_URL: tap.url }));
  const other = await start();
  await other.tick();
  // A day this long makes the summary take several steps.
  await builder.record([9_000_000], '2019-11-02');

  await tap.strike({
    before: scriptNaming('rollcall:summary:view:2019-11-30', 'rollcall:scratch:'),
    work: () => builder.tick(),
    fault: () => other.record([7], '2019-11-01'),
  });

  expect(await everyone(other)).toEqual([1, 2, 3, 7, 9_000_000]);
}, 15_000);

it('leaves no scratch key for good when the check of a summary fails midway', async () => {
  const { client } = fixture.redis;
  const service = await recordLongHistory(await start());
  const summary = 'rollcall:summary:view:2019-11-30';
  await client.multi().del(summary).hset(summary, 'is', 'no bitmap').exec();

  expect(await service.post('/v1/rollups/run')).toMatchObject({ status: 409 });

  const scratch = await client.keys('*scratch*');
  expect(await Promise.all(scratch.map((key) => client.pttl(key)))).not.toContain(-1);
});

it.each(['flat', 'sharded'])(
  "keeps a %s event in the catalog, wherever a run meets the event's first login",
  async (LAYOUT) => {
    const tap = await Tap.before(fixture.redis);
    const [slow, other] = [await start({ LAYOUT, REDIS_URL: tap.url }), await start({ LAYOUT })];

    for (let nth = 1, hasRaced = true; hasRaced; nth++) {
      const event = `new${nth}`;
      hasRaced = await tap.interleave({
        nth,
        work: () => slow.record([1], 'today', event),
        other: () => run(other),
      });
      expect(await fixture.redis.client.smembers('rollcall:catalog:events')).toContain(event);
      expect(await everyone(other, event)).toEqual([1]);
    }
  },
);

describe.each([
  ['flat', ''],
  ['sharded', '{0}'],
])('%s bookkeeping', (LAYOUT, tag) => {
  const LOSSES = [
    ['rollcall:changes'],
    ['rollcall:events'],
    ['rollcall:days:view', 'rollcall:days:buy'],
    ['rollcall:summaries:view'],
    ['rollcall:summary:view:2019-12-30'],
  ].map((names) => names.map((name) => tag + name));
  LOSSES.push(['rollcall:catalog:events', 'rollcall:catalog:shards', `${tag}rollcall:events`]);

  async function startWithTwoEvents() {
    const service = await recordLongHistory(await start({ LAYOUT }));
    await service.record([1, 4], '2020-01-01', 'buy');
    return service;
  }

  it('is rebuilt by a run, whichever part was lost', async () => {
    const service = await startWithTwoEvents();
    const keys = (await fixture.redis.client.keys('*')).sort();

    for (const lost of LOSSES) {
      expect(await fixture.redis.client.del(lost)).toBeGreaterThan(0);
      await run(service);
      await service.tick();

      expect([lost, await everyone(service), await everyone(service, 'buy')]).toEqual([
        lost,
        [1, 2, 3],
        [1, 4],
      ]);
      expect((await fixture.redis.client.keys('*')).sort()).toEqual(keys);
    }
  });

  it('follows day keys that expired or were deleted, from the next start', async () => {
    const service = await startWithTwoEvents();
    await fixture.redis.client.del(['view:2019-12-1', 'buy:2020-1-1'].map((name) => `${tag}user:${name}`));

    await start({ LAYOUT });

    expect(await service.list({ to: 'yesterday', match: 'first' })).toEqual([2, 3]);
    expect((await service.ask('/v1/events')).events).toMatchObject([{ name: 'view' }]);
  });

  it('is not needed for an erasure to reach every key', async () => {
    const { client } = fixture.redis;
    const service = await startWithTwoEvents();
    await client.del(LOSSES.slice(0, 4).flat(), 'rollcall:catalog:shards');

    expect((await service.post('/v1/users/erase', { userIds: [1] })).status).toBe(204);

    const bitmaps = (await client.keys('*')).filter((key) => /user:|summary:|^[^:]*$/.test(key));
    expect(await Promise.all(bitmaps.map((key) => client.getbit(key, 1)))).not.toContain(1);
    await run(service);
    expect([await everyone(service), await everyone(service, 'buy')]).toEqual([[2, 3], [4]]);
  });
});

it('erases from a shard of which only the days are left', async () => {
  const { client } = fixture.redis;
  const service = await start({ LAYOUT: 'sharded' });
  await service.record([5_000_001, 5_000_002]);
  await client.del('rollcall:catalog:shards', ...(await client.keys('{5}rollcall:*')));

  expect((await service.post('/v1/users/erase', { userIds: [5_000_001, 6_000_000] })).status).toBe(204);

  expect(await client.keys('{6}*')).toEqual([]);
  expect(await service.list()).toEqual([5_000_002]);
});

describe('a first login to an event, with string ids', () => {
  it('scans no keys', async () => {
    const service = await start({ USER_IDS: 'string' });
    await service.tick();

    const calls = await callsDuring(fixture.redis, () => service.record(['ann'], 'today', 'buy'));

    expect(calls).toHaveProperty('evalsha');
    expect(calls).not.toHaveProperty('scan');
  });
});
