import { Inject, Injectable } from '@nestjs/common';
import { type Day, type DayRange, daysOf } from '../../calendar/day';
import { Keys, type ShardKeys } from '../base/keys';
import { Layout } from '../../users/layout';
import { ALL_DAYS, END_OF_TIME, type StoredSet } from '../../sets/user-set';
import { Catalog, forEachEvent } from '../base/catalog/catalog';
import { Housekeeper } from './upkeep';
import { Shards } from '../base/catalog/shards';
import { Moves } from '../base/changes';
import { STORED_KINDS, type StoredKind } from '../kinds/kind';
import { type UserId, UserIds } from '../../users/user-ids';

/** Takes back single records, days and whole events, from every kind that holds them. */
@Injectable()
export class RecordRemover {
  constructor(
    private readonly userIds: UserIds,
    private readonly keys: Keys,
    private readonly layout: Layout,
    private readonly shards: Shards,
    private readonly catalog: Catalog,
    private readonly moves: Moves,
    private readonly housekeeper: Housekeeper,
    @Inject(STORED_KINDS) private readonly kinds: StoredKind[],
  ) {}

  async removeRecord(id: UserId, event: string, day: Day): Promise<void> {
    const [offset] = await this.userIds.find([id]);
    if (offset === undefined) return;
    const shard = this.keys.shard(this.layout.shardOf(offset));
    await this.moves.steadily(shard, [{ kind: 'day', event, day }], async () => {
      for (const kind of this.kinds)
        await kind.removeRecord?.(shard, { event, day }, this.layout.bitOf(offset));
    });
    await this.housekeeper.tidy([shard], { events: new Set([event]) });
  }

  async dropDays(event: string, range: DayRange): Promise<void> {
    const days = daysOf(range).map((day): StoredSet => ({ kind: 'day', event, day }));
    const shards = await this.shards.list();
    for (const kind of this.kinds) await kind.checkRemoval?.(event, range);
    await this.shards.map((shard) => this.removeDays(shard, event, range, days), shards);
    await this.housekeeper.tidy(shards, { events: new Set([event]) });
  }

  /** Rollcall's events whose names begin with some text, in order. */
  async eventsStarting(prefix: string): Promise<string[]> {
    const events = [
      await this.catalog.admitted(),
      ...(await this.shards.map((shard) => this.catalog.eventsIn(shard))),
    ];
    return [...new Set(events.flat())].filter((event) => event.startsWith(prefix)).sort();
  }

  /** Deletes all that some events have. Their names begin with `start`, so one scan finds the days that are in no list. */
  async dropEvents(names: readonly string[], start: string): Promise<void> {
    const events = new Set(names);
    await this.housekeeper.relist(start, (event) => events.has(event));
    const shards = await this.shards.list();
    await this.shards.map(
      (shard) =>
        forEachEvent(events, undefined, (event) =>
          this.removeDays(shard, event, ALL_DAYS, [{ kind: 'history', event, before: END_OF_TIME }]),
        ),
      shards,
    );
    await this.housekeeper.tidy(shards, { events, isListed: true });
    // An event whose first write failed has no day, and still counts toward the limit.
    await this.catalog.recount();
  }

  private removeDays(
    shard: ShardKeys,
    event: string,
    range: DayRange,
    sets: readonly StoredSet[],
  ): Promise<void> {
    return this.moves.steadily(shard, sets, async () => {
      for (const kind of this.kinds) await kind.removeDays?.(shard, event, range);
    });
  }
}
