import { createHash } from 'node:crypto';
import { bodyOf } from '../support/api';
import { daysBetween, shift } from '../support/model';
import { cacheUseDuring, dayKeyOf, samplesOf, TODAY } from '../support/repeated.questions';
import { useRedis } from '../support/service';
import { Tap } from '../support/tap';
import { range, setTraits } from '../support/traits';

const fixture = useRedis();

/** At the start of the first shard, across the edge to the second, and past the first 128 kB of a flat day. */
const USERS = [...range(100), ...range(100, 999_950), ...range(100, 1_100_000)];
const DAYS = daysBetween(shift(TODAY, -17), TODAY);
const FROM = DAYS[2];

/** The same bytes for the same seed. */
const noise = (seed, outputLength) => createHash('shake256', { outputLength }).update(seed).digest();

function someUsers(seed, share) {
  const bytes = noise(seed, USERS.length);
  return USERS.filter((_, index) => bytes[index] < 256 * share);
}

const PRO = { trait: 'plan', in: ['pro'] };
const QUESTIONS = [
  ['retention', {}],
  ['retention', { cohort: 'active' }],
  ['retention', { mode: 'onOrAfter' }],
  ['retention', { returnEvent: 'buy', by: 'plan' }],
  ['retention', { periods: 9 }],
  ['retention', { period: 'week', from: undefined }],
  ['retention', { filter: JSON.stringify({ not: PRO }) }],
  ['retention', { by: 'plan' }],
  ['stickiness', {}],
  ['stickiness', { from: DAYS[3], filter: JSON.stringify(PRO) }],
  ['funnel', { steps: ['view', 'buy'], attempts: 'any', timing: true }],
];

describe.each([
  ['flat', {}, ['']],
  ['sharded', { LAYOUT: 'sharded' }, ['{0}', '{1}']],
])('long reports that end today, %s', (_, settings, prefixes) => {
  it('equal unkept ones, however much or little of today changes', async () => {
    const unkept = await fixture.start({ ...settings, CACHE_MB: '0' });
    const kept = await fixture.start(settings);
    for (const day of DAYS) {
      await unkept.record(someUsers(day, 0.12), day);
      await unkept.record(someUsers(`buy ${day}`, 0.1), day, 'buy');
    }
    await setTraits(unkept, someUsers('free', 0.7), { plan: 'free' });
    await setTraits(unkept, someUsers('pro', 0.4), { plan: 'pro' });
    await kept.tick();

    const askAll = (service) =>
      Promise.all(QUESTIONS.map(([name, query]) => service.report(name, { from: FROM, ...query })));
    const compare = async () => expect(await askAll(kept)).toEqual(await askAll(unkept));
    const recordToday = async (seed) => {
      await unkept.record(someUsers(seed, 0.2));
      await unkept.record(someUsers(`buy ${seed}`, 0.2), TODAY, 'buy');
    };
    await compare();
    await recordToday('second');
    await compare();

    const { client } = fixture.redis;
    const keys = prefixes.map((prefix) => prefix + dayKeyOf(TODAY));
    const replaceToday = (bytes) =>
      Promise.all(keys.map((key) => client.set(key, noise(key + bytes, bytes))));
    for (const change of [
      () => recordToday('third'),
      () => unkept.record(someUsers('viewers', 0.1)),
      () => unkept.record(someUsers('buyers', 0.1), TODAY, 'buy'),
      () => client.setbit(keys[0], someUsers('third', 0.2)[0], 0),
      () => replaceToday(125_000),
      () => replaceToday(7),
      () => replaceToday(10),
      () => client.del(keys),
      () => recordToday('fourth'),
    ]) {
      await change();
      expect(await cacheUseDuring(kept, compare)).toMatchObject({ misses: 0 });
    }

    // A late visit moves users to an earlier cohort.
    await unkept.record(someUsers('late', 0.3), FROM);
    await compare();
    bodyOf(await unkept.delete(`/v1/users/${someUsers('fourth', 0.2)[0]}/days/${TODAY}`));
    await recordToday('fifth');
    await compare();
  });
});

describe('a kept report that has counted the start of today', () => {
  let tap, service;
  const ask = (signal?) =>
    service.send('GET', '/v1/reports/stickiness', { query: { from: DAYS[0] }, signal });
  const everyDay = async () => bodyOf(await ask()).buckets.at(-1).count;
  const halfway = { before: /^getrange/, nth: 5 };

  beforeEach(async () => {
    tap = await Tap.before(fixture.redis);
    service = await fixture.start({ REDIS_URL: tap.url });
    for (const day of DAYS.slice(0, -1)) await service.record([1, 2, 3, 7_999_999], day);
    for (const id of [7_999_999, 1]) {
      await service.record([id]);
      await everyDay();
    }
    await service.record([2]);
  });

  it('starts again if today is replaced by a shorter key', async () => {
    // It has users 1, 2 and 3.
    const fault = () => fixture.redis.client.set(dayKeyOf(TODAY), Buffer.of(0b0111_0000));
    expect(await tap.strike({ ...halfway, work: everyDay, fault })).toBe(3);
    await service.record([7_999_999]);
    expect(await everyDay()).toBe(4);
  });

  it('sets memory aside for a longer today before it reads it', async () => {
    const bytesTaken = async () => (await samplesOf(service, 'cacheBytes'))[0].value;
    const before = await bytesTaken();
    await service.record([15_999_999]);
    let meanwhile;
    const fault = async () => (meanwhile = await bytesTaken());
    expect(await tap.strike({ ...halfway, work: everyDay, fault })).toBe(3);
    expect(meanwhile - before).toBeGreaterThanOrEqual(1_000_000);
    expect(await bytesTaken()).toBeCloseTo(meanwhile, -2);
  });

  it('loses no visit for the next caller if its own leaves', async () => {
    const caller = new AbortController();
    const fault = async () => {
      caller.abort();
      await service.ask('/health/live');
    };
    await tap.strike({ ...halfway, work: () => ask(caller.signal).catch(() => 'left'), fault });
    expect(await everyDay()).toBe(3);
  });
});

it('gives each of many equal counts amid visits the visit that came before it', async () => {
  const service = await fixture.start();
  const users = range(60).map((index) => index * 100_003);
  for (const day of DAYS.slice(1, -1)) await service.record(users, day);
  const count = () => service.count({ from: shift(TODAY, -29), minDays: DAYS.length - 1 });
  const [waiting, lags] = [users.toReversed(), []];
  let recorded = 0;
  await Promise.all(
    range(6).map(async () => {
      while (waiting.length > 0) {
        await service.record([waiting.pop()]);
        const least = ++recorded;
        lags.push(Math.max(0, least - (await count())));
      }
    }),
  );

  expect(lags).toEqual(users.map(() => 0));
  expect(await count()).toBe(60);
});
