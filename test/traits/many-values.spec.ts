import { bodyOf, refusal } from '../support/api';
import { callsDuring } from '../support/redis-calls';
import { useRedis } from '../support/service';
import { Tap } from '../support/tap';
import { giveOwnValues, range, setTraits, valuesOf } from '../support/traits';

const fixture = useRedis();

const version = async () => JSON.parse(await fixture.redis.client.get('rollcall:format')).version;
const record = async () => JSON.parse(await fixture.redis.client.hget('rollcall:catalog:traits', 'org'));
const dictionaryKeys = () => fixture.redis.client.keys('*rollcall:value*');
const keyOf = async (family) => (await fixture.redis.client.keys(`*rollcall:${family}:*`))[0];

async function startWith(count, settings?) {
  const service = await fixture.start(settings);
  await giveOwnValues(service, range(count, 1));
  return service;
}

describe.each([
  ['flat', ''],
  ['sharded', '{0}'],
])('a %s trait of many values', (LAYOUT, tag) => {
  it('is stored as ever up to 1,000 values, and raises the format with the next', async () => {
    const { client } = fixture.redis;
    const service = await startWith(1_000, { LAYOUT });
    const { id, ...rest } = await record();
    const values = range(1_000, 1).map((user) => `org ${user}`);
    const bytes = tag ? 125_000 : 512;
    expect(rest).toEqual({ name: 'org', values });
    expect(await client.hget(`${tag}rollcall:traits`, id)).toBe(
      JSON.stringify({ id, name: 'org', values, bytes }),
    );
    await setTraits(service, [5], { org: 'org 6' });
    expect([await version(), await dictionaryKeys()]).toEqual([2, []]);

    await setTraits(service, [1_001], { org: 'Zoë "&" 国' });

    expect(await version()).toBe(3);
    expect(await record()).toEqual({ id, name: 'org', values, size: 1_001 });
    expect(await valuesOf(service, [1, 1_000, 1_001])).toEqual(['org 1', 'org 1000', 'Zoë "&" 国']);
  });

  it('gives each value one number, whichever replica meets it', async () => {
    await startWith(2_100, { LAYOUT });
    const other = await fixture.start({ LAYOUT });

    await giveOwnValues(other, range(2_200, 3_000_001), (user) => `org ${user - 3_000_000}`);

    expect((await record()).size).toBe(2_200);
    const numbers = [1, 1_000, 1_001, 1_100, 1_101, 2_048, 2_100];
    const users = [...numbers, ...numbers.map((number) => 3_000_000 + number)];
    expect(await valuesOf(other, users)).toEqual([...numbers, ...numbers].map((number) => `org ${number}`));
  });

  it('is erased, and shrinks, though its shard has lost its record', async () => {
    const { client } = fixture.redis;
    const service = await startWith(1_100, { LAYOUT });
    await setTraits(service, [20_000_000], { org: 'far' });
    await client.del(`${tag}rollcall:traits`);

    bodyOf(await service.post('/v1/users/erase', { userIds: [1_050, 20_000_000] }));

    expect(await valuesOf(service, [1_049, 1_050, 20_000_000])).toEqual(['org 1049', undefined, undefined]);
    const lengths = (await client.keys('*rollcall:trait:*')).map((key) => client.strlen(key));
    expect(await Promise.all(lengths)).toEqual(Array(11).fill(tag ? 125_000 : 138));
  });

  it('counts its dictionary among its bytes, and leaves no key when it is deleted', async () => {
    const service = await startWith(1_100, { LAYOUT });
    const [digits, pages, buckets] = [11 * (tag ? 125_000 : 512), 100 * 'org 1001\n'.length, 100 * 5];
    expect((await service.ask('/v1/storage')).traits).toEqual([
      { name: 'org', bytes: digits + pages + buckets },
    ]);

    await service.delete('/v1/traits/org');

    expect([await fixture.redis.client.keys('*trait*'), await dictionaryKeys()]).toEqual([[], []]);
    await giveOwnValues(service, range(1_100, 1), (user) => `org ${1_101 - user}`);
    expect(await valuesOf(service, [1, 1_100])).toEqual(['org 1100', 'org 1']);
  });
});

