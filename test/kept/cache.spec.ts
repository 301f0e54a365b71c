import { bodyOf } from '../support/api';
import { eventually } from '../support/eventually';
import { daysBetween, shift } from '../support/model';
import { callsDuring } from '../support/redis-calls';
import {
  cacheUseDuring,
  cacheUseOf,
  samplesOf,
  dayKeyOf,
  LAST_WEEK,
  TODAY,
  YESTERDAY,
} from '../support/repeated.questions';
import { useRedis } from '../support/service';
import { Tap } from '../support/tap';

const fixture = useRedis();

const MONTH = { from: shift(TODAY, -29), to: TODAY };

async function startWithMonth(settings, users = [1, 999_999]) {
  const service = await fixture.start(settings);
  for (const day of daysBetween(MONTH.from, MONTH.to)) await service.record(users, day);
  return service;
}

describe('a question that is asked again', () => {
  it('reads no day if all its days are finished', async () => {
    const service = await startWithMonth();
    const ask = () => service.ask('/v1/reports/retention', { to: YESTERDAY });
    const first = await ask();
    await service.record([2]);

    const calls = await callsDuring(fixture.redis, async () => expect(await ask()).toEqual(first));
    expect(calls).not.toHaveProperty('bitcount');
    expect(calls).not.toHaveProperty('getrange');
  });

  it("reads today's key alone, once today has changed under it", async () => {
    const service = await startWithMonth();
    for (const id of [2, 3]) {
      await service.record([id]);
      await service.count(MONTH);
    }
    await service.record([4]);

    const calls = await callsDuring(fixture.redis, async () => expect(await service.count(MONTH)).toBe(5));
    expect(calls).toMatchObject({ getrange: 1 });
    expect(calls).not.toHaveProperty('bitop');
  });

  it('reads again only the shard that a late write changed', async () => {
    const service = await startWithMonth({ LAYOUT: 'sharded' }, [1, 1_000_001, 2_000_001]);
    await service.count({ from: LAST_WEEK, to: YESTERDAY });
    await service.record([1_000_002], YESTERDAY);

    const use = await cacheUseDuring(service, async () => {
      expect(await service.count({ from: LAST_WEEK, to: YESTERDAY })).toBe(4);
    });
    expect(use).toEqual({ hits: 2, misses: 1 });
  });

  it('is computed each time with CACHE_MB=0, which asks Redis for no reports', async () => {
    const service = await startWithMonth({ CACHE_MB: '0' });
    await service.count(MONTH);

    expect(await cacheUseDuring(service, () => service.count(MONTH))).toEqual({ hits: 0, misses: 1 });
    expect(await fixture.redis.info('tracking_clients')).toBe('0');
  });
});

it('stays within CACHE_MB, and keeps no bitmaps that would take more than half of it', async () => {
  const service = await startWithMonth({ CACHE_MB: '1' });
  const sizes = [];
  const windows = Array.from({ length: 12 }, (_, index) => ({ from: `-${index + 2}d` }));
  for (const [index, window] of windows.entries()) {
    for (const id of [10 + 2 * index, 11 + 2 * index]) {
      await service.record([id]);
      expect(await service.count(window)).toBe(id - 7);
      await service.ask('/v1/reports/retention', { cohort: 'active' });
    }
    sizes.push((await service.metrics()).rollcall_cache_bytes);
  }

  expect(sizes[0]).toBeLessThan(200_000);
  expect(Math.max(...sizes)).toBeGreaterThan(800_000);
  expect(Math.max(...sizes)).toBeLessThanOrEqual(1_000_000);
});

describe('in a cache that holds the bitmaps of seven questions', () => {
  let service, nextId;
  beforeEach(async () => {
    service = await startWithMonth({ CACHE_MB: '1' });
    nextId = 2;
  });

  const askInTurn = (firstDays) =>
    cacheUseDuring(service, async () => {
      await service.record([nextId++]);
      for (const days of firstDays) expect(await service.count({ from: `-${days}d` })).toBe(nextId);
    });

  it('seven of ten questions that take turns stay hits, and so do all finished ones', async () => {
    const ten = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10];
    const askFinished = () => cacheUseDuring(service, () => service.count({ to: YESTERDAY }));
    await askFinished();
    for (let round = 0; round < 3; round++) await askInTurn(ten);

    expect(await askInTurn(ten)).toEqual({ hits: 7, misses: 3 });
    expect(await askFinished()).toEqual({ hits: 1, misses: 0 });
  });

  it('new questions take the place of those that are no longer asked', async () => {
    for (let round = 0; round < 2; round++) await askInTurn([1, 2, 3, 4, 5, 6, 7]);
    for (let round = 0; round < 2; round++) await askInTurn([11, 12, 13]);

    expect(await askInTurn([11, 12, 13])).toEqual({ hits: 3, misses: 0 });
  });
});

