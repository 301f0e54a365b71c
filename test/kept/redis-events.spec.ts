import { setTimeout as sleep } from 'node:timers/promises';
import { forThisTest, startService, untilReady } from '../support/faults';
import { caughtUp, replicationOptions, TestRedis } from '../support/redis';
import {
  cacheUseDuring,
  dayKeyOf,
  LAST_WEEK,
  NEWCOMER,
  Repeater,
  YESTERDAY,
} from '../support/repeated.questions';

let redis, client;

beforeEach(async () => {
  redis = await forThisTest(TestRedis.start({ 'enable-debug-command': 'yes', ...replicationOptions() }));
  ({ client } = redis);
});

const repeat = async (settings = {}) =>
  Repeater.withHistory(await startService({ REDIS_URL: redis.url, ...settings }));

async function setForeignBit(repeater, id) {
  await client.setbit(dayKeyOf(YESTERDAY), id, 1);
  repeater.model.record([id], YESTERDAY);
}

describe('repeated questions', () => {
  it('leave out a day that has expired, even before Redis comes across it', async () => {
    const repeater = await repeat();
    await client.debug('SET-ACTIVE-EXPIRE', 0);
    const expiry = Date.now() + 1_500;
    await client.pexpireat(dayKeyOf(LAST_WEEK), expiry);
    const before = await repeater.service.count({ to: LAST_WEEK });
    await sleep(expiry + 5 - Date.now());

    expect([before > 0, await repeater.service.count({ to: LAST_WEEK })]).toEqual([true, 0]);
    repeater.model.remove(({ day }) => day === LAST_WEEK);
    await repeater.compare();
  });

  it('go back to a snapshot that is loaded, swapped in, or found at a restart', async () => {
    const repeater = await repeat();
    for (const key of await client.keys('*')) await client.copy(key, key, 'DB', 2);
    await client.save();

    for (const restore of [
      () => client.debug('RELOAD', 'NOSAVE'),
      () => client.swapdb(0, 2),
      () => redis.restart(),
    ]) {
      await setForeignBit(repeater, NEWCOMER);
      await repeater.keepAnswers();
      await restore();
      await untilReady(repeater.service);
      repeater.model.remove(({ id }) => id === NEWCOMER);
      await repeater.compare();
    }
  });

  it("take in another program's days that are swapped into an empty database", async () => {
    const service = await startService({ REDIS_URL: redis.url });
    await client.pipeline().select(2).setbit(dayKeyOf(YESTERDAY), 7, 1).select(0).exec();
    const before = await service.count({ to: YESTERDAY });
    await client.swapdb(0, 2);

    expect([before, await service.count({ to: YESTERDAY })]).toEqual([0, 1]);
  });

  it('take in a write that was made while the tracking connection was lost, and are then kept again', async () => {
    const repeater = await repeat();
    const [, id] = /^id=(\d+) .* flags=\w*t/m.exec(await client.client('LIST'));
    await client.client('KILL', 'ID', id);
    await setForeignBit(repeater, NEWCOMER);

    await repeater.compare();
    expect(await repeater.compareAndCount()).toMatchObject({ misses: 0 });
  });

  it('are not kept once the master has become a replica, which hears of writes late', async () => {
    const repeater = await repeat();
    const successor = await forThisTest(TestRedis.start(replicationOptions()));
    await successor.client.replicaof('127.0.0.1', redis.port);
    await caughtUp(successor, redis);
    await successor.client.replicaof('NO', 'ONE');
    await client.replicaof('127.0.0.1', successor.port);
    await caughtUp(redis, successor);

    const ask = () => repeater.service.get('/v1/active/count', { to: YESTERDAY });
    expect(await cacheUseDuring(repeater.service, () => ask().then(ask))).toMatchObject({ hits: 0 });
  });

  it.each(['-client', '-watch'])(
    'are computed each time for a Redis user with %s, with one warning',
    async (rule) => {
      await client.acl('SETUSER', 'app', 'on', '>secret', '~*', '+@all', rule);
      const repeater = await repeat({ REDIS_USERNAME: 'app', REDIS_PASSWORD: 'secret' });
      await setForeignBit(repeater, NEWCOMER);

      expect(await repeater.compareAndCount()).toEqual({ hits: 0, misses: 19 });
      expect(repeater.service.logs.filter((line) => line.includes('CACHE_MB'))).toEqual([
        expect.stringMatching(/^warn: No answers are kept.*NOPERM/),
      ]);
    },
  );
});
