import { Injectable } from '@nestjs/common';
import pMap from 'p-map';
import { chunksOf, groupBy } from '../lists';
import { RedisConnection } from '../redis/connection';
import { loadScript, type Script } from '../redis/script';

type Values = (string | null)[];

const GET = loadScript<Values>(__dirname, 'get');
const PUT = loadScript<Values>(__dirname, 'put');
const REMOVE = loadScript<Values>(__dirname, 'remove');

const ENTRIES_PER_SCRIPT = 500;

/** A field of a hash. Entries of one group lie in one Cluster slot. */
export interface Entry {
  group: number;
  key: string;
  field: string;
}

/** Reads and writes fields of many hashes, in short scripts. Replies keep the entries' order. */
@Injectable()
export class HashEntries {
  constructor(private readonly redis: RedisConnection) {}

  get(entries: readonly Entry[]): Promise<Values> {
    return this.run(GET, entries);
  }

  /** Sets the entries that are not set yet, and returns what each holds now. */
  putIfAbsent(entries: readonly Entry[], values: readonly (string | number)[]): Promise<Values> {
    return this.run(PUT, entries, values);
  }

  async removeIfEqual(entries: readonly Entry[], values: readonly number[]): Promise<void> {
    await this.run(REMOVE, entries, values);
  }

  private async run(
    script: Script<Values>,
    entries: readonly Entry[],
    values?: readonly (string | number)[],
  ): Promise<Values> {
    const replies: Values = entries.map(() => null);
    const groups = [...groupBy(entries.keys(), (index) => entries[index]!.group).values()];
    const runChunk = async (indexes: number[]): Promise<void> => {
      const keys = indexes.map((index) => entries[index]!.key);
      const fields = indexes.map((index) => entries[index]!.field);
      const args = values ? [...fields, ...indexes.map((index) => values[index]!)] : fields;
      const reply = await this.redis.script(script, keys, args);
      indexes.forEach((index, position) => (replies[index] = reply[position] ?? null));
    };
    const chunks = groups.flatMap((indexes) => chunksOf(indexes, ENTRIES_PER_SCRIPT));
    await pMap(chunks, runChunk, { concurrency: 4 });
    return replies;
  }
}
