import { bodyOf, refusal } from '../support/api';
import { useCluster } from '../support/cluster';
import { runCommand } from '../support/command';
import { eventually } from '../support/eventually';
import { startService } from '../support/faults';
import { useRedis } from '../support/service';
import { Tap } from '../support/tap';
import { giveOwnValues, range, setTraits, uploadTraits, valuesOf } from '../support/traits';

const fixture = useRedis();
const other = useCluster();

const CATALOG = 'rollcall:catalog:traits';

/** Notes what the catalog's slot holds. The function that it returns brings that back, and breaks the master's connections. */
async function prepareFailover() {
  const { master, slot } = await other.cluster.holdersOf(CATALOG);
  const keysNow = () => master.client.cluster('GETKEYSINSLOT', slot, 100);
  const dumps = [];
  for (const key of await keysNow()) dumps.push([key, 0, await master.client.dumpBuffer(key)]);
  return async () => {
    const undo = master.client.multi().del(await keysNow());
    for (const dump of dumps) undo.restore(...dump);
    await undo.client('KILL', 'TYPE', 'normal').exec();
  };
}

describe("when a cluster's failover loses the latest of many values", () => {
  it.each([
    [0, 1_000],
    [900, 1_000],
    [1_000, 1_000],
    [1_150, 1_150],
  ])('after %d, those up to %d stay, and the others are taken from their users', async (before, kept) => {
    const [service, replica] = [
      await startService(other.cluster.settings),
      await startService(other.cluster.settings),
    ];
    // The values are spread over three shards, and over the whole of each.
    const userOf = (number) => (number * 7_919) % 3_000_000;
    const give = (numbers) => giveOwnValues(service, numbers.map(userOf), (_, row) => `org ${numbers[row]}`);
    if (before > 0) await give(range(before, 1));
    const failOver = await prepareFailover();
    await give(range(2_100 - before, before + 1));

    await failOver();
    await Promise.all([service, replica].map((api) => eventually(() => api.ask('/v1/traits'))));
    await eventually(() => setTraits(replica, [1], { org: 'new' }));
    await eventually(() => setTraits(service, [2], { org: `org ${kept + 1}` }));

    const users = [1, 2, ...[kept, kept + 1, 2_100].map(userOf)];
    expect(await valuesOf(service, users)).toEqual([
      'new',
      `org ${kept + 1}`,
      `org ${kept}`,
      undefined,
      undefined,
    ]);
    const { values } = await service.ask('/v1/traits/org', { limit: 10_000 });
    expect(new Set(values)).toEqual(
      new Set(['new', ...range(kept + 1, 1).map((n) => `org ${n}`)].map((value) => ({ value, count: 1 }))),
    );
    expect(replica.logs).toContainEqual(
      expect.stringMatching(/^warn: .*lost the latest values of trait "org"/),
    );
    const { client } = (await other.cluster.holdersOf(CATALOG)).master;
    expect(JSON.parse(await client.hget(CATALOG, 'org')).size).toBe(2_102);
  });

  it('a write that has got a lost number does not use it', async () => {
    const { cluster } = other;
    const service = await startService(cluster.settings);
    await giveOwnValues(service, range(1_001, 1));
    const masterOf = async (key) => (await cluster.holdersOf(key)).master;
    const [catalog, format] = [await masterOf(CATALOG), await masterOf('rollcall:format')];
    let shard = 1;
    while ([catalog, format].includes(await masterOf(`{${shard}}`))) shard++;
    const [user, failOver] = [shard * 1_000_000, await prepareFailover()];
    await setTraits(service, [user], { org: 'org 1' });

    const { client: paused } = await masterOf(`{${shard}}`);
    await paused.client('PAUSE', 10_000, 'WRITE');
    const reply = service.post('/v1/traits', { userIds: [user], traits: { org: 'lost' } });
    await eventually(async () => expect(await catalog.client.hget(CATALOG, 'org')).toContain('"size":1002'));
    await failOver();
    await eventually(() => expect(service.logs).toContain('info: Connected again'));
    await paused.client('UNPAUSE');

    expect((await reply).status).toBe(503);
    await eventually(() => setTraits(service, [1], { org: 'new' }));
    expect(await valuesOf(service, [1, user])).toEqual(['new', 'org 1']);
  });
});

