import { randomUUID } from 'node:crypto';
import { refusal } from '../support/api';
import { useRedis } from '../support/service';

const fixture = useRedis();

describe.each(['flat', 'sharded'])('string ids, %s', (LAYOUT) => {
  const start = () => fixture.start({ USER_IDS: 'string', LAYOUT });

  it('are kept exactly, in a body and in a path', async () => {
    const service = await start();
    const ids = [
      '10200000000000001',
      '007',
      '7',
      'Ann',
      'ann',
      ' ann',
      'a/b?c#d%e',
      '{x}*\r\n\0',
      '__proto__',
      'é'.repeat(128),
    ];
    await service.record(ids);

    expect(await service.list({ limit: 3 })).toEqual(ids);
    for (const userId of ids) {
      expect(await service.ask(`/v1/users/${encodeURIComponent(userId)}`)).toMatchObject({
        userId,
        days: ['2020-05-20'],
      });
    }
  });

  it('take the number 42 as "42"', async () => {
    const service = await start();
    await service.record([42, '42']);

    expect(await service.list()).toEqual(['42']);
  });

  it.each(['', '.', '..', '\ud800', 1.5, null])('refuse %j', async (userId) => {
    const service = await start();

    expect(await service.post('/v1/logins', { userId })).toMatchObject(refusal(400, 'userId'));
  });

  it('make one user of a new id that two replicas see at once', async () => {
    const replicas = [await start(), await start()];
    const ids = Array.from({ length: 100 }, () => randomUUID());

    for (const userId of ids)
      await Promise.all(replicas.map((replica) => replica.post('/v1/logins', { userId })));

    expect(await replicas[0].count()).toBe(100);
    expect(await replicas[1].list()).toEqual(ids);
  });

  it('store nothing for an unknown id that is asked about or removed', async () => {
    const service = await start();
    await service.record(['known']);
    const before = await fixture.redis.snapshot();

    expect(await service.ask('/v1/users/stranger/days/today')).toEqual({ active: false });
    expect(await service.ask('/v1/users/stranger')).toMatchObject({ userId: 'stranger', days: [] });
    expect((await service.delete('/v1/users/stranger/days/today')).status).toBe(204);

    expect(await fixture.redis.snapshot()).toEqual(before);
  });

  it('leave the dictionary when erased, and come back as new users', async () => {
    const { client } = fixture.redis;
    const service = await start();
    const dictionary = async () => {
      const hashes = [
        ...(await client.keys('*rollcall:offsets:*')),
        ...(await client.keys('*rollcall:ids:*')),
      ];
      return JSON.stringify(await Promise.all(hashes.map((key) => client.hgetall(key))));
    };
    await service.record(['gone@example.com', 'stays@example.com'], 'yesterday');

    await service.post('/v1/users/erase', { userIds: ['gone@example.com'] });

    expect(await dictionary()).toContain('stays@');
    expect(await dictionary()).not.toContain('gone@');
    await service.record(['gone@example.com']);
    expect(await service.list({ match: 'first' })).toEqual(['gone@example.com']);
  });
});
