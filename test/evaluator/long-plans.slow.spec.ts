import { eventually } from '../support/eventually';
import { forThisTest, startService } from '../support/faults';
import { daysBetween, Model } from '../support/model';
import { caughtUp, replicationOptions, TestRedis } from '../support/redis';
import { callsDuring } from '../support/redis-calls';
import { scriptNaming, Tap } from '../support/tap';

const RANGE = { from: '2020-03-31', to: '2020-05-19' };
const DAYS = daysBetween(RANGE.from, RANGE.to);
const USES_SCRATCH = scriptNaming('rollcall:scratch:');
/** Every key reaches this id, and so has over a megabyte. */
const LAST_ID = 9_999_999;
const USERS = [...Array.from({ length: 60 }, (_, index) => index * 160_001), LAST_ID];
/** Active on every day. */
const REGULAR = USERS[0];
const PAYERS = USERS.filter((_, rank) => rank % 3 === 0 && rank > 0);
const PAID = { event: 'pay', from: RANGE.from, to: RANGE.from };
const DAILY_PAYERS = { ...RANGE, filter: JSON.stringify(PAID) };

const keyOf = (day, event = 'view') => `user:${event}:${day.replaceAll('-0', '-')}`;
const countsOf = ({ points }) => points.map(({ count }) => count);

let redis, tap, service, writer, model;

beforeEach(async () => {
  redis = await forThisTest(TestRedis.start(replicationOptions()));
  tap = await Tap.before(redis);
  writer = await startService({ REDIS_URL: redis.url, CACHE_MB: '0' });
  service = await startService({ REDIS_URL: tap.url, CACHE_MB: '0' });
  model = new Model('2020-05-20');
  for (const [index, day] of DAYS.entries()) {
    const active = USERS.filter(
      (id, rank) => id === LAST_ID || (rank < index + 20 && (rank * index) % 7 < 3),
    );
    await writer.record(active, day);
    model.record(active, day);
  }
  await writer.record(PAYERS, RANGE.from, 'pay');
  model.record(PAYERS, RANGE.from, 'pay');
});

const scratchKeys = () => redis.client.keys('*scratch*');
const dailyPayers = () => service.ask('/v1/reports/active', DAILY_PAYERS);
const modelPayers = () => DAYS.map((day) => model.segment({ and: [{ from: day, to: day }, PAID] }).size);

async function setTier(userIds, tier) {
  expect((await writer.post('/v1/traits', { userIds, traits: { tier } })).status).toBeLessThan(300);
}

async function isRedis8() {
  return (await redis.info('redis_version')).localeCompare('8.2', 'en', { numeric: true }) >= 0;
}

