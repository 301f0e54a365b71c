import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { dateOf, type Day, dayOfDate, formatDay } from '../calendar/day';
import { Settings } from '../config/settings';

const DAY_KEY = /^user:(.+):(\d{4})-(\d\d?)-(\d\d?)$/;

/** Every key's name is made here and in `ShardKeys`. docs/keys.md describes their contents. */
@Injectable()
export class Keys {
  readonly format: string;
  readonly knownEvents: string;
  readonly knownShards: string;
  readonly traits: string;
  readonly deletedTraits: string;
  readonly savedSegments: string;
  readonly rollupLock: string;
  readonly rollupRuns: string;
  readonly nextOffset: string;
  readonly firstKeptDay: string;
  /** Matches the day keys of the flat layout, and other programs' keys that look like them. */
  readonly flatDayPattern: string;
  /** Matches one key of every shard that has data. */
  readonly shardPattern: string;

  constructor(private readonly settings: Settings) {
    const own = `${settings.keyPrefix}rollcall:`;
    this.format = `${own}format`;
    this.knownEvents = `${own}catalog:events`;
    this.knownShards = `${own}catalog:shards`;
    this.traits = `${own}catalog:traits`;
    this.deletedTraits = `${own}catalog:deleted-traits`;
    this.savedSegments = `${own}saved-segments`;
    this.rollupLock = `${own}rollup-lock`;
    this.rollupRuns = `${own}rollup-runs`;
    this.nextOffset = `${own}next-offset`;
    this.firstKeptDay = `${own}first-kept-day`;
    this.flatDayPattern = `${settings.keyPrefix}user:*-*-*`;
    this.shardPattern = `${settings.keyPrefix}{*}rollcall:events`;
  }

  shard(index: number): ShardKeys {
    return new ShardKeys(index, this.tagged(index));
  }

  snapshotLock(name: string): string {
    return `${this.rollupLock}:${name}`;
  }

  /** A bucket of the dictionary. Buckets of one group lie in one Cluster slot. */
  offsets(group: number, bucket: number): string {
    return `${this.tagged(`ids${group}`)}rollcall:offsets:${bucket}`;
  }

  /** Reads a key that matched `flatDayPattern`. */
  parseFlatDay(key: string): { event: string; day: Day; isPadded: boolean } | undefined {
    const [, event, year, month = '', date = ''] =
      DAY_KEY.exec(key.slice(this.settings.keyPrefix.length)) ?? [];
    const day = event === undefined ? undefined : dayOfDate(Number(year), Number(month), Number(date));
    if (event === undefined || day === undefined) return undefined;
    return { event, day, isPadded: month.startsWith('0') || date.startsWith('0') };
  }

  /** Reads a key that matched `shardPattern`. */
  parseShard(key: string): number | undefined {
    const digits = /^\{(\d+)\}rollcall:events$/.exec(key.slice(this.settings.keyPrefix.length))?.[1];
    return digits === undefined ? undefined : Number(digits);
  }

  private tagged(tag: number | string): string {
    return this.settings.keyPrefix + (this.settings.layout === 'sharded' ? `{${tag}}` : '');
  }
}

/** The keys of one shard. They lie in one Cluster slot, so a script may use any of them together. */
export class ShardKeys {
  readonly events: string;
  readonly changes: string;
  readonly moves: string;
  readonly unsummarised: string;
  readonly traits: string;
  readonly snapshots: string;
  /** For use within one script, which deletes them again. */
  readonly temporary: readonly [string, string];

  constructor(
    readonly index: number,
    private readonly prefix: string,
  ) {
    this.events = `${prefix}rollcall:events`;
    this.changes = `${prefix}rollcall:changes`;
    this.moves = `${prefix}rollcall:moves`;
    this.unsummarised = `${prefix}rollcall:unsummarised`;
    this.traits = `${prefix}rollcall:traits`;
    this.snapshots = `${prefix}rollcall:snapshots`;
    this.temporary = [`${prefix}rollcall:scratch:a`, `${prefix}rollcall:scratch:b`];
  }

  day(event: string, day: Day): string {
    const { year, month, date } = dateOf(day);
    return `${this.prefix}user:${event}:${year}-${month}-${date}`;
  }

  days(event: string): string {
    return `${this.prefix}rollcall:days:${event}`;
  }

  summaries(event: string): string {
    return `${this.prefix}rollcall:summaries:${event}`;
  }

  summary(event: string, through: Day): string {
    return `${this.prefix}rollcall:summary:${event}:${formatDay(through)}`;
  }

  packed(event: string): string {
    return `${this.prefix}rollcall:packed:${event}`;
  }

  packedDays(event: string): string {
    return `${this.prefix}rollcall:packed-days:${event}`;
  }

  packedSummaries(event: string): string {
    return `${this.prefix}rollcall:packed-summaries:${event}`;
  }

  seenEarlier(event: string): string {
    return `${this.prefix}rollcall:seen-earlier:${event}`;
  }

  rollup(name: string): string {
    return this.prefix + name;
  }

  stamp(name: string): string {
    return `${this.prefix}rollcall:stamp:${name}`;
  }

  /** The digits get new names when there come to be more, so that a query that missed one starts again. */
  digits(traitId: string, width: number): string[] {
    const stem = `${this.prefix}rollcall:trait:${traitId}:${width}`;
    return Array.from({ length: width }, (_, place) => `${stem}:${place}`);
  }

  snapshot(name: string): string {
    return `${this.prefix}rollcall:rollup:${name}`;
  }

  /** A snapshot while it is built: the list that says by whom, and its bitmap. */
  draft(name: string): [build: string, bitmap: string] {
    return [`${this.prefix}rollcall:build:${name}`, `${this.prefix}rollcall:draft:${name}`];
  }

  ids(bucket: number): string {
    return `${this.prefix}rollcall:ids:${bucket}`;
  }

  /** A new name that no other query uses. */
  scratch(): string {
    return `${this.prefix}rollcall:scratch:${randomUUID()}`;
  }
}