describe('a trait of many values', () => {
  it('takes string ids, whose last row wins', async () => {
    const service = await fixture.start({ USER_IDS: 'string' });
    const users = [...range(5_100, 1).map((user) => `u${user}`), 'u1'];

    await giveOwnValues(service, users, (_, row) => `org ${row + 1}`);

    expect(await valuesOf(service, ['u1', 'u2', 'u5100'])).toEqual(['org 5101', 'org 2', 'org 5100']);
  });

  it('keeps the format if its 1,001st value comes in a request that is refused', async () => {
    const service = await startWith(1_000);
    const others = Object.fromEntries(range(99).map((index) => [`t${index}`, 'x']));
    await setTraits(service, [1], others);

    expect(await service.post('/v1/traits', { userIds: [1], traits: { org: 'new', t: 'x' } })).toMatchObject(
      refusal(400, '100 traits'),
    );

    expect([await version(), await dictionaryKeys()]).toEqual([2, []]);
  });

  it('needs as many commands at 30,000 values as at 1,101, but for those of its digits', async () => {
    const callsAt = async (count) => {
      await giveOwnValues(await fixture.start(), range(count, 1));
      const service = await fixture.start({ CACHE_MB: '0' });
      const work = async (org) => {
        await setTraits(service, [1], { org });
        expect(await service.listSegment({ trait: 'org', in: [org] })).toEqual([1]);
        expect(await valuesOf(service, [1])).toEqual([org]);
      };
      await work(`first after ${count}`);
      const calls = await callsDuring(fixture.redis, () => work(`second after ${count}`));
      return { scripts: calls.evalsha, reads: calls.hmget, writes: calls.hset, lists: calls.hvals };
    };

    expect(await callsAt(1_101)).toEqual(await callsAt(30_000));
  });
});

describe('a write of a new value, at whichever step', () => {
  async function race({ values, work, other, check }) {
    const tap = await Tap.before(fixture.redis);
    const [slow, fast] = [await fixture.start({ REDIS_URL: tap.url }), await fixture.start()];
    for (let nth = 1, hasRaced = true; hasRaced; nth++) {
      await fast.delete('/v1/traits/org');
      await giveOwnValues(fast, range(values, 1));
      hasRaced = await tap.interleave({ nth, work: () => work(slow), other: () => other(fast) });
      await check(fast);
    }
  }

  it.each([999, 1_022])('shares its number with another replica, after %d values', (values) =>
    race({
      values,
      work: (slow) => giveOwnValues(slow, [1, 2], (user) => ['mine', 'ours'][user - 1]),
      other: (fast) => giveOwnValues(fast, [3, 4], (user) => ['ours', 'theirs'][user - 3]),
      check: async (fast) => {
        expect(await valuesOf(fast, [1, 2, 3, 4, 5])).toEqual(['mine', 'ours', 'ours', 'theirs', 'org 5']);
        expect((await record()).size).toBe(values + 3);
      },
    }),
  );

  it('leaves no key of a trait that is deleted meanwhile, and uses none of the limit', () =>
    race({
      values: 1_001,
      work: (slow) => setTraits(slow, [1], { org: 'new' }),
      other: (fast) => fast.delete('/v1/traits/org'),
      check: async (fast) => {
        const [value] = await valuesOf(fast, [1]);
        expect(await dictionaryKeys()).toEqual([]);
        expect((await record())?.values).toEqual(value && ['new']);
        expect(await fixture.redis.client.keys('*rollcall:trait:*')).toHaveLength(value ? 1 : 0);
      },
    }));

  it('is read in a profile as the old value or the new', () =>
    race({
      values: 1_000,
      work: async (slow) => expect(['org 1', 'new']).toContain((await valuesOf(slow, [1]))[0]),
      other: (fast) => setTraits(fast, [1], { org: 'new' }),
      check: () => undefined,
    }));
});

describe('a dictionary', () => {
  const lost = refusal(409, 'lost a part of trait "org"');

  it.each([
    ['all its keys', async (redis) => redis.del(await dictionaryKeys())],
    ['its pages', async (redis) => redis.del(await keyOf('values'))],
    ['a page', async (redis) => redis.hdel(await keyOf('values'), '1')],
    ['the end of a page', async (redis) => redis.hset(await keyOf('values'), '1', 'org 1101\norg 11')],
  ])('that has lost %s gives an error, and no number again', async (_, lose) => {
    const service = await startWith(1_102);
    await lose(fixture.redis.client);
    bodyOf(await service.post('/v1/rollups/run'));

    expect(await service.get('/v1/users/1102')).toMatchObject(lost);
    expect(await service.post('/v1/traits', { userIds: [1], traits: { org: 'new' } })).toMatchObject(lost);

    await service.delete('/v1/traits/org');
    expect(await dictionaryKeys()).toEqual([]);
  });

  it.each([
    ['its buckets', (redis, key) => redis.del(key)],
    ['a bucket', async (redis, key) => redis.hdel(key, (await redis.hkeys(key)).find(Number))],
  ])('that has lost %s gives an error, not a count of 0', async (_, lose) => {
    const service = await startWith(1_102);
    await lose(fixture.redis.client, await keyOf('value-numbers'));

    const segment = { trait: 'org', in: ['org 1102'] };
    expect(await service.post('/v1/segments/count', { segment })).toMatchObject(lost);
  });

  it("outlives the loss of its trait's record", async () => {
    const service = await startWith(1_102);
    await fixture.redis.client.del('rollcall:catalog:traits');

    bodyOf(await service.post('/v1/rollups/run'));

    await setTraits(service, [1], { org: 'new' });
    expect(await valuesOf(service, [1, 2, 1_001, 1_102])).toEqual(['new', 'org 2', 'org 1001', 'org 1102']);
  });
});
