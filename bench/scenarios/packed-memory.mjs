import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { dateOf, DAYS, USUAL_IDS, windowFrom } from '../support/days.mjs';
import { loadBitmaps, settle, storedBytes } from '../support/loading.mjs';
import { drawIds, loadSparse, PACKING } from '../support/sparse.mjs';
import { megabytes, printRow } from '../support/table.mjs';

const YEAR = windowFrom(DAYS - 365, 365);
/** How many events have each share of the ids active on a day, beside one with a tenth. */
const SPARSE_EVENTS = [
  [2, 0.01],
  [7, 0.001],
  [10, 0.0001],
].flatMap(([count, share]) =>
  Array.from({ length: count }, (_, index) => ({ event: `e${share}-${index}`, share })),
);

export const title = 'Redis memory with PACK_AFTER_DAYS=2';

async function importYear(stage) {
  const { api, stop } = await stage.serve(PACKING);
  const buyers = YEAR.days.map((day) => drawIds(2_000_000, 100, day));
  const rows = buyers.flatMap((ids, index) => ids.map((id) => `${id},${dateOf(YEAR.days[index])}`));
  const before = await storedBytes(stage.redis);
  let [peak, isDone] = [before, false];
  const watching = (async () => {
    for (; !isDone; await sleep(1)) peak = Math.max(peak, await storedBytes(stage.redis));
  })();
  const [headers, body] = [{ 'content-type': 'text/csv' }, ['user_id,time', ...rows].join('\n')];
  await (
    await api.send({ method: 'POST', path: '/v1/imports', query: { event: 'buy' }, headers, body })
  ).json();
  isDone = true;
  await watching;
  await api.post('/v1/rollups/run');
  const { count } = await api.get('/v1/active/count', { event: 'buy', match: 'ever' });
  assert.equal(count, new Set(buyers.flat()).size);
  await stop();
  const bytes = (await storedBytes(stage.redis)) - before;
  const work = 'A year of 100 users a day among 2 million, imported';
  const beside = `At most during the import: ${megabytes(peak - before)}`;
  printRow({ work, rollcall: megabytes(bytes), beside, result: (peak - before) / bytes });
}

async function twentyEvents(stage) {
  const { api, stop } = await stage.serve({
    ...PACKING,
    ADOPT_EVENTS: SPARSE_EVENTS.map(({ event }) => event).join(),
  });
  const plainYear = (YEAR.days.length * USUAL_IDS) / 8;
  const sizes = new Map();
  // One event at a time, so that Redis never holds all the plain keys.
  for (const [seed, { event, share }] of SPARSE_EVENTS.entries()) {
    const before = await storedBytes(stage.redis);
    await loadSparse(stage.redis, { event, share, seed, ids: USUAL_IDS, days: YEAR.days });
    await api.post('/v1/rollups/run');
    sizes.set(share, (await storedBytes(stage.redis)) - before);
  }
  await loadBitmaps({ redis: stage.redis, api }, { ids: USUAL_IDS, days: YEAR.days, layout: 'flat' });
  await settle(api);
  const { events } = await api.get('/v1/storage');
  assert.deepEqual(
    events.map(({ days }) => days),
    Array(20).fill(YEAR.days.length),
  );
  await stop();

  const print = (work, bytes, plain) =>
    printRow({
      work,
      rollcall: megabytes(bytes),
      beside: `Plain keys: ${megabytes(plain)}`,
      result: bytes / plain,
    });
  for (const [share, bytes] of sizes)
    print(`A year of 10 million ids, ${100 * share}% a day`, bytes, plainYear);
  print('A year of 20 events, all of Redis', await storedBytes(stage.redis), events.length * plainYear);
}

export async function run(stage) {
  await importYear(stage);
  await stage.redis.flushall('SYNC');
  await twentyEvents(stage);
}
