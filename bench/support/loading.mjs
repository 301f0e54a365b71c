import { setTimeout as sleep } from 'node:timers/promises';
import { dateOf, keyOf } from './days.mjs';
import { activityOf, BLOCK_IDS, blocksOf, idsIn } from './population.mjs';

/** A little more than the time between two of the service's checks. */
const CHECK_INTERVAL_MS = 11_000;

/**
 * Loads sizes that would take many minutes as ids. A batch with one login for each block makes Rollcall
 * allocate and register the day's keys, and the rest of their bytes go straight to Redis.
 */
export async function loadBitmaps({ redis, api }, { ids, days, layout }) {
  const blocks = blocksOf(ids);
  for (const day of days) {
    const bitmaps = blocks.map((block) => activityOf(block, day));
    const firsts = blocks.map((block) => idsIn(block, bitmaps[block]).next().value);
    await api.record(firsts, { at: dateOf(day) });
    for (const block of blocks) {
      const [key, start] =
        layout === 'flat' ? [keyOf(day), (block * BLOCK_IDS) / 8] : [`{${block}}${keyOf(day)}`, 0];
      await redis.setrange(key, start, Buffer.from(bitmaps[block].buffer));
    }
  }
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
