import { Injectable } from '@nestjs/common';
import { PACKED, SEEN_EARLIER, type ShardKeys } from '../../layout/keys';
import { Catalog } from '../catalog/catalog';
import { Shards } from '../catalog/shards';
import { FormatRecord } from '../format/format.record';
import { FORMAT_WITH_MOVES } from './moves';

/** What precedes the event in a key's name, and the key's type. */
type KeyKind = readonly [stem: string, type: string];

export const PACKED_KEYS: KeyKind = [PACKED, 'hash'];
export const EARLIER_KEYS: KeyKind = [SEEN_EARLIER, 'string'];

/** Finds the events that have packed or dropped days by their keys, since the lists may have been lost. */
@Injectable()
export class MovedEvents {
  constructor(
    private readonly catalog: Catalog,
    private readonly shards: Shards,
    private readonly format: FormatRecord,
  ) {}

  /** By shard. A store of the first format is spared the scan. */
  async find([stem, type]: KeyKind, signal?: AbortSignal): Promise<Map<number, Set<string>>> {
    const found = new Map<number, Set<string>>();
    if ((await this.format.version()) < FORMAT_WITH_MOVES) return found;
    for await (const { index, name } of this.shards.scan(`${stem}*`, type, signal)) {
      found.set(index, (found.get(index) ?? new Set<string>()).add(name.slice(stem.length)));
    }
    return found;
  }

  /** For a repair: works on each event that has such a key or is listed, in every shard. */
  async forEach(
    kind: KeyKind,
    signal: AbortSignal,
    work: (shard: ShardKeys, event: string) => Promise<void>,
  ): Promise<void> {
    const found = await this.find(kind, signal);
    if ((await this.format.version()) < FORMAT_WITH_MOVES) return;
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
}