describe('a long plan inside Redis', () => {
  it('counts a filtered report in several scripts, fetches nothing, and leaves nothing', async () => {
    let report;
    const calls = await callsDuring(redis, async () => (report = await dailyPayers()));

    expect(countsOf(report)).toEqual(modelPayers());
    expect(calls.getrange).toBeUndefined();
    expect(calls.bitcount).toBe(DAYS.length);
    expect(calls.evalsha).toBeGreaterThan(4);
    expect(await scratchKeys()).toEqual([]);
  });

  it('subtracts with one BITOP where the server has DIFF, and with two elsewhere', async () => {
    const segment = { and: [{ from: RANGE.to, to: RANGE.to }, { not: PAID }] };
    let count;
    const calls = await callsDuring(redis, async () => (count = await service.countSegment(segment)));

    expect(count).toBe(model.segment(segment).size);
    expect(calls.bitop).toBe((await isRedis8()) ? 1 : 2);
  });

  it('counts a lifecycle and rolling weeks, which Redis 8 does by itself', async () => {
    for (const [name, query] of [
      ['lifecycle', RANGE],
      ['active', { ...RANGE, window: 7 }],
    ]) {
      let report;
      const work = async () => (report = await service.ask(`/v1/reports/${name}`, query));
      const calls = await callsDuring(redis, work);

      expect(report).toEqual(model[name](query));
      if (await isRedis8()) expect(calls.getrange).toBeUndefined();
    }
  });

  it('leaves out large keys of unequal length, over which BITOP would hold up Redis', async () => {
    const days = DAYS.slice(0, 8);
    for (const [index, day] of days.entries())
      await writer.record([0, (index + 3) * 10_000_000], day, 'large');
    let count;
    const work = async () =>
      (count = await service.count({ event: 'large', from: days[0], to: days.at(-1) }));
    const calls = await callsDuring(redis, work);

    expect(count).toBe(9);
    expect(calls.bitop).toBeUndefined();
  });

  it('sees one state of a day that all its scripts need', async () => {
    const fault = () => redis.client.setbit(keyOf(RANGE.from, 'pay'), REGULAR, 1);

    const report = await tap.strike({ before: USES_SCRATCH, nth: 3, work: dailyPayers, fault });

    expect(countsOf(report)).toEqual(modelPayers());
    expect(countsOf(await dailyPayers())).toEqual(modelPayers().map((count) => count + 1));
  });

  it('gives a lifecycle that adds up, whenever late visits arrive', async () => {
    const before = model.lifecycle(RANGE).points;
    let nth = 0;
    for (let isMidway = true; isMidway;) {
      const newcomer = ++nth;
      const setAll = (bit) => Promise.all(DAYS.map((day) => redis.client.setbit(keyOf(day), newcomer, bit)));
      let points;
      const work = async () => ({ points } = await service.ask('/v1/reports/lifecycle', RANGE));

      isMidway = await tap.interleave({ nth, work, other: () => setAll(1) });

      const parts = ['new', 'returning', 'resurrected', 'dormant'];
      const story = points.map((point, day) => parts.map((part) => point[part] - before[day][part]).join(''));
      // Unseen, then new once, and then returning.
      expect(`${story.join(' ')} `).toMatch(/^(0000 )*(1000 (0100 )*)?$/);
      await setAll(0);
    }
    expect(nth).toBeGreaterThan(10);
  });

  it("never mixes the digits of a user's old and new value", async () => {
    // Values are numbered as they come. The low digits of 7 and the high ones of 1 would make 3.
    for (let tier = 1; tier <= 8; tier++) await setTier([LAST_ID], tier);
    let strikes = 0;
    // With each further day, the first script ends at another place.
    for (const to of DAYS.slice(-16)) {
      const days = { from: RANGE.from, to };
      const work = () => service.countSegment({ or: [days, { trait: 'tier', in: ['3'] }] });
      await setTier([5], 7);
      const [held, count] = [tap.hold(USES_SCRATCH, 2), work()];
      const release = await Promise.race([held, count.then(() => undefined)]);
      tap.disarm();
      await setTier([5], 1);
      release?.();
      if (release) strikes++;

      expect(await count).toBe(model.select(days).size);
    }
    expect(strikes).toBeGreaterThan(0);
  });

  it.each([
    ['vanishes', (key) => redis.client.del(key)],
    ['is cut short', (key) => redis.client.set(key, 'x', 'KEEPTTL')],
  ])('is right even if its scratch %s between two scripts', async (_, spoil) => {
    const fault = async () => {
      const [key] = await scratchKeys();
      expect(await redis.client.pttl(key)).toBeGreaterThan(0);
      await spoil(key);
    };

    const report = await tap.strike({ before: USES_SCRATCH, nth: 3, work: dailyPayers, fault });

    expect(countsOf(report)).toEqual(modelPayers());
    await eventually(async () => expect(await scratchKeys()).toEqual([]));
  });

  it('takes its scratch from a replica that copied it midway, and sends that no BITOP', async () => {
    const replica = await forThisTest(TestRedis.start());
    const fault = async () => {
      await replica.client.replicaof('127.0.0.1', redis.port);
      await caughtUp(replica, redis);
      expect(await replica.client.keys('*scratch*')).not.toEqual([]);
    };

    await tap.strike({ before: USES_SCRATCH, nth: 3, work: dailyPayers, fault });

    await caughtUp(replica, redis);
    expect(await replica.client.keys('*scratch*')).toEqual([]);
    expect(await replica.info('cmdstat_bitop')).toBeUndefined();
  });

  it('does without scratch on a full server that evicts it', async () => {
    await redis.client.config('SET', 'maxmemory', 1, 'maxmemory-policy', 'volatile-lru');

    expect(countsOf(await dailyPayers())).toEqual(modelPayers());
    expect(await service.count(RANGE)).toBe(model.select(RANGE).size);
    expect(await service.ask('/v1/reports/retention', RANGE)).toEqual(model.retention(RANGE));
    expect(await redis.info('evicted_keys')).toMatch(/^[1-9]/);
  });

  it('leaves nothing if its caller leaves between two scripts', async () => {
    const caller = new AbortController();
    const url = `${service.url}/v1/reports/active?${new URLSearchParams(DAILY_PAYERS)}`;
    const work = () => fetch(url, { signal: caller.signal }).catch(() => undefined);
    const fault = async () => {
      expect(await scratchKeys()).not.toEqual([]);
      caller.abort();
      await service.get('/health/live');
    };

    const calls = await callsDuring(redis, async () => {
      await tap.strike({ before: USES_SCRATCH, nth: 3, work, fault });
      await eventually(async () => expect(await scratchKeys()).toEqual([]));
    });

    expect(calls.bitcount).toBeLessThan(DAYS.length);
  });

  it('works on a full server, and on one that refuses writes', async () => {
    await redis.client.config('SET', 'maxmemory', 1);
    expect(countsOf(await dailyPayers())).toEqual(modelPayers());

    await redis.client.config('SET', 'maxmemory', 0, 'min-replicas-to-write', 1);
    expect(countsOf(await dailyPayers())).toEqual(modelPayers());
  });
});
