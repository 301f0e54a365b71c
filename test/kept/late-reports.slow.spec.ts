import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../support/eventually';
import { forThisTest, startService } from '../support/faults';
import { TestRedis } from '../support/redis';
import { cacheUseDuring, dayKeyOf, YESTERDAY } from '../support/repeated.questions';

const ROUNDS = 18;
const THREADS = 4;
const PACKET_BYTES = 1_448;
const REPORT = '>2\r\n$10\r\ninvalidate';

/** Passes Redis's bytes on in their order, as a network may: in packets, with a pause before each report. */
async function startRelay(redis) {
  const server = createServer({ noDelay: true }, (service) => {
    const upstream = connect({ host: '127.0.0.1', port: redis.port, noDelay: true });
    service.on('error', () => undefined).on('close', () => upstream.destroy());
    service.pipe(upstream);
    void deliver(upstream, service)
      .catch(() => undefined)
      .finally(() => service.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `redis://127.0.0.1:${server.address().port}`, stop: () => server.close() };
}

async function deliver(upstream, service) {
  for await (let bytes of upstream) {
    while (bytes.length > 0) {
      const nextReport = bytes.indexOf(REPORT, 1);
      const length = Math.min(PACKET_BYTES, nextReport < 0 ? Infinity : nextReport);
      if (bytes.indexOf(REPORT) === 0) await sleep(10);
      service.write(bytes.subarray(0, length));
      bytes = bytes.subarray(length);
    }
  }
}

/** Keeps Redis's main thread so busy that a question arrives before the turn of its loop that took a write ends. */
function startSlowCommands({ client }) {
  let isStopped = false;
  const loops = Array.from({ length: THREADS - 1 }, async () => {
    const connection = client.duplicate();
    while (!isStopped) await connection.debug('SLEEP', 0.008);
    connection.disconnect();
  });
  return { stop: () => ((isStopped = true), Promise.all(loops)) };
}

it('counts a write at once on a busy Redis with I/O threads, which reports it after its reply', async () => {
  const redis = await forThisTest(TestRedis.start({ 'io-threads': THREADS, 'enable-debug-command': 'yes' }));
  // Valkey uses its threads only under load, unless it is told otherwise.
  if (await redis.info('valkey_version')) await redis.client.config('SET', 'io-threads-always-active', 'yes');
  const relay = await forThisTest(startRelay(redis));
  const service = await startService({ REDIS_URL: relay.url });
  await service.record([0], YESTERDAY);
  await service.tick();
  await forThisTest(startSlowCommands(redis));
  // Redis serves its threads in a fixed order, so each of them gets a writer.
  const writers = Array.from({ length: THREADS - 1 }, () => redis.client.duplicate());
  await forThisTest({ stop: () => writers.forEach((writer) => writer.disconnect()) });
  const ask = () => service.count({ to: YESTERDAY });
  await ask();

  const staleRounds = [];
  for (let id = 1; id <= ROUNDS; id++) {
    await writers[id % writers.length].setbit(dayKeyOf(YESTERDAY), id, 1);
    const counts = await Promise.all(Array.from({ length: 6 }, ask));
    if (counts.some((count) => count !== id + 1)) staleRounds.push(id);
  }

  expect(staleRounds).toEqual([]);
  await eventually(async () => expect(await cacheUseDuring(service, ask)).toEqual({ hits: 1, misses: 0 }));
});
