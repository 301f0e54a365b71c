import { Injectable } from '@nestjs/common';
import type { Day } from '../../calendar/day';
import { Settings } from '../../config/settings';
import { Keys, type ShardKeys } from '../../layout/keys';
import { Layout } from '../../layout/layout';
import { RedisConnection } from '../../redis/redis.connection';
import { DayKeys } from '../days/day.keys';
import { Summaries } from '../summaries/summaries';
import { Catalog } from './catalog';
import { Shards } from './shards';

/** Keeps the catalog true to the day keys, whoever changed them. */
@Injectable()
export class Housekeeper {
  constructor(
    private readonly redis: RedisConnection,
    private readonly keys: Keys,
    private readonly layout: Layout,
    private readonly shards: Shards,
    private readonly catalog: Catalog,
    private readonly dayKeys: DayKeys,
    private readonly summaries: Summaries,
    private readonly settings: Settings,
  ) {}

  /**
   * Takes in what other programs did to flat day keys. A plain SETBIT leaves no trace, so every day
   * counts as changed, and whatever was derived from it is built again.
   */
  async adopt(): Promise<void> {
    if (this.layout.isSharded) {
      await this.shards.rediscover();
    } else {
      const shard = this.keys.shard(0);
      await this.adoptFlat(shard, [...this.settings.adoptedEvents, ...(await this.catalog.eventsIn(shard))]);
    }
    await this.catalog.recount();
  }

  /** After days were cleared or dropped: deletes withdrawn summaries, and forgets events with no day left. */
  async tidy(shards: ShardKeys[], event?: string): Promise<void> {
    const emptied = await this.shards.map(async (shard) => {
      const events = (await this.catalog.eventsIn(shard)).filter((name) => name === (event ?? name));
      for (const name of events) await this.summaries.dropWithdrawn(shard, name);
      const empty = (await this.catalog.spansIn(shard, events))
        .filter(({ days }) => !days)
        .map((span) => span.event);
      if (empty.length === 0) return false;
      // An event that is forgotten is no longer read, so days that only another program wrote must count.
      if (!this.layout.isSharded) await this.adoptFlat(shard, empty);
      for (const name of empty) await this.catalog.forgetIfEmpty(shard, name);
      return true;
    }, shards);
    if (emptied.includes(true)) await this.catalog.recount();
  }

  private async adoptFlat(shard: ShardKeys, events: readonly string[]): Promise<void> {
    const daysOf = new Map<string, Set<Day>>(events.map((event) => [event, new Set()]));
    for await (const key of this.redis.scan(this.keys.flatDayPattern, 'string')) {
      const found = this.keys.parseFlatDay(key);
      if (found && !found.isPadded) daysOf.get(found.event)?.add(found.day);
    }
    for (const [event, days] of daysOf) {
      for (const day of await this.catalog.daysIn(shard, event)) days.add(day);
      await this.dayKeys.adopt(
        shard,
        [...days].map((day) => ({ event, day })),
      );
    }
  }
}
