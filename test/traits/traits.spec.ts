import { refusal } from '../support/api';
import { useRedis } from '../support/service';
import { holdersOf, range, setTraits } from '../support/traits';

const fixture = useRedis();

const STORES = [
  ['flat', 'integer'],
  ['sharded', 'integer'],
  ['flat', 'string'],
  ['sharded', 'string'],
];

describe.each(STORES)('traits, %s with %s ids', (LAYOUT, USER_IDS) => {
  const ids = (...numbers) => numbers.map((number) => (USER_IDS === 'string' ? `u${number}` : number));
  const start = () => fixture.start({ LAYOUT, USER_IDS });

  it('give a user one value at a time', async () => {
    const service = await start();

    expect(await setTraits(service, ids(1, 2, 3, 2_000_004), { plan: 'pro', seats: 5 })).toEqual({
      received: 4,
    });
    await setTraits(service, ids(1), { plan: 'free', beta: true });
    await setTraits(service, ids(2, 9_000_009), { plan: null, unknown: null });

    expect(await service.ask('/v1/traits')).toEqual({
      traits: [{ name: 'beta' }, { name: 'plan' }, { name: 'seats' }],
    });
    expect(await service.ask('/v1/traits/plan')).toEqual({
      name: 'plan',
      nextCursor: null,
      values: [
        { value: 'pro', count: 2 },
        { value: 'free', count: 1 },
      ],
    });
    expect(await holdersOf(service, 'plan')).toEqual({ pro: ids(3, 2_000_004), free: ids(1) });
    expect((await service.ask(`/v1/users/${ids(1)}`)).traits).toEqual({
      beta: 'true',
      plan: 'free',
      seats: '5',
    });
  });

  it('make a user count in not, and never as active', async () => {
    const service = await start();
    await service.record(ids(1));
    await setTraits(service, ids(1, 3_000_002), { plan: 'pro' });

    expect(await service.listSegment({ not: { from: 'today' } })).toEqual(ids(3_000_002));
    expect(await service.count({ event: '*', match: 'ever' })).toBe(1);
  });

  it('are erased with their user', async () => {
    const service = await start();
    await setTraits(service, ids(1), { plan: 'a' });
    await setTraits(service, ids(1), { plan: 'b' });
    await setTraits(service, ids(1, 2, 3_000_002), { plan: 'c', beta: 'yes' });

    expect((await service.post('/v1/users/erase', { userIds: ids(1, 3_000_002) })).status).toBe(204);

    expect(await service.listSegment({ not: { from: 'today' } })).toEqual(ids(2));
    const digits = await fixture.redis.client.keys('*rollcall:trait:*');
    const bits = await Promise.all(digits.map((key) => fixture.redis.client.bitcount(key)));
    expect(bits.filter(Boolean)).toEqual([1, 1, 1]);

    await setTraits(service, ids(1), { plan: 'a' });
    expect((await service.ask(`/v1/users/${ids(1)}`)).traits).toEqual({ plan: 'a' });
  });

  it('start from nothing after they were deleted', async () => {
    const service = await start();
    await setTraits(service, ids(1, 2_000_002), { plan: 'pro' });

    expect((await service.delete('/v1/traits/plan')).status).toBe(204);
    expect(await fixture.redis.client.keys('*trait*')).toEqual([]);

    await setTraits(service, ids(3), { plan: 'free' });
    await service.post('/v1/rollups/run');
    expect(await holdersOf(service, 'plan')).toEqual({ free: ids(3) });
  });
});

