import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { Day } from '../../calendar/day';
import { Settings } from '../../config/settings';
import { DayNames, OWN } from './day-names';
import { DayPattern } from '../../layout/day.pattern';

export const SUMMARY_NAMES = new DayPattern(`${OWN}summary:{event}:{YYYY}-{MM}-{DD}`);
export const DAY_LISTS = `${OWN}days:`;
export const PACKED = `${OWN}packed:`;
export const SEEN_EARLIER = `${OWN}seen-earlier:`;

/** Every key's name is made here and in `ShardKeys`. docs/keys.md describes their contents. */
@Injectable()
export class Keys {
  readonly format: string;
  readonly knownEvents: string;
  readonly knownShards: string;
  readonly traits: string;
  readonly savedSegments: string;
  readonly rollupLock: string;
  readonly rollupRuns: string;
  readonly nextOffset: string;
  readonly firstKeptDay: string;
  /** How this layout names its days. `DAY_KEY` is for the flat one. */
  readonly dayNames: DayNames;

  constructor(private readonly settings: Settings) {
    const own = settings.keyPrefix + OWN;
    this.format = `${own}format`;
    this.knownEvents = `${own}catalog:events`;
    this.knownShards = `${own}catalog:shards`;
    this.traits = `${own}catalog:traits`;
    this.savedSegments = `${own}saved-segments`;
    this.rollupLock = `${own}rollup-lock`;
    this.rollupRuns = `${own}rollup-runs`;
    this.nextOffset = `${own}next-offset`;
    this.firstKeptDay = `${own}first-kept-day`;
    this.dayNames =
      settings.layout === 'flat' ? new DayNames(settings.dayKey, settings.defaultEvent) : new DayNames();
  }

  shard(index: number): ShardKeys {
    return new ShardKeys(index, this.tagged(index), this.dayNames);
  }

  snapshotLock(name: string): string {
    return `${this.rollupLock}:${name}`;
  }

  /** Held for as long as somebody works on the erasure with this token. */
  erasureLock(token: string): string {
    return `${this.settings.keyPrefix}${OWN}eraser:${token}`;
  }

  /** A bucket of the dictionary. Buckets of one group lie in one Cluster slot. */
  offsets(group: number, bucket: number): string {
    return `${this.tagged(`ids${group}`)}rollcall:offsets:${bucket}`;
  }

  /** A SCAN pattern for keys of every shard, from a pattern for their names within one. */
  inEveryShard(glob: string): string {
    return this.tagged('[0-9]*') + glob;
  }

  /** Splits a key that matched `inEveryShard` into its shard and its name there. */
  split(key: string): { index: number; name: string } | undefined {
    const name = key.slice(this.settings.keyPrefix.length);
    if (this.settings.layout === 'flat') return { index: 0, name };
    const [tag, digits] = /^\{(0|[1-9]\d{0,3})\}/.exec(name) ?? [];
    return tag ? { index: Number(digits), name: name.slice(tag.length) } : undefined;
  }

  private tagged(tag: number | string): string {
    return this.settings.keyPrefix + (this.settings.layout === 'sharded' ? `{${tag}}` : '');
  }
}

/** The keys of one shard. They lie in one Cluster slot, so a script may use any of them together. */
export class ShardKeys {
  readonly events: string;
  readonly changes: string;
  /** A copy of the format record, which a script can read in the shard's own Cluster slot. */
  readonly format: string;
  readonly erasing: string;
  readonly leases: string;
  readonly moves: string;
  readonly unsummarised: string;
  readonly traits: string;
  readonly snapshots: string;
  /** For use within one script, which deletes them again. */
  readonly temporary: readonly [string, string];

  constructor(
    readonly index: number,
    readonly prefix: string,
    private readonly dayNames: DayNames,
  ) {
    this.events = `${prefix}rollcall:events`;
    this.changes = `${prefix}rollcall:changes`;
    this.moves = `${prefix}rollcall:moves`;
    this.unsummarised = `${prefix}rollcall:unsummarised`;
    this.traits = `${prefix}rollcall:traits`;
    this.snapshots = `${prefix}rollcall:snapshots`;
    this.format = `${prefix}rollcall:format-copy`;
    this.erasing = `${prefix}rollcall:erasing`;
    this.leases = `${prefix}rollcall:leases`;
    this.temporary = [`${prefix}rollcall:scratch:a`, `${prefix}rollcall:scratch:b`];
  }

  day(event: string, day: Day): string {
    return this.prefix + this.dayNames.nameOf(event, day);
  }

  days(event: string): string {
    return this.prefix + DAY_LISTS + event;
  }

  summaries(event: string): string {
    return `${this.prefix}rollcall:summaries:${event}`;
  }

  summary(event: string, through: Day): string {
    return this.prefix + SUMMARY_NAMES.nameOf(event, through);
  }

  packed(event: string): string {
    return this.prefix + PACKED + event;
  }

  packedDays(event: string): string {
    return `${this.prefix}rollcall:packed-days:${event}`;
  }

  packedSummaries(event: string): string {
    return `${this.prefix}rollcall:packed-summaries:${event}`;
  }

  seenEarlier(event: string): string {
    return this.prefix + SEEN_EARLIER + event;
  }

  droppedDays(event: string): string {
    return `${this.prefix}rollcall:dropped-days:${event}`;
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
