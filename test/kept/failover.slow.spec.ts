import { TestCluster } from '../support/cluster';
import { eventually } from '../support/eventually';
import { forThisTest, startService } from '../support/faults';
import { caughtUp } from '../support/redis';
import { dayKeyOf, NEWCOMER, Repeater, YESTERDAY } from '../support/repeated.questions';

const KEY = `{0}${dayKeyOf(YESTERDAY)}`;

it('gives no stale answer on a Cluster, through a failover and while a slot moves to a new master', async () => {
  const cluster = await forThisTest(TestCluster.start({ hasReplicas: true }));
  const repeater = await Repeater.withHistory(await startService(cluster.settings));
  const { service, model } = repeater;
  expect(await repeater.compareAndCount()).toMatchObject({ misses: 0 });

  /** A fault may give an error for a while, but the first answer must be right. */
  async function expectCounted(id, setBit) {
    await setBit(id);
    model.record([id], YESTERDAY);
    expect(await eventually(() => service.count({ to: YESTERDAY }))).toBe(
      model.select({ to: YESTERDAY }).size,
    );
  }

  const { master } = await cluster.holdersOf(KEY);
  const replica = cluster.replicas[cluster.masters.indexOf(master)];
  await caughtUp(replica, master);
  await replica.client.cluster('FAILOVER');
  await eventually(async () => expect(await master.info('role')).toBe('slave'));
  await expectCounted(NEWCOMER, (id) => replica.client.setbit(KEY, id, 1));
  await eventually(async () => expect(await repeater.compareAndCount()).toMatchObject({ misses: 0 }));
  await expectCounted(78, (id) => replica.client.setbit(KEY, id, 1));

  // All the slot's keys move to a master that owns no slot yet, and so is not tracked.
  await cluster.grow();
  const [target, slot] = [cluster.masters.at(-1), await replica.client.cluster('KEYSLOT', KEY)];
  await target.client.cluster('SETSLOT', slot, 'IMPORTING', await replica.client.cluster('MYID'));
  await replica.client.cluster('SETSLOT', slot, 'MIGRATING', await target.client.cluster('MYID'));
  const keys = await replica.client.cluster('GETKEYSINSLOT', slot, 1_000);
  await replica.client.migrate('127.0.0.1', target.port, '', 0, 9_000, 'KEYS', ...keys);
  for (const id of [79, 80, 81]) {
    await target.client.pipeline().asking().setbit(KEY, id, 1).exec();
    model.record([id], YESTERDAY);
    const { status, body } = await service.get('/v1/active/count', { to: YESTERDAY });
    expect([503, model.select({ to: YESTERDAY }).size]).toContain(body.count ?? status);
  }

  const targetId = await target.client.cluster('MYID');
  for (const { client } of [target, replica]) await client.cluster('SETSLOT', slot, 'NODE', targetId);
  for (const id of [82, 83]) await expectCounted(id, () => target.client.setbit(KEY, id, 1));
});
