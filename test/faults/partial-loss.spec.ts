import { useCluster } from '../support/cluster';
import { eventually } from '../support/eventually';
import { startService } from '../support/faults';

const fixture = useCluster();

const users = (from, to) => Array.from({ length: to - from }, (_, n) => `user-${from + n}`);

/** Does to one master what a failover does: takes back its latest writes, and breaks its connections. */
async function lose(key, undo) {
  const { client } = (await fixture.cluster.holdersOf(key)).master;
  await undo(client.multi(), key).client('KILL', 'TYPE', 'normal').exec();
}

describe('when one master of a cluster loses writes that the others keep', () => {
  it('a shard that is no longer registered still counts', async () => {
    const service = await startService(fixture.cluster.settings);
    await service.record([1, 1_000_001, 2_000_001]);
    expect(await service.count()).toBe(3);

    await lose('rollcall:catalog:shards', (redis, key) => redis.srem(key, 1, 2));

    expect(await eventually(() => service.count())).toBe(3);
  });

  it('new users do not get offsets that were given out before', async () => {
    const service = await startService({ ...fixture.cluster.settings, USER_IDS: 'string' });
    await service.record(users(0, 15_000));

    await lose('rollcall:next-offset', (redis, key) => redis.set(key, 10));
    await eventually(() => service.count());

    expect(await service.post('/v1/logins', { userId: 'user-15000' })).toMatchObject({ status: 200 });
    expect(await service.list({ limit: 10_000 })).toEqual(users(0, 15_001));
  });
});
