import { connect } from 'node:net';
import { useListener } from '../support/listener';
import { TestRedis } from '../support/redis';
import { useRedis } from '../support/service';

const fixture = useRedis({ appendonly: 'yes' });
const listen = useListener();

const warningsOf = ({ logs }) => logs.filter((line) => line.startsWith('warn'));

describe('the check of the server', () => {
  const warningsWith = async (name, value, usual) => {
    await fixture.redis.client.config('SET', name, value);
    return warningsOf(await fixture.start().finally(() => fixture.redis.client.config('SET', name, usual)));
  };

  it('has no warning for a durable Redis with noeviction', async () => {
    expect(await warningsWith('maxmemory-policy', 'noeviction', 'noeviction')).toEqual([]);
  });

  it.each(['allkeys-lru', 'allkeys-random', 'volatile-lru'])('warns that %s evicts days', async (policy) => {
    expect(await warningsWith('maxmemory-policy', policy, 'noeviction')).toEqual([
      expect.stringMatching(`${policy}: Redis may EVICT days`),
    ]);
  });

  it('warns of a Redis without persistence', async () => {
    expect(await warningsWith('appendonly', 'no', 'yes')).toEqual([
      expect.stringContaining('Set appendonly yes'),
    ]);
  });

  it('warns just the same where CONFIG is disabled, as on a managed Redis', async () => {
    const managed = await TestRedis.start({
      'rename-command': ['CONFIG', ''],
      'maxmemory-policy': 'allkeys-lfu',
    });
    try {
      await expect(managed.client.config('GET', 'appendonly')).rejects.toThrow('unknown command');
      expect(warningsOf(await fixture.start({ REDIS_URL: managed.url }))).toEqual([
        expect.stringContaining('allkeys-lfu: Redis may EVICT days'),
        expect.stringContaining('Set appendonly yes'),
      ]);
    } finally {
      await fixture.stopServices();
      await managed.stop();
    }
  });

  it('refuses Redis 6, and writes nothing', async () => {
    // Only the first digit changes, so that the reply keeps its length.
    const aged = (reply) => reply.replace(/redis_version:\d/, 'redis_version:6');
    const port = await listen((client) => {
      const server = connect(fixture.redis.port, '127.0.0.1').setEncoding('latin1');
      client.on('error', () => server.destroy()).pipe(server);
      server.on('data', (reply) => client.write(aged(reply), 'latin1')).on('close', () => client.destroy());
    });
    await expect(fixture.start({ REDIS_URL: `redis://127.0.0.1:${port}` })).rejects.toThrow(
      'Rollcall needs Redis 7.0 or later, or Valkey; this is 6.',
    );
    expect(await fixture.redis.client.dbsize()).toBe(0);
  });

  it('refuses a replica', async () => {
    await fixture.redis.client.replicaof('127.0.0.1', await listen((socket) => socket.destroy()));
    const start = fixture.start().finally(() => fixture.redis.client.replicaof('NO', 'ONE'));
    await expect(start).rejects.toThrow('This Redis is a replica');
  });

  it('names the permission that it lacks', async () => {
    // ioredis remarks on it too.
    jest.spyOn(console, 'warn').mockImplementationOnce(() => undefined);
    await fixture.redis.client.acl('SETUSER', 'blind', 'on', '>secret', '~*', '+@all', '-info');
    const start = fixture.start({ REDIS_USERNAME: 'blind', REDIS_PASSWORD: 'secret' });
    await expect(start).rejects.toThrow('add +info to its ACL');
  });
});
