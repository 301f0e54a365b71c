import { crc32 } from 'node:zlib';
import pMap from 'p-map';
import type { Settings } from '../../../config/settings';
import { chunksOf, groupBy } from '../../../lists';
import type { RedisConnection } from '../../../redis/connection';
import { loadScripts, type Script } from '../../../redis/script';
import type { Layout } from '../../../users/layout';
import type { UserId } from '../../../users/user-ids';
import type { Keys } from '../keys';
import lua from './entries.lua';

type Values = (string | null)[];

const SCRIPTS = loadScripts<{
  get: Values;
  putIfAbsent: Values;
  removeIfEqual: Values;
  lastEntry: [hash: number, field: number] | null;
}>(lua);

const ENTRIES_PER_SCRIPT = 500;
const HASHES_PER_SCRIPT = 1_000;

/** What an erased user's offset holds in place of an id, so that no late write can claim it. */
export const ERASED = '';

/** How the dictionary spreads its entries over hashes. The format record fixes it. */
export interface DictionaryShape {
  /** Picks an id's bucket, from its UTF-8 bytes. */
  hash: 'crc32';
  buckets: number;
  /** Buckets share this many Cluster slots, so that a batch needs few scripts. */
  groups: number;
  /** Neighbouring offsets whose ids share a hash. */
  idsPerHash: number;
}

// Redis packs a hash tightly up to 512 entries, which these bucket counts reach at about 30 and
// 120 million users. Past that an entry costs twice as much.
export const DICTIONARY_SHAPES: Record<'flat' | 'sharded', DictionaryShape> = {
  flat: { hash: 'crc32', buckets: 2 ** 16, groups: 1, idsPerHash: 100 },
  sharded: { hash: 'crc32', buckets: 2 ** 18, groups: 64, idsPerHash: 100 },
};

/** A field of a hash. Entries of one group lie in one Cluster slot. */
export interface Entry {
  group: number;
  key: string;
  field: string;
}

/** Where the dictionary keeps each of its two directions. It reads and writes them in short scripts, and replies keep the entries' order. */
export class DictionaryEntries {
  readonly shape: DictionaryShape;
  /** The hash that was named last, and its first offset. Offsets mostly come in order, and naming a key is slow. */
  private latest?: { first: number; key: string };

  constructor(
    private readonly redis: RedisConnection,
    private readonly keys: Keys,
    private readonly layout: Layout,
    settings: Settings,
  ) {
    this.shape = DICTIONARY_SHAPES[settings.layout];
  }

  /** Where an offset's id is kept: in the slot of its shard. */
  ofOffset(offset: number): Entry {
    const [group, bit] = [this.layout.shardOf(offset), this.layout.bitOf(offset)];
    const first = offset - (bit % this.shape.idsPerHash);
    if (first !== this.latest?.first) {
      this.latest = {
        first,
        key: this.keys.shard(group).of('ids', String(Math.floor(bit / this.shape.idsPerHash))),
      };
    }
    const { key } = this.latest;
    return { group, key, field: String(bit % this.shape.idsPerHash) };
  }

  ofId(id: UserId): Entry {
    const field = String(id);
    const bucket = crc32(field) % this.shape.buckets;
    const group = bucket % this.shape.groups;
    return { group, key: this.keys.offsets(group, bucket), field };
  }

  get(entries: readonly Entry[]): Promise<Values> {
    return this.run(SCRIPTS.get, entries);
  }

  /** Sets the entries that are not set yet, and returns what each holds now. */
  putIfAbsent(entries: readonly Entry[], values: readonly (string | number)[]): Promise<Values> {
    return this.run(SCRIPTS.putIfAbsent, entries, values);
  }

  async removeIfEqual(entries: readonly Entry[], values: readonly number[]): Promise<void> {
    await this.run(SCRIPTS.removeIfEqual, entries, values);
  }

  /** The highest offset of a shard that has an entry. */
  async lastOffsetIn(shard: number): Promise<number | undefined> {
    const { idsPerHash } = this.shape;
    const span = HASHES_PER_SCRIPT * idsPerHash;
    for (let bit = this.layout.bitsPerShard - span; bit >= 0; bit -= span) {
      const start = this.layout.offsetOf(shard, bit);
      const keyOf = (_: unknown, hash: number): string => this.ofOffset(start + hash * idsPerHash).key;
      const last = await this.redis.script(SCRIPTS.lastEntry, {
        hashes: Array.from({ length: HASHES_PER_SCRIPT }, keyOf),
      });
      if (last) return start + last[0] * idsPerHash + last[1];
    }
    return undefined;
  }

  private async run(
    script: Script<Values>,
    entries: readonly Entry[],
    values?: readonly (string | number)[],
  ): Promise<Values> {
    const replies: Values = entries.map(() => null);
    const groups = [...groupBy(entries.keys(), (index) => entries[index]!.group).values()];
    const runChunk = async (indexes: number[]): Promise<void> => {
      const hashes = indexes.map((index) => entries[index]!.key);
      const fields = indexes.map((index) => entries[index]!.field);
      const args = { fields, values: values && indexes.map((index) => values[index]!) };
      const reply = await this.redis.script(script, { hashes }, args);
      indexes.forEach((index, position) => (replies[index] = reply[position] ?? null));
    };
    const chunks = groups.flatMap((indexes) => chunksOf(indexes, ENTRIES_PER_SCRIPT));
    await pMap(chunks, runChunk, { concurrency: 4 });
    return replies;
  }
}
