import { Injectable } from '@nestjs/common';
import type { Day } from '../../../calendar/day';
import { OWN } from '../day-names';
import type { EventDay } from '../../../layout/day.pattern';
import { DAY_LISTS, Keys, PACKED, SEEN_EARLIER, SUMMARY_NAMES } from '../keys';
import { Catalog } from './catalog';
import { Shards } from './shards';

export type DaysByEvent = Map<string, Set<Day>>;
export type DaysByShard = Map<number, DaysByEvent>;
export type EventsByShard = Map<number, Set<string>>;

/** The keys beside the plain days that hold an event's users. */
export interface OtherKeys {
  /** By their last days. */
  summaries: DaysByShard;
  packed: EventsByShard;
  earlier: EventsByShard;
}

/** Work that goes through all kinds, which share one scan. */
export interface Pass {
  signal: AbortSignal;
  /** Scans at its first call. That comes after the work on plain days, which packing and dropping may move meanwhile. */
  otherKeys: () => Promise<OtherKeys>;
}

export const eventsAmong = (found: EventsByShard | DaysByShard): string[] =>
  [...new Set([...found.values()].flatMap((own) => [...own.keys()]))].sort();

function entryOf<Key, Value>(map: Map<Key, Value>, key: Key, Empty: new () => NoInfer<Value>): Value {
  return map.get(key) ?? map.set(key, new Empty()).get(key)!;
}

function addDay(days: DaysByShard, shard: number, found: EventDay | undefined): void {
  if (found) entryOf(entryOf(days, shard, Map), found.event, Set).add(found.day);
}

/** Finds keys by their names, whatever the lists say. It goes through all of Redis, in short steps. */
@Injectable()
export class KeyScanner {
  constructor(
    private readonly keys: Keys,
    private readonly shards: Shards,
    private readonly catalog: Catalog,
  ) {}

  pass(signal: AbortSignal): Pass {
    let scan: Promise<OtherKeys> | undefined;
    return { signal, otherKeys: () => (scan ??= this.otherKeys(signal)) };
  }

  /** The days of Rollcall's events, or at least of those whose names begin with `start`. */
  async ownDays(signal?: AbortSignal, start?: string): Promise<DaysByShard> {
    const found = await this.allDays(signal, start);
    const doubtful = eventsAmong(found).filter((name) => !this.catalog.isAlwaysOwn(name));
    for (const event of await this.foreignAmong(doubtful, signal)) found.get(0)!.delete(event);
    return new Map([...found].filter(([, days]) => days.size > 0));
  }

  /** Other programs' keys that have the names of days are among them. */
  async allDays(signal?: AbortSignal, start?: string): Promise<DaysByShard> {
    const { dayNames } = this.keys;
    const found: DaysByShard = new Map();
    for (const glob of dayNames.globsOf(start)) {
      await this.shards.scan({ glob, type: 'string', signal }, (shard, name) =>
        addDay(found, shard, dayNames.parse(name)),
      );
    }
    return found;
  }

  /** The flat events that Rollcall has neither recorded nor adopted. Any one of three lists is proof, since two may be lost. */
  async foreignAmong(events: readonly string[], signal?: AbortSignal): Promise<string[]> {
    if (events.length === 0) return [];
    const recorded = new Set([
      ...(await this.catalog.admitted()),
      ...(await this.catalog.eventsIn(this.keys.shard(0))),
    ]);
    if (events.every((event) => recorded.has(event))) return [];
    await this.shards.scan({ glob: `${DAY_LISTS}*`, type: 'zset', signal }, (_, name) =>
      recorded.add(name.slice(DAY_LISTS.length)),
    );
    return events.filter((event) => !recorded.has(event));
  }

  async otherKeys(signal?: AbortSignal): Promise<OtherKeys> {
    const found: OtherKeys = { summaries: new Map(), packed: new Map(), earlier: new Map() };
    // The initials of the three names. They leave out the dictionary's many hashes.
    await this.shards.scan({ glob: `${OWN}[ps]*`, signal }, (shard, name) => {
      if (name.startsWith(PACKED)) entryOf(found.packed, shard, Set).add(name.slice(PACKED.length));
      else if (name.startsWith(SEEN_EARLIER))
        entryOf(found.earlier, shard, Set).add(name.slice(SEEN_EARLIER.length));
      else addDay(found.summaries, shard, SUMMARY_NAMES.parse(name));
    });
    return found;
  }
}
