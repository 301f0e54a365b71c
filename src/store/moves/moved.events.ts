import { Injectable } from '@nestjs/common';
import { PACKED, SEEN_EARLIER, type ShardKeys } from '../../layout/keys';
import { RedisConnection } from '../../redis/redis.connection';
import { Catalog } from '../catalog/catalog';
import { Shards } from '../catalog/shards';
import type { Erasure } from '../erasure/erasure';
import { FormatRecord } from '../format/format.record';
import { FORMAT_WITH_MOVES } from './moves';

/** What precedes the event in a key's name, and the key's type. */
type KeyKind = readonly [stem: string, type: string];

export type EventsByShard = Map<number, Set<string>>;

export const eventsAmong = (found: EventsByShard): string[] =>
  [...new Set([...found.values()].flatMap((own) => [...own]))].sort();

export const PACKED_KEYS: KeyKind = [PACKED, 'hash'];
export const EARLIER_KEYS: KeyKind = [SEEN_EARLIER, 'string'];

/** Finds the events that have packed or dropped days by their keys, since the lists may have been lost. */
@Injectable()
export class MovedEvents {
  constructor(
    private readonly redis: RedisConnection,
    private readonly catalog: Catalog,
    private readonly shards: Shards,
    private readonly format: FormatRecord,
  ) {}

  async find([stem, type]: KeyKind, signal?: AbortSignal): Promise<EventsByShard> {
    const found: EventsByShard = new Map();
    for await (const { index, name } of this.shards.scan(`${stem}*`, type, signal)) {
      found.set(index, (found.get(index) ?? new Set<string>()).add(name.slice(stem.length)));
    }
    return found;
  }

  /** As `find`, but a store is spared the scan if both its format record and its listed events say that it has none. */
  async findFor({ shards, signal }: Erasure, kind: KeyKind): Promise<EventsByShard> {
    const hasKey = async (shard: ShardKeys): Promise<boolean> => {
      const keys = (await this.catalog.eventsIn(shard)).map((event) => shard.prefix + kind[0] + event);
      return keys.length > 0 && (await this.redis.run((client) => client.exists(keys))) > 0;
    };
    const mayHaveAny = (await this.isRecorded()) || (await this.shards.map(hasKey, shards)).includes(true);
    return mayHaveAny ? this.find(kind, signal) : new Map();
  }

  /** For a repair: works on each event that has such a key or is listed, in every shard. */
  async forEach(
    found: EventsByShard,
    signal: AbortSignal,
    work: (shard: ShardKeys, event: string) => Promise<void>,
  ): Promise<void> {
    // A format record that was lost has been written again as that of the first format.
    if (found.size > 0) await this.format.admit({ version: FORMAT_WITH_MOVES });
    else if (!(await this.isRecorded())) return;
    await this.shards.register([...found.keys()]);
    await this.shards.map(async (shard) => {
      for (const event of new Set([
        ...(found.get(shard.index) ?? []),
        ...(await this.catalog.eventsIn(shard)),
      ])) {
        signal.throwIfAborted();
        await work(shard, event);
      }
    });
  }

  private async isRecorded(): Promise<boolean> {
    return (await this.format.version()) >= FORMAT_WITH_MOVES;
  }
}
