import { useCluster } from '../support/cluster';
import { runCommand } from '../support/command';
import { eventually } from '../support/eventually';
import { startService } from '../support/faults';
import { useRedis } from '../support/service';
import { holdersOf, save, setTraits } from '../support/traits';

const fixture = useRedis({ appendonly: 'yes', appendfsync: 'always' });
const other = useCluster();

const PAYING = { segment: { trait: 'plan', in: ['pro', 'team'] }, description: 'Pays', rollup: true };

async function fill(service, [first, second, third, fourth]) {
  await setTraits(service, [first, third], { plan: 'free' });
  await setTraits(service, [second], { plan: 'pro', beta: 'yes' });
  await setTraits(service, [fourth], { plan: 'team' });
  await save(service, 'paying', PAYING);
  await save(service, 'others', { segment: { not: { saved: 'paying' } } });
  for (const name of ['Plans', '登录']) await service.post('/v1/pins', { name, query: 'by=plan' });
}

async function contentsOf(service) {
  await service.tick();
  const { segments } = await service.ask('/v1/saved-segments');
  const others = await service.listSegment({ saved: 'others' });
  const { pins } = await service.ask('/v1/pins');
  return {
    pins,
    plan: await holdersOf(service, 'plan'),
    beta: await holdersOf(service, 'beta'),
    segments,
    others,
  };
}

describe('traits, saved segments and pins', () => {
  it.each([
    ['integer', [1, 999_999, 1_000_000, 5_600_004]],
    ['string', ['a', 'b', 'c', 'd']],
  ])('are copied to a cluster by rollcall reshard, with %s ids', async (USER_IDS, ids) => {
    const source = await fixture.start({ USER_IDS });
    await fill(source, ids);
    const contents = await contentsOf(source);

    const result = await runCommand(['reshard', '--to-cluster', other.cluster.settings.REDIS_CLUSTER], {
      REDIS_URL: fixture.redis.url,
      USER_IDS,
    });

    expect(result).toMatchObject({ code: 0 });
    const copy = await startService({ ...other.cluster.settings, USER_IDS });
    expect(await contentsOf(copy)).toEqual(contents);
    expect(contents).toMatchObject({ others: [ids[0], ids[2]], segments: [{}, { rollup: { count: 2 } }] });
    expect(contents.pins).toMatchObject([{ id: '1' }, { id: '2', name: '登录' }]);
    expect((await copy.post('/v1/pins', { name: 'Next', query: '' })).body).toMatchObject({ id: '3' });
    await setTraits(copy, [ids[0]], { plan: 'new' });
    expect(await holdersOf(copy, 'plan')).toEqual({
      new: [ids[0]],
      pro: [ids[1]],
      free: [ids[2]],
      team: [ids[3]],
    });
  });

  it("come back whole from Redis's files", async () => {
    const service = await fixture.start();
    await fill(service, [1, 2, 3, 5_600_004]);
    await setTraits(service, [...Array(500).keys()].slice(100), { plan: 'pro' });
    const contents = await contentsOf(service);
    await fixture.stopServices();

    await fixture.redis.restart();

    expect(await contentsOf(await fixture.start())).toEqual(contents);
  });
});

describe("when a cluster's failover loses the numbers of values that users already have", () => {
  it.each([
    ['the latest', (redis, key, earlier) => redis.hset(key, earlier)],
    ['all', (redis, key) => redis.del(key)],
  ])('%s are not given to other values', async (_, undo) => {
    const service = await startService(other.cluster.settings);
    const key = 'rollcall:catalog:traits';
    const { client } = (await other.cluster.holdersOf(key)).master;
    await setTraits(service, [1], { plan: 'free' });
    const earlier = await client.hgetall(key);
    await setTraits(service, [2_000_002], { plan: 'pro' });

    await undo(client.multi(), key, earlier).client('KILL', 'TYPE', 'normal').exec();
    await eventually(() => service.count());
    await eventually(() => setTraits(service, [3_000_003], { plan: 'team' }));

    expect(await holdersOf(service, 'plan')).toEqual({ free: [1], pro: [2_000_002], team: [3_000_003] });
  });
});
