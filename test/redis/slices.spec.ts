import { Redis } from 'ioredis';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { SliceChannel } from '../../src/redis/slices';
import { refusal } from '../support/api';
import { eventually } from '../support/eventually';
import { forThisTest, startService } from '../support/faults';
import { History } from '../support/history';
import { TestRedis } from '../support/redis';
import { expectSlicesOnASecondSocket, sendersDuring } from '../support/redis-calls';
import { Tap } from '../support/tap';

let redis;

beforeEach(async () => {
  redis = await forThisTest(TestRedis.start());
});

describe('a long report', () => {
  async function reportOn(variables) {
    const service = await startService(variables);
    const { ask, right } = (await History.record(service)).questions.stickiness;
    const work = () => ask(service);
    const expectRight = async () => expect(await work()).toMatchObject({ status: 200, body: right });
    return { service, work, right, expectRight };
  }

  it('fetches on a second socket, as the same user of the same database', async () => {
    await redis.client.acl('SETUSER', 'rollcall', 'on', '>pässword', '~*', '+@all');
    const { expectRight } = await reportOn({
      REDIS_URL: `${redis.url}/3`,
      REDIS_USERNAME: 'rollcall',
      REDIS_PASSWORD: 'pässword',
    });
    await redis.client.acl('SETUSER', 'default', '-getrange');

    await expectSlicesOnASecondSocket(redis, expectRight);
  });

  it('shares that socket with other reports, and closes it when they have ended', async () => {
    const { expectRight } = await reportOn({ REDIS_URL: redis.url });

    const { slices } = await sendersDuring(redis, () => Promise.all([1, 2, 3, 4].map(expectRight)));

    expect(slices).toHaveLength(1);
    await eventually(async () =>
      expect(await redis.client.client('LIST')).not.toContain(`addr=${slices[0]} `),
    );
  });

  it('uses the first socket when Redis admits no other', async () => {
    const { expectRight } = await reportOn({ REDIS_URL: redis.url });
    await redis.client.config('SET', 'maxclients', 2);

    await expectRight();

    expect(Number(await redis.info('rejected_connections'))).toBeGreaterThan(0);
  });

  it('survives the loss of the second socket midway', async () => {
    const tap = await Tap.before(redis);
    const { work, right } = await reportOn({ REDIS_URL: tap.url });
    const fault = async () => {
      const [, id] = /^id=(\d+) .*cmd=getrange/m.exec(await redis.client.client('LIST'));
      await redis.client.client('KILL', 'ID', id);
    };

    const reply = await tap.strike({ before: /getrange/, nth: 2, work, fault });

    expect(reply).toMatchObject({ status: 200, body: right });
  });

  it('gets 503 when the second socket falls silent, and logins go on', async () => {
    const tap = await Tap.before(redis);
    const { service, work, expectRight } = await reportOn({ REDIS_URL: tap.url });
    const held = tap.hold(/getrange/);

    const reply = work();
    const release = await held;
    await service.record([1]);

    expect(await reply).toMatchObject(refusal(503, 'Redis is unavailable'));
    release();
    await expectRight();
  });

  it('gets its 503 after one timeout when Redis freezes, without waiting to delete its scratch', async () => {
    const tap = await Tap.before(redis);
    const service = await startService({ REDIS_URL: tap.url });
    const { ask } = (await History.record(service)).questions.retention;
    const fault = () => redis.process.kill('SIGSTOP');

    const reply = await tap.strike({ before: /getrange/, work: () => ask(service), fault });

    expect(reply).toMatchObject(refusal(503, 'Redis is unavailable'));
    // The first socket's timeout starts only with that deletion.
    expect(service.logs.join()).not.toContain('Lost the connection');
  });
});

it('fails its reads when the first socket is lost, since a retry would wait for the same server', async () => {
  const client = new Redis(redis.port);
  await once(client, 'ready');
  redis.process.kill('SIGSTOP');
  const reading = new SliceChannel(client).read([{ key: 'key', start: 0, into: Buffer.alloc(1) }]);

  client.disconnect();
  client.stream.destroy();

  await expect(reading).rejects.toThrow('Redis is unavailable');
});

it('reads slices whose replies arrive byte by byte, and look like replies themselves', async () => {
  const text = '\r\n$3\r\n+OK\r\n-ERR';
  await redis.client.set('kéy', text);
  const proxy = createServer({ noDelay: true }, async (socket) => {
    const upstream = connect(redis.port, '127.0.0.1');
    socket.on('error', () => undefined).pipe(upstream);
    for await (const chunk of upstream)
      for (const byte of chunk) await sleep(1, socket.write(Buffer.of(byte)));
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const client = new Redis(proxy.address().port, { db: 0, enableReadyCheck: false, disableClientInfo: true });
  await once(client, 'ready');
  const requests = [
    { key: 'kéy', start: 0, into: Buffer.alloc(text.length) },
    { key: 'missing', start: 0, into: Buffer.alloc(2, '.') },
    { key: 'kéy', start: 11, into: Buffer.alloc(6, '.') },
  ];

  const lengths = await new SliceChannel(client).read(requests);

  client.disconnect();
  proxy.close();
  expect(lengths).toEqual([text.length, 0, 4]);
  expect(requests.map(({ into }) => into.toString())).toEqual([text, '..', '-ERR..']);
});
