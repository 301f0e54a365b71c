import { bodyOf } from '../support/api';
import { broken, DURABLE, forThisTest, rounds, startService, untilReady } from '../support/faults';
import { MONTH } from '../support/history';
import { Load } from '../support/load';
import { TestRedis } from '../support/redis';
import { Tap } from '../support/tap';

const REPORT_STEPS = [1, 2, 3].flatMap((shard) => [
  new RegExp(`\\{${shard}\\}user:view`),
  new RegExp(`^getrange \\{${shard}\\}`),
]);

let redis, tap, service;

beforeEach(async () => {
  redis = await forThisTest(TestRedis.start(DURABLE));
  tap = await Tap.before(redis);
  service = await startService({ REDIS_URL: tap.url, LAYOUT: 'sharded', CACHE_MB: '0' });
});

/** The service whose work is interrupted has the tap to itself; the load goes to another replica. */
const startLoad = async () => Load.start(await startService({ REDIS_URL: redis.url, LAYOUT: 'sharded' }));

const restart = () => redis.restart();
const flushScripts = () => redis.client.script('FLUSH');

describe.each([
  { name: 'a restart of Redis', fault: restart, status: 503, exportStatus: 'broken' },
  { name: 'SCRIPT FLUSH', fault: flushScripts, status: 200, exportStatus: 200 },
])('$name in the middle of', ({ fault, status, exportStatus }) => {
  it(`a report gives ${status}, and no wrong number`, async () => {
    const load = await startLoad();
    const { ask, right } = load.history.questions.retention;

    for (const before of REPORT_STEPS.slice(0, rounds(2, Infinity))) {
      load.faults++;
      const reply = await tap.strike({ before, work: () => ask(service), fault });

      expect(reply).toMatchObject(status === 200 ? { status, body: right } : { status });
      await Promise.all([untilReady(service), load.served()]);
    }

    await load.verify(503);
  });

  it(`an export ends as ${exportStatus}, and never as a cut file that looks whole`, async () => {
    const load = await startLoad();
    const ids = Array.from({ length: 60_000 }, (_, n) => n * 50);
    await service.record(ids, MONTH.to, 'bulk');
    const segment = { event: 'bulk', ...MONTH };
    const work = () => service.post('/v1/segments/export', { segment }).catch(broken);

    load.faults++;
    // By then the users of shards 0 and 1 are on their way.
    const reply = await tap.strike({ before: /\{2\}user:bulk/, work, fault });

    expect(reply.status).toBe(exportStatus);
    await untilReady(service);
    expect(reply.body ?? bodyOf(await work())).toBe(`user_id\n${ids.join('\n')}\n`);
    await Promise.all([service.delete('/v1/events/bulk', MONTH), load.served()]);
    await load.verify(503);
  });

  it(`a rollup gives ${status}, and a half-built one is not trusted`, async () => {
    const load = await startLoad();
    // Apart from the load's keys, whose answers must not change.
    service = await startService({ REDIS_URL: tap.url, LAYOUT: 'sharded', KEY_PREFIX: 'other:' });
    const month = () => service.ask('/v1/rollups/month_loginOnce');

    for (let round = 0; round < rounds(1, 10); round++) {
      load.faults++;
      const late = [0, 1, 2, 3].map((shard) => shard * 1_000_000 + round);
      await service.record(late, MONTH.to);
      const count = (round + 1) * late.length;
      const work = () => service.post('/v1/rollups/run');

      const reply = await tap.strike({ before: /\{3\}month_loginOnce/, work, fault });

      expect(reply.status).toBe(status);
      await untilReady(service);
      expect(await month()).toMatchObject({ count, precomputed: status === 200 });
      bodyOf(await work());
      expect(await month()).toMatchObject({ count, precomputed: true });
    }

    await load.served();
    await load.verify(503);
  });
});
