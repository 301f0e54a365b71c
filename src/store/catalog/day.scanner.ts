import { Injectable } from '@nestjs/common';
import type { EventDay } from '../../layout/day.pattern';
import { DAY_LISTS, Keys } from '../../layout/keys';
import { groupBy } from '../../lists';
import { Catalog } from './catalog';
import { Shards } from './shards';

export interface FoundDay extends EventDay {
  shard: number;
}

/** Finds day keys by their names, whatever the lists say. It goes through all of Redis, in short steps. */
@Injectable()
export class DayScanner {
  constructor(
    private readonly keys: Keys,
    private readonly shards: Shards,
    private readonly catalog: Catalog,
  ) {}

  /** The days of Rollcall's events, by shard. */
  async ownDays(signal?: AbortSignal): Promise<Map<number, EventDay[]>> {
    const days = await this.allDays(signal);
    const isOwn = ({ event }: EventDay): boolean => this.catalog.isAlwaysOwn(event);
    const recorded = days.every(isOwn) ? new Set() : await this.recordedAmong(days);
    return groupBy(
      days.filter((day) => isOwn(day) || recorded.has(day.event)),
      ({ shard }) => shard,
    );
  }

  /** Other programs' keys that have the names of days are among them. */
  async allDays(signal?: AbortSignal): Promise<FoundDay[]> {
    const { dayNames } = this.keys;
    const days = new Map<string, FoundDay>();
    for (const glob of dayNames.globs) {
      for await (const { index, name } of this.shards.scan(glob, 'string', signal)) {
        const found = dayNames.parse(name);
        if (found) days.set(`${index} ${name}`, { ...found, shard: index });
      }
    }
    return [...days.values()];
  }

  /** The flat events that Rollcall has recorded or adopted. Any one of three lists is proof, since two may be lost. */
  async recordedAmong(days: readonly EventDay[]): Promise<Set<string>> {
    const recorded = new Set([
      ...(await this.catalog.admitted()),
      ...(await this.catalog.eventsIn(this.keys.shard(0))),
    ]);
    if (days.every(({ event }) => recorded.has(event))) return recorded;
    for await (const { name } of this.shards.scan(`${DAY_LISTS}*`, 'zset'))
      recorded.add(name.slice(DAY_LISTS.length));
    return recorded;
  }
}
