import { bodyOf } from '../support/api';
import { merge } from '../support/merges';
import { callsDuring } from '../support/redis-calls';
import { useRedis } from '../support/service';
import { range, save } from '../support/traits';

const fixture = useRedis();

const RECENT = { segment: { from: '-2d' }, rollup: true };
const FAR = 3_000_000;

/** The samples by their label, as it is written. */
async function sizesAt(service) {
  const samples = (await service.ask('/metrics')).matchAll(
    /^rollcall_segment_users\{segment="(.*)"\} (.*)$/gm,
  );
  return Object.fromEntries([...samples].map(([, label, size]) => [label, Number(size)]));
}

describe.each([
  ['flat', ''],
  ['sharded', '{0}'],
])('rollcall_segment_users, with LAYOUT=%s,', (LAYOUT, tag) => {
  const [SNAPSHOT, STAMPS] = [`${tag}rollcall:rollup:recent`, `${tag}rollcall:snapshots`];
  const erase = async (service, ...userIds) => bodyOf(await service.post('/v1/users/erase', { userIds }));

  async function start() {
    const service = await fixture.start({ LAYOUT });
    await service.record([1, 2, 3, FAR]);
    bodyOf(await save(service, 'recent', RECENT));
    return service;
  }

  it('is the size of each snapshot on every replica, and goes with its segment', async () => {
    const [service, other] = [await start(), await fixture.start({ LAYOUT })];
    await save(service, 'say "a\\b"', { segment: { from: '-9d', to: '-8d' }, rollup: true });
    await save(service, 'no rollup', { segment: RECENT.segment });
    await service.record([4]);
    expect(await sizesAt(other)).toEqual({ recent: 4, 'say \\"a\\\\b\\"': 0 });

    await service.post('/v1/rollups/run');
    await service.delete(`/v1/saved-segments/${encodeURIComponent('say "a\\b"')}`);
    expect(await sizesAt(other)).toEqual({ recent: 5 });

    await save(service, 'recent', { segment: RECENT.segment });
    expect(await sizesAt(other)).toEqual({});
  });

  it('falls with erasures and merges, and reads no bitmap', async () => {
    const service = await start();
    await service.record([4, 5]);

    await erase(service, 1, 1, 4, 99);
    expect(await sizesAt(service)).toEqual({ recent: 3 });
    await merge(service, [2, 3], [FAR, 3]);
    expect(await sizesAt(service)).toEqual({ recent: 1 });
    await erase(service, 3);
    expect(await sizesAt(service)).toEqual({ recent: 0 });

    await service.post('/v1/rollups/run');
    expect(await sizesAt(service)).toEqual({ recent: 1 });
    expect(await callsDuring(fixture.redis, () => sizesAt(service))).not.toHaveProperty('bitcount');
  });

  it('falls by each user of the largest erasure', async () => {
    const service = await start();
    await service.record(range(1200));
    await service.post('/v1/rollups/run');

    await erase(service, ...range(1000));

    expect(await sizesAt(service)).toEqual({ recent: 201 });
    expect((await service.ask('/v1/saved-segments/recent')).rollup.count).toBe(201);
  });

  it('is absent while a key is lost', async () => {
    const service = await start();
    for (const key of [SNAPSHOT, STAMPS]) {
      await fixture.redis.client.del(key);
      expect(await sizesAt(service)).toEqual({});

      await service.tick();
      expect(await sizesAt(service)).toEqual({ recent: 4 });
    }
  });

  it("stays over midnight until the next build, but is never another definition's", async () => {
    const service = await start();
    service.clock.set('2020-05-23T00:00:00Z');
    expect(await sizesAt(service)).toEqual({ recent: 4 });
    await service.tick();
    expect(await sizesAt(service)).toEqual({ recent: 0 });

    await save(service, 'outer', { segment: { saved: 'recent' }, rollup: true });
    await save(service, 'recent', { segment: { from: '-9d' } });
    expect(await sizesAt(service)).toEqual({});
    await service.tick();
    expect(await sizesAt(service)).toEqual({ outer: 4 });
  });

  it('counts a snapshot whose size an older release did not note', async () => {
    const service = await start();
    const { client } = fixture.redis;
    const stamp = JSON.parse(await client.hget(STAMPS, 'recent'));
    await client.hset(STAMPS, 'recent', JSON.stringify({ ...stamp, size: undefined }));

    await erase(service, 1);
    expect(await sizesAt(service)).toEqual({ recent: 3 });

    await client.del(SNAPSHOT);
    expect(await sizesAt(service)).toEqual({});
  });
});
