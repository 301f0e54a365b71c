import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { refusal } from '../support/api';
import { eventually } from '../support/eventually';
import { DURABLE, forThisTest, rounds, startService, untilReady } from '../support/faults';
import { History } from '../support/history';
import { caughtUp, replicationOptions, TestRedis } from '../support/redis';
import { scriptNaming, Tap } from '../support/tap';

const READS_SCRATCH = /^getrange rollcall:scratch:/;

let redis, tap, service, history;

beforeEach(async () => {
  redis = await forThisTest(TestRedis.start({ ...DURABLE, ...replicationOptions() }));
  tap = await Tap.before(redis);
  service = await startService({ REDIS_URL: tap.url, CACHE_MB: '0' });
  history = await History.record(service);
});

const scratchKeys = () => redis.client.keys('*scratch*');

async function deleteScratch() {
  expect(await redis.client.del(await scratchKeys())).toBeGreaterThan(0);
}

async function expectScratchToExpire() {
  const [key, ...others] = await scratchKeys();
  expect(others).toEqual([]);
  expect(await redis.client.pttl(key)).toBeGreaterThan(0);
}

describe('scratch', () => {
  it('that vanishes in mid-query gives the right answer', async () => {
    const { ask, right } = history.questions.retention;

    // The keys are three slices long.
    for (let nth = 1; nth <= rounds(2, 3); nth++) {
      const reply = await tap.strike({
        before: READS_SCRATCH,
        nth,
        work: () => ask(service),
        fault: deleteScratch,
      });

      expect(reply).toMatchObject({ status: 200, body: right });
      await eventually(async () => expect(await scratchKeys()).toEqual([]));
    }
  });

  it('that is cut short in mid-query gives the right answer', async () => {
    const { ask, right } = history.questions.retention;
    const fault = async () => {
      const [key] = await scratchKeys();
      await redis.client.set(key, await redis.client.getrangeBuffer(key, 0, 1_000), 'KEEPTTL');
    };

    const reply = await tap.strike({ before: READS_SCRATCH, work: () => ask(service), fault });

    expect(reply).toMatchObject({ status: 200, body: right });
  });

  it('that comes back from a snapshot is not read, and still expires', async () => {
    const fault = async () => {
      await redis.client.bgrewriteaof();
      await eventually(async () => expect(await redis.info('aof_rewrite_in_progress')).toBe('0'));
      await redis.restart();
    };
    const work = () => history.questions.retention.ask(service);

    expect(await tap.strike({ before: READS_SCRATCH, work, fault })).toMatchObject({ status: 503 });

    await expectScratchToExpire();
    await untilReady(service);
    await history.expectRightAnswers(service);
  });

  it('that vanishes between two folds of large bitmaps gives the right answer', async () => {
    const days = Array.from({ length: 12 }, (_, index) => `2020-01-${index + 10}`);
    for (const [index, day] of days.entries()) await service.record([index, 100_000_000], day, 'large');
    const work = () => service.get('/v1/active/count', { event: 'large', from: days[0], to: days.at(-1) });

    const reply = await tap.strike({
      before: scriptNaming('rollcall:scratch:', 'user:large:'),
      nth: 2,
      work,
      fault: deleteScratch,
    });

    expect(reply).toMatchObject({ status: 200, body: { count: 13 } });
  });

  it('that would vanish again and again is done without', async () => {
    const { ask, right } = history.questions.retention;
    let held = tap.hold(READS_SCRATCH);
    const reply = ask(service);

    for (let release; (release = await Promise.race([held, reply.then(() => undefined)])); release()) {
      await deleteScratch();
      held = tap.hold(READS_SCRATCH);
    }

    expect(await reply).toMatchObject({ status: 200, body: right });
  });

  it('whose sources vanish again and again gives an error, never a zero', async () => {
    const buildsScratch = scriptNaming('rollcall:scratch:');
    let held = tap.hold(buildsScratch);
    const reply = history.questions.count.ask(service);

    for (
      let day = 1, release;
      (release = await Promise.race([held, reply.then(() => undefined)]));
      release()
    ) {
      expect(await redis.client.del(`user:view:2020-5-${day++}`)).toBe(1);
      held = tap.hold(buildsScratch);
    }

    expect(await reply).toMatchObject(refusal(503, 'deleted while the query read them'));
  });

  it('expires if its query never ends', async () => {
    const work = () => history.questions.retention.ask(service);

    await tap.strike({ before: READS_SCRATCH, work, fault: expectScratchToExpire });
  });

  it('puts no BITOP into the append-only file or the replication stream', async () => {
    const replica = await forThisTest(TestRedis.start());
    await replica.client.replicaof('127.0.0.1', redis.port);
    await caughtUp(replica, redis);
    const folder = join(redis.directory, 'appendonlydir');
    const logged = () =>
      readdirSync(folder)
        .map((name) => readFileSync(join(folder, name), 'latin1'))
        .join('');
    const before = logged();
    await redis.client.config('RESETSTAT');

    await history.expectRightAnswers(service);

    await caughtUp(replica, redis);
    expect(await redis.info('cmdstat_bitop')).toMatch(/^calls=[1-9]/);
    expect(await replica.info('cmdstat_bitop')).toBeUndefined();
    expect(logged().match(/BITOP/gi)).toEqual(before.match(/BITOP/gi));
  });
});