it('rollcall reshard copies many values to a cluster, skipped numbers included, and compares them', async () => {
  const { client } = fixture.redis;
  const source = await fixture.start();
  await giveOwnValues(source, range(1_300, 1));
  await client.del(CATALOG, ...(await client.keys('rollcall:value*')));
  bodyOf(await source.post('/v1/rollups/run'));
  await giveOwnValues(source, range(12_000, 1_995_000));
  const reshard = () =>
    runCommand(['reshard', '--to-cluster', other.cluster.settings.REDIS_CLUSTER, '--to-prefix', 'v2:'], {
      REDIS_URL: fixture.redis.url,
    });

  expect(await reshard()).toMatchObject({ code: 0 });

  expect(await reshard()).toMatchObject({ code: 0 });
  const copy = await startService({ ...other.cluster.settings, KEY_PREFIX: 'v2:' });
  expect(await valuesOf(copy, [1_000, 1_001, 1_995_000, 2_006_999])).toEqual([
    'org 1000',
    undefined,
    'org 1995000',
    'org 2006999',
  ]);
  expect(await copy.listSegment({ trait: 'org', in: ['org 2006999'] })).toEqual([2_006_999]);
  const { master } = await other.cluster.holdersOf('v2:rollcall:format');
  expect(JSON.parse(await master.client.get('v2:rollcall:format')).version).toBe(3);

  const [pages] = await client.keys('rollcall:values:*');
  await client.hset(pages, 5, (await client.hget(pages, 5)).replace('org', 'gro'));
  expect(await reshard()).toMatchObject({ code: 1, stderr: expect.stringContaining('holds other data') });
});

it('a trait holds 1,000,000 values, and all traits together 2,000,000', async () => {
  const tap = await Tap.before(fixture.redis);
  const [service, slow] = [await fixture.start(), await fixture.start({ REDIS_URL: tap.url })];
  const set = (api, traits) => api.post('/v1/traits', { userIds: [0], traits });
  /** The other replica takes the last place after this one has seen that it is free. */
  const raceForLast = (late, first) =>
    tap.strike({
      before: /^evalsha.* rollcall:values:/s,
      work: () => set(slow, late),
      fault: () => setTraits(service, [0], first),
    });

  await giveOwnValues(service, range(999_999, 1));
  const own = refusal(400, '"org"', 'limit of 1,000,000 values');
  expect(await raceForLast({ org: 'late' }, { org: 'last' })).toMatchObject(own);
  expect(await set(service, { plan: 'pro', org: 'more' })).toMatchObject(own);
  expect(await service.ask('/v1/traits')).toEqual({ traits: [{ name: 'org' }] });
  expect(await valuesOf(service, [0, 999_999])).toEqual(['last', 'org 999999']);

  const rows = range(999_998, 1).map((id) => `${id},${id}\n`);
  bodyOf(await uploadTraits(service, `user_id,team\n${rows.join('')}`, { columns: 'team' }));
  await setTraits(service, [0], { plan: 'pro' });
  const all = refusal(400, 'limit of 2,000,000 values in all traits');
  expect(await raceForLast({ team: 'late' }, { team: 'last' })).toMatchObject(all);
  expect(await set(service, { plan: 'free' })).toMatchObject(all);
  expect(await set(service, { city: 'Oslo' })).toMatchObject(all);

  await setTraits(slow, [0], { org: 'org 777777', team: 777_777, plan: 'pro' });
  expect(await service.listSegment({ trait: 'org', in: ['org 777777'] })).toEqual([0, 777_777]);
  await service.delete('/v1/traits/org');
  await setTraits(service, [0], { team: 'more', city: 'Oslo' });
}, 600_000);
