import { setTimeout as sleep } from 'node:timers/promises';
import { dateOf, DAYS, keyOf, numbersBelow } from './days.mjs';
import { visitsOf, BLOCK_IDS, blocksOf, idsIn } from './population.mjs';

/** A little more than the time between two of the service's checks. */
const CHECK_INTERVAL_MS = 11_000;

/**
 * Loads sizes that would take many minutes as ids. A batch with one visit for each block makes Rollcall
 * allocate and register the day's keys, and the rest of their bytes go straight to Redis.
 */
export async function loadBitmaps({ redis, api }, { ids, days, layout }) {
  const blocks = blocksOf(ids);
  for (const day of days) {
    const bitmaps = blocks.map((block) => visitsOf(block, day));
    const firsts = blocks.map((block) => idsIn(block, bitmaps[block]).next().value);
    await api.record(firsts, { at: dateOf(day) });
    for (const block of blocks) {
      const [key, start] =
        layout === 'flat' ? [keyOf(day), (block * BLOCK_IDS) / 8] : [`{${block}}${keyOf(day)}`, 0];
      await redis.setrange(key, start, Buffer.from(bitmaps[block].buffer));
    }
  }
}

export const importCsv = async (api, body) =>
  (
    await api.send({ method: 'POST', path: '/v1/imports', headers: { 'content-type': 'text/csv' }, body })
  ).json();

/** Many small flat days through yesterday, on each of which all the ids did each event. */
export async function loadHistory({ redis, api }, { events, days, ids }) {
  const keys = numbersBelow(events).flatMap((event) =>
    numbersBelow(days).map((age) => ({ event: `event${event}`, day: DAYS - 1 - age })),
  );
  const rows = keys.map(({ event, day }) => `${ids - 1},${dateOf(day)},${event}\n`);
  await importCsv(api, `user_id,date,event\n${rows.join('')}`);
  const everyone = Buffer.alloc(ids / 8, 0xff);
  for (const { event, day } of keys) await redis.setrange(keyOf(day, event), 0, everyone);
}

/** Builds the rollups and waits for the summaries, so that neither is built beside a timing. */
export async function settle(api) {
  await api.post('/v1/rollups/run');
  await sleep(CHECK_INTERVAL_MS);
}

/** What Redis has allocated, less its buffers. */
export async function storedBytes(redis) {
  const info = await redis.info('memory');
  const read = (name) => Number(new RegExp(`^${name}:(\\d+)`, 'm').exec(info)[1]);
  return read('used_memory') - read('mem_clients_normal') - read('mem_aof_buffer');
}
