import { Injectable } from '@nestjs/common';
import type { Day, DayRange } from '../../calendar/day';
import { ALL_DAYS, seriesOf, type SeriesRange } from '../../sets/series';
import type { UserId } from '../../users/user-ids';
import { Base } from '../base/base';
import { forEachSeries } from '../base/catalog/catalog';
import { retryIfMoved } from '../base/changes';
import type { Shard } from '../base/keys';
import { Kinds } from '../kinds/kinds';
import { listUnlistedDays, tidy } from './tidy';

/** Takes back single visits, days and whole events, from every kind that holds them. */
@Injectable()
export class Remover {
  constructor(
    private readonly base: Base,
    private readonly kinds: Kinds,
  ) {}

  async removeVisit(id: UserId, event: string, day: Day): Promise<void> {
    const { redis, userIds, shards } = this.base;
    const [offset] = await userIds.find([id]);
    if (offset === undefined) return;
    const [{ shard, bit }, series] = [shards.locate(offset), seriesOf(event)];
    await retryIfMoved(redis, shard, [{ series, from: day, to: day }], async () => {
      for (const kind of this.kinds.ofSeries) await kind.removeVisit(shard, { series, day }, bit);
    });
    await tidy(this.base, this.kinds, [shard], { only: new Set([series]) });
  }

  async removeDays(event: string, range: DayRange): Promise<void> {
    const days = { series: seriesOf(event), ...range };
    const shards = await this.base.shards.list();
    for (const kind of this.kinds.ofSeries) await kind.checkRemoval(days);
    await this.base.shards.map((shard) => this.removeDaysIn(shard, days), shards);
    await tidy(this.base, this.kinds, shards, { only: new Set([days.series]) });
  }

  /** Rollcall's events whose names begin with some text, in order. */
  async eventsStarting(prefix: string): Promise<string[]> {
    const { catalog } = this.base;
    const events = new Set([...(await catalog.registeredEvents()), ...(await catalog.listedEvents())]);
    return [...events].filter((event) => event.startsWith(prefix)).sort();
  }

  /** Deletes all that some events have. Their names begin with `start`, so one scan finds the days that are in no list. */
  async removeEvents(events: readonly string[], start: string): Promise<void> {
    const only = new Set(events.map(seriesOf));
    await listUnlistedDays(this.base, only, start);
    const shards = await this.base.shards.list();
    await this.base.shards.map(
      (shard) =>
        forEachSeries(only, undefined, (series) => this.removeDaysIn(shard, { series, ...ALL_DAYS })),
      shards,
    );
    await tidy(this.base, this.kinds, shards, { only, isListed: true });
    // An event whose first write failed has no day, and still counts toward the limit.
    await this.base.catalog.recount();
  }

  private removeDaysIn(shard: Shard, days: SeriesRange): Promise<void> {
    return retryIfMoved(this.base.redis, shard, [days], async () => {
      for (const kind of this.kinds.ofSeries) await kind.removeDays(shard, days);
    });
  }
}
