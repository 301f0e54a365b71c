import { bodyOf } from '../support/api';
import { callsDuring } from '../support/redis-calls';
import { useRedis } from '../support/service';
import { scriptNaming, Tap } from '../support/tap';

const fixture = useRedis();

const SWEEP = scriptNaming('rollcall:erasing', 'user:view:');
const isFenced = async () => (await fixture.redis.client.exists('rollcall:erasing')) === 1;

async function startWithUsers(settings?) {
  const service = await fixture.start(settings);
  await service.record([1, 2, 3], 'yesterday');
  await service.tick();
  return service;
}

it('leaves an erasure to its owner, at a check, a run and a start of another replica', async () => {
  const tap = await Tap.before(fixture.redis);
  const [owner, other] = [await startWithUsers({ REDIS_URL: tap.url }), await fixture.start()];

  const reply = await tap.strike({
    before: SWEEP,
    work: () => owner.post('/v1/users/erase', { userIds: [1] }),
    fault: async () => {
      await Promise.all([other.tick(), other.post('/v1/rollups/run').then(bodyOf), fixture.start()]);
      expect([await isFenced(), await other.count({ to: 'yesterday' })]).toEqual([true, 3]);
    },
  });

  expect([reply.status, await other.list({ to: 'yesterday' })]).toEqual([204, [2, 3]]);
  expect(await fixture.redis.client.keys('rollcall:eraser:*')).toEqual([]);
});

it('has one replica finish the erasures whose owners are gone, in one pass', async () => {
  const { client } = fixture.redis;
  const tap = await Tap.before(fixture.redis);
  const [first, second] = [await startWithUsers({ REDIS_URL: tap.url }), await fixture.start()];
  await second.tick();
  await client.hset('rollcall:erasing', 1, 'killed', 2, 'also killed', 3, 'at work');
  await client.set('rollcall:eraser:at work', 'its owner', 'PX', 15_000);

  const calls = await callsDuring(fixture.redis, () =>
    tap.strike({ before: SWEEP, work: () => first.tick(), fault: () => second.tick() }),
  );

  expect([await second.list({ to: 'yesterday' }), await client.hkeys('rollcall:erasing')]).toEqual([
    [3],
    ['3'],
  ]);
  // One for the days, and one for the other kinds.
  expect(calls.scan).toBe(2);
});
