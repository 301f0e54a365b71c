// Events that few users do. Each day's users are drawn anew, which is the worst case for summaries.
import { keyOf } from './days.mjs';
import { BLOCK_IDS, blocksOf, randomBits } from './population.mjs';

export const PACKING = { PACK_AFTER_DAYS: 2 };

/** `count` ids below `ids`, of which a few may be equal. */
export function drawIds(ids, count, ...streams) {
  const random = randomBits(...streams);
  return Array.from({ length: count }, () => (random() >>> 0) % ids);
}

/** Writes an event's day keys straight to Redis. `seed` tells events with the same share apart. */
export async function loadSparse(redis, { event, ids, share, days, seed = 0, layout = 'flat', prefix = '' }) {
  const bitmap = Buffer.alloc(ids / 8);
  for (const day of days) {
    bitmap.fill(0);
    for (const id of drawIds(ids, Math.round(ids * share), seed, day)) bitmap[id >>> 3] |= 0x80 >>> (id & 7);
    const bytesOf = (block) => bitmap.subarray((block * BLOCK_IDS) / 8, ((block + 1) * BLOCK_IDS) / 8);
    const keys =
      layout === 'flat' ? [['', bitmap]] : blocksOf(ids).map((block) => [`{${block}}`, bytesOf(block)]);
    await Promise.all(keys.map(([tag, bytes]) => redis.set(prefix + tag + keyOf(day, event), bytes)));
  }
}
