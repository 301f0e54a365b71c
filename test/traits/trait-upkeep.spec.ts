import { bodyOf } from '../support/api';
import { useRedis } from '../support/service';
import { Tap } from '../support/tap';
import { holdersOf, save, setTraits } from '../support/traits';

const fixture = useRedis();

const FAR = 123_456_789;
const erase = async (service, userIds) =>
  expect((await service.post('/v1/users/erase', { userIds })).status).toBe(204);
const digits = () => fixture.redis.client.keys('*rollcall:trait:*');
const lengths = async () => Promise.all((await digits()).map((key) => fixture.redis.client.strlen(key)));

describe.each([
  ['flat', '', [1, 1]],
  ['sharded', '{0}', [125_000, 125_000]],
])('a %s trait', (LAYOUT, tag, shortLengths) => {
  async function startWithPlans() {
    const service = await fixture.start({ LAYOUT });
    await setTraits(service, [1, 2], { plan: 'free' });
    await setTraits(service, [3], { plan: 'pro' });
    return service;
  }
  const loseRecords = async () => expect(await fixture.redis.client.del(`${tag}rollcall:traits`)).toBe(1);

  it.each([
    ['erased', (service) => erase(service, [FAR])],
    ['cleared', (service) => setTraits(service, [FAR], { plan: null })],
  ])('gives back the memory of a mistyped id that is %s, and grows again', async (_, remove) => {
    const service = await startWithPlans();
    await setTraits(service, [FAR], { plan: 'pro' });
    expect(await holdersOf(service, 'plan')).toEqual({ free: [1, 2], pro: [3, FAR] });

    await remove(service);

    expect(await lengths()).toEqual(shortLengths);
    await setTraits(service, [900], { plan: 'pro' });
    expect(await holdersOf(service, 'plan')).toEqual({ free: [1, 2], pro: [3, 900] });
  });

  it('keeps a value that is written while its digits shrink', async () => {
    const tap = await Tap.before(fixture.redis);
    const [other, slow] = [await startWithPlans(), await fixture.start({ LAYOUT, REDIS_URL: tap.url })];
    const [erased, kept] = [2_000_001, 2_000_000];

    for (let nth = 1, hasRaced = true; hasRaced; nth++) {
      await setTraits(other, [erased], { plan: 'free' });
      await setTraits(other, [kept], { plan: null });
      hasRaced = await tap.interleave({
        nth,
        work: () => setTraits(slow, [kept], { plan: 'pro' }),
        other: () => erase(other, [erased]),
      });

      expect(await holdersOf(other, 'plan')).toEqual({ free: [1, 2], pro: [3, kept] });
    }
  });

  describe('whose shard has lost its record', () => {
    it.each([
      ['a run', async (service) => bodyOf(await service.post('/v1/rollups/run'))],
      ['the next write', (service) => setTraits(service, [3], { plan: 'pro' })],
    ])('has all its users after %s', async (_, mend) => {
      const service = await startWithPlans();
      await loseRecords();

      await mend(service);

      expect(await holdersOf(service, 'plan')).toEqual({ free: [1, 2], pro: [3] });
    });

    it('is still erased, and deleted whole', async () => {
      const service = await startWithPlans();
      await loseRecords();
      await erase(service, [1]);
      expect(await holdersOf(service, 'plan')).toEqual({ free: [2], pro: [3] });

      await loseRecords();
      await service.delete('/v1/traits/plan');
      expect(await digits()).toEqual([]);
    });
  });

  it('is erased from a snapshot that its shard no longer lists', async () => {
    const { client } = fixture.redis;
    const service = await startWithPlans();
    bodyOf(await save(service, 'free', { segment: { trait: 'plan', in: ['free'] }, rollup: true }));
    expect(await client.del(`${tag}rollcall:snapshots`)).toBe(1);

    await erase(service, [1]);

    expect(await client.bitcount(`${tag}rollcall:rollup:free`)).toBe(1);
  });
});