describe('in a cache of sixteen bitmaps', () => {
  let service;
  beforeEach(async () => {
    service = await fixture.start({ CACHE_MB: '2' });
    for (const [id, day] of daysBetween(shift(TODAY, -29), YESTERDAY).entries())
      await service.record([id, 999_999], day);
  });

  const ask = async () => {
    const [{ cohorts }, { buckets }] = [
      await service.report('retention'),
      await service.report('stickiness'),
    ];
    return {
      back: cohorts.slice(0, 5).map(({ retained }) => retained.at(-1).count),
      twice: buckets[1].count,
    };
  };
  const askAfterVisit = async (id) => {
    await service.record([id]);
    return ask();
  };

  it('retention and stickiness over 30 days are both kept', async () => {
    for (const id of [0, 1]) await askAfterVisit(id);

    const use = await cacheUseDuring(service, async () =>
      expect(await askAfterVisit(3)).toEqual({ back: [1, 1, 0, 1, 0], twice: 3 }),
    );
    expect(use).toEqual({ hits: 2, misses: 0 });
  });

  it("their bitmaps go when today's outgrows half of the cache", async () => {
    for (const id of [0, 1]) await askAfterVisit(id);
    await service.record([3]);

    expect(await askAfterVisit(6_000_000)).toEqual({ back: [1, 1, 0, 1, 0], twice: 3 });
    expect((await service.metrics()).rollcall_cache_bytes).toBeLessThan(100_000);
  });
});

describe('equal questions in flight', () => {
  it('are computed once', async () => {
    const service = await startWithMonth();
    const askTen = () => Promise.all(Array.from({ length: 10 }, () => service.ask('/v1/reports/retention')));

    expect(await cacheUseDuring(service, askTen)).toEqual({ hits: 9, misses: 1 });
  });

  it('include a write that came between them', async () => {
    const tap = await Tap.before(fixture.redis);
    const service = await startWithMonth({ REDIS_URL: tap.url }, [1, 39_999_999]);
    const ask = async () => (await service.ask('/v1/reports/stickiness')).buckets[0].count;
    let second;

    // By then the first has read the start of each day.
    const first = await tap.strike({
      before: /^getrange/,
      nth: 5,
      work: ask,
      fault: async () => {
        await fixture.redis.client.setbit(dayKeyOf(YESTERDAY), 2, 1);
        second = ask();
        await eventually(async () =>
          expect(await samplesOf(service, 'queries')).toContainEqual({
            labels: { kind: 'heavy', state: 'running' },
            value: 2,
          }),
        );
      },
    });
    expect([first, await second]).toEqual([0, 1]);
  });
});

it("warms the dashboard's default questions after a start, after midnight, and again after packing", async () => {
  await (await startWithMonth()).record([5, 999_999], '2020-03-15');
  await fixture.stopServices();
  const service = await fixture.start();
  const askDefaults = () =>
    cacheUseDuring(service, async () => {
      await service.countSegment({ from: '-30d', to: '-1d' });
      await service.report('active', { window: 30 });
      await service.report('active', { from: '-59d', to: '-30d' });
      await service.report('lifecycle');
      await service.report('stickiness');
      await service.report('retention', { period: 'week' });
    });

  await eventually(async () => expect(await cacheUseOf(service)).toMatchObject({ misses: 17 }));
  await service.record([2]);
  expect(await askDefaults()).toEqual({ hits: 6, misses: 0 });

  service.clock.set(`${shift(TODAY, 1)}T00:00:01Z`);
  await service.tick();
  await service.runIntervals();
  await service.record([3]);
  expect(await askDefaults()).toEqual({ hits: 6, misses: 0 });

  const packer = await fixture.start({ PACK_AFTER_DAYS: '2' }, service.clock);
  bodyOf(await packer.post('/v1/rollups/run'));
  expect((await packer.ask('/v1/storage')).events[0].packedDays).toBeGreaterThan(0);
  await service.runIntervals();
  expect(await askDefaults()).toEqual({ hits: 6, misses: 0 });
});