describe('a trait', () => {
  it('overwrites many users at once, and leaves their neighbours alone', async () => {
    const service = await fixture.start();
    const everyone = range(3_000, 199_000);
    const thirds = [0, 1, 2].map((rest) => everyone.filter((id) => id % 3 === rest));

    await setTraits(service, everyone, { plan: 'a' });
    await setTraits(service, thirds[1], { plan: 'b' });
    await setTraits(service, thirds[2], { plan: null });

    expect(await holdersOf(service, 'plan')).toEqual({ a: thirds[0], b: thirds[1] });
  });

  it('keeps its users while its digits grow long', async () => {
    const service = await fixture.start();
    for (const [id, plan] of ['a', 'b', 'c', 'd'].entries()) await setTraits(service, [id], { plan });
    await setTraits(service, [40_000_000], { plan: 'c' });

    expect(await holdersOf(service, 'plan')).toEqual({ a: [0], b: [1], c: [2, 40_000_000], d: [3] });
    const [{ name, bytes }] = (await service.ask('/v1/storage')).traits;
    expect([name, Math.floor(bytes / 1e6)]).toEqual(['plan', 15]);
  });

  it('keeps names and values as they were written', async () => {
    const service = await fixture.start();
    const traits = JSON.parse('{"__proto__": "a/b \\"c\\"", "国 {x}": "=1+1", "n": 1.5}');

    await setTraits(service, [1], traits);

    expect(Object.entries((await service.ask('/v1/users/1')).traits)).toEqual([
      ['__proto__', 'a/b "c"'],
      ['n', '1.5'],
      ['国 {x}', '=1+1'],
    ]);
    expect(await holdersOf(service, '国 {x}')).toEqual({ '=1+1': [1] });
  });

  it('that does not exist has no values, and a warning', async () => {
    const service = await fixture.start();
    await setTraits(service, [1], { plan: 'pro' });

    expect(await service.ask('/v1/traits/plna')).toEqual({
      name: 'plna',
      nextCursor: null,
      values: [],
      warnings: [expect.stringMatching(/"plna".*"plan"/)],
    });
  });

  it('refuses a bad request whole', async () => {
    const service = await fixture.start();
    const set = (userIds, traits) => service.post('/v1/traits', { userIds, traits });

    expect(await set([1], { a: 'x', plan: ['pro'] })).toMatchObject(refusal(400, 'traits.plan', 'a list'));
    expect(await set([1], { a: 'x', plan: '' })).toMatchObject(refusal(400, 'traits.plan'));
    expect(await set([1], { a: 'x', '*': 'x' })).toMatchObject(refusal(400, 'name', '*'));
    expect(await set([1], { a: 'x', org: 2 ** 53 })).toMatchObject(refusal(400, 'traits.org', 'as a string'));
    expect(await set([1], ['plan'])).toMatchObject(refusal(400, 'traits', 'object'));
    expect(await set([1, 'u2'], { a: 'x' })).toMatchObject(refusal(400, 'userIds[1]'));
    expect(await service.ask('/v1/traits')).toEqual({ traits: [] });
  });

  it('is refused past the limit of 100, and nothing of its request is stored', async () => {
    const service = await fixture.start();
    await setTraits(service, [1], Object.fromEntries(range(100).map((index) => [`t${index}`, 'x'])));

    expect(await service.post('/v1/traits', { userIds: [2], traits: { t0: 'y', more: 'x' } })).toMatchObject(
      refusal(400, 'more', '100 traits'),
    );
    expect(await holdersOf(service, 't0')).toEqual({ x: [1] });
    expect(Object.keys((await service.ask('/v1/users/1')).traits)).toHaveLength(100);
  });

  it('is read and erased while Redis is full', async () => {
    const service = await fixture.start();
    await setTraits(service, [1, 2], { plan: 'a' });
    await setTraits(service, [3], { plan: 'b' });
    await fixture.redis.client.config('SET', 'maxmemory', 1);
    try {
      expect((await service.post('/v1/traits', { userIds: [4], traits: { plan: 'a' } })).status).toBe(503);
      expect((await service.post('/v1/users/erase', { userIds: [1] })).status).toBe(204);
      const exported = await service.post('/v1/segments/export', { segment: { trait: 'plan', in: ['a'] } });
      expect(exported.body.trim().split(/\r?\n/).slice(1)).toEqual(['2']);
    } finally {
      await fixture.redis.client.config('SET', 'maxmemory', 0);
    }
  });

  it('gives an error, not other values, when one of its keys is lost', async () => {
    const service = await fixture.start();
    for (const [id, plan] of ['a', 'b', 'c'].entries()) await setTraits(service, [id], { plan });
    await fixture.redis.client.del(await fixture.redis.client.keys('rollcall:trait:*:0'));

    expect((await service.get('/v1/traits/plan')).status).toBe(503);
    expect(await service.post('/v1/traits', { userIds: [5], traits: { plan: 'a' } })).toMatchObject(
      refusal(409, 'plan', 'set it again'),
    );
    await service.delete('/v1/traits/plan');
    await setTraits(service, [5], { plan: 'a' });
    expect(await holdersOf(service, 'plan')).toEqual({ a: [5] });
  });
});
