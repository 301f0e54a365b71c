import { randomUUID } from 'node:crypto';
import type { Day } from '../../calendar/day';
import { formatInstant, type Span } from '../../calendar/span';
import type { Settings } from '../../config/settings';
import type { Series } from '../../sets/series';
import { DayNames, DayPattern } from './day-names';

/** What the names of all Rollcall's keys but days and rollups begin with, after the prefix and the shard's tag. */
export const OWN = 'rollcall:';

interface Family {
  /** After `OWN`. If it ends in a colon, more follows. */
  name: string;
  /** It holds or names users, so the settings that give bits their meaning can no longer change. */
  isData?: boolean;
  /** A kept answer may depend on it. The others change often, and their changes are not noted. */
  isRead?: boolean;
  /** A service that only started may have left it, so it does not stand in the way of a copy. */
  isLeftByStart?: boolean;
  /** It holds users, and erasure and repair find it by a scan, whatever the lists say. */
  isScanned?: boolean;
  /** The rest of its name is the instant at which a minute or an hour begins. */
  isSpan?: boolean;
}

const DATA = { isData: true, isRead: true };

/** Every family of keys under `OWN`: those of the whole store, those that lie beside the catalog of traits, and those that each shard has. docs/keys.md describes their contents. */
const TABLE = {
  store: {
    format: { name: 'format', isRead: true, isLeftByStart: true },
    knownEvents: { name: 'catalog:events', ...DATA },
    knownProperties: { name: 'catalog:properties', ...DATA },
    knownShards: { name: 'catalog:shards', isRead: true },
    knownTraits: { name: 'catalog:traits', ...DATA },
    savedSegments: { name: 'saved-segments', isRead: true },
    pins: { name: 'pins' },
    firstKeptDay: { name: 'first-kept-day', ...DATA },
    runs: { name: 'rollup-runs', isLeftByStart: true },
    runLock: { name: 'rollup-lock', isLeftByStart: true },
    snapshotLock: { name: 'rollup-lock:' },
    erasureLock: { name: 'eraser:' },
    wantedHours: { name: 'wanted-hours', isLeftByStart: true },
    nextOffset: { name: 'next-offset', isData: true },
    offsets: { name: 'offsets:', isData: true },
  },
  besideTraits: {
    valuePages: { name: 'values:', isData: true },
    valueBuckets: { name: 'value-numbers:', isData: true },
    valueCounts: { name: 'value-counts', isData: true },
  },
  shard: {
    formatCopy: { name: 'format-copy', isRead: true },
    seriesList: { name: 'events', ...DATA },
    changes: { name: 'changes' },
    moves: { name: 'moves', isRead: true },
    fence: { name: 'erasing', isRead: true },
    leases: { name: 'leases', isRead: true },
    marks: { name: 'merging' },
    scratch: { name: 'scratch:' },
    ids: { name: 'ids:', isData: true },
    dayList: { name: 'days:', ...DATA },
    summary: { name: 'summary:', ...DATA, isScanned: true },
    summaryList: { name: 'summaries:', ...DATA },
    packed: { name: 'packed:', ...DATA, isScanned: true },
    packedList: { name: 'packed-days:', ...DATA },
    packedSummaries: { name: 'packed-summaries:', ...DATA },
    unsummarised: { name: 'unsummarised', isRead: true },
    seenEarlier: { name: 'seen-earlier:', ...DATA, isScanned: true },
    droppedList: { name: 'dropped-days:', ...DATA },
    minute: { name: 'minute:', ...DATA, isScanned: true, isSpan: true },
    hour: { name: 'hour:', ...DATA, isScanned: true, isSpan: true },
    traits: { name: 'traits', ...DATA },
    digit: { name: 'trait:', ...DATA },
    stamp: { name: 'stamp:' },
    snapshots: { name: 'snapshots', isRead: true },
    snapshot: { name: 'rollup:', isData: true },
    snapshotBuild: { name: 'build:', isData: true },
    snapshotDraft: { name: 'draft:', isData: true },
  },
} as const satisfies Record<string, Record<string, Family>>;

const FAMILIES = { ...TABLE.store, ...TABLE.besideTraits, ...TABLE.shard };

export type FamilyId = keyof typeof FAMILIES;

/** A name that ends in a colon needs the rest, which mostly is a series, and no other name takes one. */
type RestOf<Id extends FamilyId> = (typeof FAMILIES)[Id]['name'] extends `${string}:` ? [rest: string] : [];

const IDS = Object.keys(FAMILIES) as FamilyId[];
const BY_NAME = new Map<string, Family & { id?: FamilyId }>(
  IDS.map((id) => [FAMILIES[id].name, { ...FAMILIES[id], id }]),
);

/** What the names of a family begin with, within their shard. */
export const startOf = (id: FamilyId): string => OWN + FAMILIES[id].name;

