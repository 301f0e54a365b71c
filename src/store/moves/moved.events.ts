import { Injectable } from '@nestjs/common';
import type { ShardKeys } from '../base/keys';
import { Catalog, forEachEvent } from '../base/catalog/catalog';
import type { EventsByShard } from '../base/catalog/scanner';
import { Shards } from '../base/catalog/shards';
import { FormatRecord } from '../base/format/format-record';
import { FORMAT_WITH_MOVES } from '../base/changes';

/** The events that have packed or dropped days. A repair finds them by their keys, since the lists may have been lost. */
@Injectable()
export class MovedEvents {
  constructor(
    private readonly catalog: Catalog,
    private readonly shards: Shards,
    private readonly format: FormatRecord,
  ) {}

  /** Works on each event that has such a key or is listed, in every shard. */
  async forEach(
    found: EventsByShard,
    signal: AbortSignal,
    work: (shard: ShardKeys, event: string) => Promise<void>,
  ): Promise<void> {
    // A format record that was lost has been written again as that of the first format.
    if (found.size > 0) await this.format.admit({ version: FORMAT_WITH_MOVES });
    else if ((await this.format.version()) < FORMAT_WITH_MOVES) return;
    await this.shards.register([...found.keys()]);
    await this.shards.map(async (shard) => {
      const events = [...(found.get(shard.index) ?? []), ...(await this.catalog.eventsIn(shard))];
      await forEachEvent(events, signal, (event) => work(shard, event));
    });
  }
}
