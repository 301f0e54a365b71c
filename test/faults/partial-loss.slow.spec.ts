import { crc32 } from 'node:zlib';
import { bodyOf } from '../support/api';
import { useCluster } from '../support/cluster';
import { eventually } from '../support/eventually';
import { startService } from '../support/faults';

const fixture = useCluster();

const users = (from, to) => Array.from({ length: to - from }, (_, n) => `user-${from + n}`);

/** Where docs/keys.md says that an id's offset is kept. */
function entryOf(id) {
  const bucket = crc32(id) % 2 ** 18;
  const group = bucket % 64;
  return { group, key: `{ids${group}}rollcall:offsets:${bucket}`, field: id };
}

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

  it('a user whose id was lost keeps their offset, and can be erased', async () => {
    const service = await startService({ ...fixture.cluster.settings, USER_IDS: 'string' });
    await service.record(users(0, 25_000), 'yesterday');
    const entries = users(3_000, 25_000).map(entryOf);
    const lost = entries.filter(({ group }) => group === 7);
    const { master } = await fixture.cluster.holdersOf('{ids7}');
    expect(await master.client.hexists(lost[0].key, lost[0].field)).toBe(1);

    await lose('{ids7}', (redis) => lost.reduce((all, { key, field }) => all.hdel(key, field), redis));
    await eventually(() => service.count());

    bodyOf(await service.post('/v1/users/erase', { userIds: [lost[0].field] }));
    await service.record(lost.slice(1).map(({ field }) => field));
    expect(await service.count({ match: 'ever' })).toBe(24_999);
    expect(await service.count()).toBe(lost.length - 1);
  });

  it('a service that starts afterwards finds the last offset in a later shard', async () => {
    const settings = { ...fixture.cluster.settings, USER_IDS: 'string' };
    await lose('rollcall:next-offset', (redis, key) => redis.set(key, 999_990));
    await (await startService(settings)).record(users(0, 150));
    await lose('rollcall:next-offset', (redis, key) => redis.set(key, 10));

    const service = await startService(settings);
    await service.record(['user-150']);

    expect(await service.list()).toEqual(users(0, 151));
  });
});
