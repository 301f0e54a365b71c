import type { Series, SeriesDay } from '../../sets/series';
import { SHARD_BYTES } from '../../users/layout';
import type { Base } from '../base/base';
import type { Shard } from '../base/keys';

/** How `rollcall reshard` copies a kind. It reads both ends through this, and compares their chunks. */
export interface Copier {
  /** All that is stored, in a fixed order. */
  list(): Promise<Item[]>;
  read(name: string): AsyncIterable<Chunk>;
  write(chunk: Chunk): Promise<void>;
}

/** Something that is stored, such as a trait or one day of a series. */
export interface Item {
  name: string;
  day?: SeriesDay & { isPacked: boolean };
}

/** A part of an item, in a form that is the same for both layouts. */
export interface Chunk {
  name: string;
  /** Which million offsets its bits belong to; absent if it holds no bits. */
  shard?: number;
  bytes: Buffer;
}

/** Each day once. The latest come last, so that those most likely to change are the last to be checked. */
export function itemsOfDays(days: readonly SeriesDay[], isPacked: boolean): Item[] {
  const sorted = days.toSorted((a, b) => a.day - b.day || (a.series < b.series ? -1 : 1));
  const byName = new Map(sorted.map(({ series, day }) => [`${day} ${series}`, { series, day, isPacked }]));
  return [...byName].map(([name, day]) => ({ name, day }));
}

export function dayOfItem(name: string): SeriesDay {
  const space = name.indexOf(' ');
  return { day: Number(name.slice(0, space)), series: name.slice(space + 1) as Series };
}

const EMPTY_CHUNK = Buffer.alloc(SHARD_BYTES);

/** Reads a plain bitmap of either layout for a copy: a chunk for each million bits in which any is set. */
export async function* chunksOfBitmap(
  { redis, shards, layout }: Base,
  name: string,
  keyIn: (shard: Shard) => string,
): AsyncGenerator<Chunk> {
  for (const shard of await shards.list()) {
    for (let start = 0, isLast = false; !isLast; start += SHARD_BYTES) {
      const read = await redis.run((client) =>
        client.getrangeBuffer(keyIn(shard), start, start + SHARD_BYTES - 1),
      );
      isLast = layout.isSharded || read.length < SHARD_BYTES;
      const bytes = Buffer.concat([read], SHARD_BYTES);
      if (!bytes.equals(EMPTY_CHUNK)) yield { name, shard: shard.index + start / SHARD_BYTES, bytes };
    }
  }
}
