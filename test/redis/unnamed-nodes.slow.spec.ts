import { TestCluster } from '../support/cluster';
import { eventually } from '../support/eventually';
import { forThisTest, startService } from '../support/faults';
import { freePort, TestRedis } from '../support/redis';
import { cacheUseDuring, dayKeyOf, YESTERDAY } from '../support/repeated.questions';

const KEY = `{0}${dayKeyOf(YESTERDAY)}`;
const IDS = [1, 1_000_001, 2_000_001, 3_000_001];

describe('a Cluster whose nodes announce no host', () => {
  it('works with one node, which has met no other and so does not know its address', async () => {
    const node = await forThisTest(
      TestRedis.start({ 'cluster-enabled': 'yes', 'cluster-port': await freePort() }),
    );
    await node.client.cluster('ADDSLOTSRANGE', 0, 16_383);
    await eventually(async () => expect(await node.client.cluster('INFO')).toContain('cluster_state:ok'));

    const service = await startService({ REDIS_CLUSTER: node.url });
    await service.record(IDS, YESTERDAY);
    await service.tick();
    const ask = () => service.count({ to: YESTERDAY });

    expect(await ask()).toBe(4);
    expect(await cacheUseDuring(service, ask)).toEqual({ hits: 4, misses: 0 });
    await node.client.setbit(KEY, 2, 1);
    expect(await ask()).toBe(5);
  });

  it('works with unknown-endpoint, and follows a redirection that names only a port', async () => {
    const cluster = await forThisTest(
      TestCluster.start({ options: { 'cluster-preferred-endpoint-type': 'unknown-endpoint' } }),
    );
    // By name, since ioredis takes a missing host for 127.0.0.1.
    const service = await startService({ REDIS_CLUSTER: `localhost:${cluster.masters[0].port}` });
    await service.record(IDS, YESTERDAY);
    expect(await service.count({ to: YESTERDAY })).toBe(4);

    await cluster.migrate(KEY, () => undefined);
    // Without a new list of the slots, only the redirection can lead to the new master.
    for (const { client } of cluster.masters) await client.acl('SETUSER', 'default', '-cluster|slots');
    await service.record([2], YESTERDAY);

    expect(await service.count({ to: YESTERDAY })).toBe(5);
  });
});
