import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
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

    const reply = await tap.strike({ before: /^getrange/, nth: 2, work, fault });

    expect(reply).toMatchObject({ status: 200, body: right });
  });

  it('gets 503 when the second socket falls silent, and logins go on', async () => {
    const tap = await Tap.before(redis);
    const { service, work, expectRight } = await reportOn({ REDIS_URL: tap.url });
    const held = tap.hold(/^getrange/);

    const reply = work();
    const release = await held;
    await service.record([1]);

    expect(await reply).toMatchObject(refusal(503, 'Redis is unavailable'));
    release();
    await expectRight();
  });

  it('gets 503 when the first socket is lost, since a retry would wait for the same server', async () => {
    const tap = await Tap.before(redis);
    const { service, work } = await reportOn({ REDIS_URL: tap.url });
    const { scripts } = await sendersDuring(redis, () => service.record([1]));
    const held = tap.hold(/^getrange/);

    const reply = work();
    const release = await held;
    await redis.client.client('KILL', 'ADDR', scripts[0]);

    expect(await reply).toMatchObject(refusal(503, 'Redis is unavailable'));
    const line = service.logLines.find(({ status }) => status === 503);
    expect(line).toMatchObject({ cause: 'the connection was lost midway' });
    release();
  });

  it('gets its 503 after one timeout when Redis freezes, without waiting to delete its scratch', async () => {
    const tap = await Tap.before(redis);
    const service = await startService({ REDIS_URL: tap.url });
    const { ask } = (await History.record(service)).questions.retention;
    const fault = () => redis.process.kill('SIGSTOP');

    const reply = await tap.strike({ before: /^getrange/, work: () => ask(service), fault });

    expect(reply).toMatchObject(refusal(503, 'Redis is unavailable'));
    // The first socket's timeout starts only with that deletion.
    expect(service.logs.join()).not.toContain('Lost the connection');
  });
});

it('reads slices whose replies arrive byte by byte, and look like replies themselves', async () => {
  const proxy = createServer({ noDelay: true }, async (socket) => {
    const upstream = connect(redis.port, '127.0.0.1');
    let isSlicing = false;
    socket.on('error', () => undefined).on('close', () => upstream.end());
    socket.on('data', (bytes) => (isSlicing ||= bytes.includes('getrange'))).pipe(upstream);
    for await (const chunk of upstream) {
      if (!isSlicing) socket.write(chunk);
      else for (const byte of chunk) await sleep(1, socket.write(Buffer.of(byte)));
    }
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const bytes = Buffer.from('\r\n$3\r\n+OK\r\n-ERR');
  const bits = [...Array(8 * bytes.length).keys()].filter((bit) => bytes[bit >> 3] & (0x80 >> (bit % 8)));
  const service = await startService({ REDIS_URL: `redis://127.0.0.1:${proxy.address().port}` });
  await service.record([1], 'yesterday', 'kéy');
  await redis.client.set('user:kéy:2020-5-19', bytes);

  // After a reply that it cannot read, the service would ask again on the first socket.
  await expectSlicesOnASecondSocket(redis, async () => {
    const { body } = await service.post('/v1/segments/export', {
      segment: { event: 'kéy', from: 'yesterday' },
    });
    expect(body).toBe(`user_id\n${bits.join('\n')}\n`);
  }).finally(() => proxy.close());
});