/** The family of a name within its shard; undefined if it is not under `OWN`. One that a newer release has added counts as data. */
export function familyOf(name: string): (Family & { id?: FamilyId }) | undefined {
  if (!name.startsWith(OWN)) return undefined;
  const rest = name.slice(OWN.length);
  return BY_NAME.get(rest) ?? BY_NAME.get(rest.slice(0, rest.indexOf(':') + 1)) ?? { name: rest, ...DATA };
}

/** A SCAN pattern for some families. It goes by their initials, so it matches others too. */
export function globOf(isWanted: (family: Family, id: FamilyId) => boolean): string {
  const initials = IDS.filter((id) => isWanted(FAMILIES[id], id)).map((id) => FAMILIES[id].name[0]);
  return `${OWN}[${[...new Set(initials)].join('')}]*`;
}

/** When the span begins whose key has this name within its shard. */
export const startOfSpan = (name: string): number =>
  Date.parse(name.slice(name.indexOf(':', OWN.length) + 1));

export const SUMMARY_NAMES = new DayPattern(`${startOf('summary')}{event}:{YYYY}-{MM}-{DD}`);

const TAG_AND_NAME = new RegExp(
  String.raw`^(\{(?:(?:ids)?\d+|[^{}]*${startOf('knownTraits')})\})?(.*)$`,
  's',
);

/** Names the keys that belong to no shard. */
export class Keys {
  /** How this layout names its days. `DAY_KEY` is for the flat one. */
  readonly dayNames: DayNames;

  constructor(private readonly settings: Settings) {
    this.dayNames = dayNamesOf(settings.layout === 'flat' ? settings : {});
  }

  of<Id extends keyof typeof TABLE.store>(id: Id, ...rest: RestOf<Id>): string {
    return this.settings.keyPrefix + startOf(id) + (rest[0] ?? '');
  }

  shard(index: number): Shard {
    return new Shard(index, this.tagged(index), this.dayNames);
  }

  /** A bucket of the dictionary. Buckets of one group lie in one Cluster slot. */
  offsets(group: number, bucket: number): string {
    return `${this.tagged(`ids${group}`)}${startOf('offsets')}${bucket}`;
  }

  /** Its tag is the whole name of the catalog of traits, which puts it in the same Cluster slot. */
  besideTraits<Id extends keyof typeof TABLE.besideTraits>(id: Id, ...rest: RestOf<Id>): string {
    return this.tagged(this.of('knownTraits')) + startOf(id) + (rest[0] ?? '');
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

  /** Splits a key of either layout into its tag, if it has one, and its name. */
  untag(key: string): { tag?: string; name: string } {
    const [, tag, name = ''] = TAG_AND_NAME.exec(key.slice(this.settings.keyPrefix.length))!;
    return { tag, name };
  }

  private tagged(tag: number | string): string {
    return this.settings.keyPrefix + (this.settings.layout === 'sharded' ? `{${tag}}` : '');
  }
}

export function dayNamesOf({ dayKey, defaultEvent }: { dayKey?: string; defaultEvent?: string }): DayNames {
  return new DayNames(OWN, dayKey, defaultEvent);
}

/** Names the keys of one shard. They lie in one Cluster slot, so a script may use any of them together. */
export class Shard {
  constructor(
    readonly index: number,
    readonly prefix: string,
    private readonly dayNames: DayNames,
  ) {}

  of<Id extends keyof typeof TABLE.shard>(id: Id, ...rest: RestOf<Id>): string {
    return this.prefix + startOf(id) + (rest[0] ?? '');
  }

  day(series: Series, day: Day): string {
    return this.prefix + this.dayNames.nameOf(series, day);
  }

  summary(series: Series, through: Day): string {
    return this.prefix + SUMMARY_NAMES.nameOf(series, through);
  }

  span({ unit, start }: Span): string {
    return this.of(unit, formatInstant(start));
  }

  rollup(name: string): string {
    return this.prefix + name;
  }

  /** What a script needs to note the change of a plain day. See changes.lua. */
  listsOf(series: Series): { seriesList: string; changes: string; dayList: string } {
    return {
      seriesList: this.of('seriesList'),
      changes: this.of('changes'),
      dayList: this.of('dayList', series),
    };
  }

  /** Each kind's sorted set of the days that it holds. A member begins with its day, which is its score. */
  allDayLists(series: Series): string[] {
    return [this.of('dayList', series), this.of('packedList', series), this.of('droppedList', series)];
  }

  /** The width is in the name, so a new digit renames them all. A query with the old names finds them gone, and starts again. */
  digits(traitId: string, width: number): string[] {
    return Array.from({ length: width }, (_, place) => this.of('digit', `${traitId}:${width}:${place}`));
  }

  /** A new name that no other query uses. */
  scratch(): string {
    return this.of('scratch', randomUUID());
  }

  /** For use within one script, which deletes them again. */
  get temporary(): string[] {
    return [this.of('scratch', 'a'), this.of('scratch', 'b')];
  }
}
