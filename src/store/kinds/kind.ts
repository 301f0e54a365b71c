import type { Day, DayRange } from '../../calendar/day';
import type { Source, SourcesOf } from '../../evaluator/plan';
import { groupBy } from '../../lists';
import type { Series, SeriesDay, SeriesRange } from '../../sets/series';
import { daysBehind, type StoredSet } from '../../sets/stored-set';
import { SHARD_BYTES } from '../../users/layout';
import type { Base } from '../base/base';
import type { Pass } from '../base/catalog/scanner';
import type { Erasure } from '../base/fence';
import type { Shard } from '../base/keys';

/** What every kind of stored set must do. kinds.ts lists the kinds. */
export interface Kind {
  /** What this kind adds to each of the sets in one shard. A set is the union of what all kinds add. */
  bind(shard: Shard, wanted: Wanted): Promise<SourcesOf>;
  /** Clears the users from every key of this kind. It may run twice, and on two replicas at once. */
  erase(erasure: Erasure): Promise<void>;
  /** At a start, at midnight and in a run: rebuilds whatever bookkeeping is lost or wrong. */
  repair(pass: Pass): Promise<void>;
}

/** What a kind must do as well if it holds the days of series. Its list of them is among `Shard.allDayLists`. */
export interface SeriesKind extends Kind {
  readonly copier: Copier;
  /** The days on which it has a user. The `named` ones are read even if no list has them. */
  daysOfUser(shard: Shard, series: Series, bit: number, named: readonly Day[]): Promise<Day[]>;
  removeVisit(shard: Shard, day: SeriesDay, bit: number): Promise<void>;
  /** Refuses days that `removeDays` cannot delete exactly, before any kind has deleted anything. */
  checkRemoval(days: SeriesRange): Promise<void>;
  removeDays(shard: Shard, days: SeriesRange): Promise<void>;
  measure(shard: Shard, series: Series): Promise<Usage>;
}

/** The stored sets of a question. Either all of them are over `*`, or none is. */
export interface Wanted {
  sets: readonly StoredSet[];
  /** The days that they read of each series. A set over `*` stands under the series of every event. */
  bySeries: ReadonlyMap<Series, readonly SetDays[]>;
  isAllEvents: boolean;
}

/** One day, or a whole history, that a set reads. */
export interface SetDays extends DayRange {
  set: StoredSet;
}

/** What a kind holds of one series in one shard. */
export interface Usage {
  bytes: number;
  days?: readonly Day[];
  packedDays?: readonly Day[];
}

/** How `rollcall reshard` copies a kind. It reads both ends through this, and compares their pieces. */
export interface Copier {
  /** All that is stored, in a fixed order. */
  list(): Promise<Item[]>;
  read(name: string): AsyncIterable<Piece>;
  write(piece: Piece): Promise<void>;
}

/** Something that is stored, such as a trait or one day of a series. */
export interface Item {
  name: string;
  day?: SeriesDay & { isPacked: boolean };
}

/** A part of an item, in a form that is the same for both layouts. */
export interface Piece {
  name: string;
  /** Which million offsets its bits belong to; absent if it holds no bits. */
  shard?: number;
  bytes: Buffer;
}

export function wantedOf(sets: readonly StoredSet[]): Wanted {
  const days = sets.flatMap((set) => {
    const read = daysBehind(set);
    return read ? { set, series: read.series, from: read.from, to: read.to } : [];
  });
  return { sets, bySeries: groupBy(days, ({ series }) => series), isAllEvents: false };
}

/**
 * Binds some of the wanted days in steps, so that `*` over a thousand events holds up nobody else.
 * `bindStep` gives the sources of each entry of a step.
 */
export async function bindInSteps(
  bySeries: Wanted['bySeries'],
  { isOwn, stepSize }: { isOwn: (days: SetDays) => boolean; stepSize: number },
  bindStep: (step: [Series, SetDays][]) => Promise<(readonly Source[])[]>,
): Promise<SourcesOf> {
  const sources = new Map<StoredSet, Source[]>();
  let step: [Series, SetDays][] = [];
  const finishStep = async (): Promise<void> => {
    (await bindStep(step)).forEach((found, index) => {
      const { set } = step[index]![1];
      (sources.get(set) ?? sources.set(set, []).get(set)!).push(...found);
    });
    step = [];
  };
  for (const [series, all] of bySeries) {
    for (const days of all) if (isOwn(days) && step.push([series, days]) === stepSize) await finishStep();
  }
  if (step.length > 0) await finishStep();
  return (set) => sources.get(set) ?? [];
}

/** Each day once. The latest come last, so that those most likely to change are the last to be checked. */
export function itemsOfDays(days: readonly SeriesDay[], isPacked: boolean): Item[] {
  const sorted = days.toSorted((a, b) => a.day - b.day || (a.series < b.series ? -1 : 1));
  const byName = new Map(sorted.map(({ series, day }) => [`${day} ${series}`, { series, day, isPacked }]));
  return [...byName].map(([name, day]) => ({ name, day }));
}

export function dayOfItem(name: string): SeriesDay {
  const space = name.indexOf(' ');
  return { day: Number(name.slice(0, space)), series: name.slice(space + 1) as Series };
}

const EMPTY_PIECE = Buffer.alloc(SHARD_BYTES);

/** Reads a plain bitmap of either layout for a copy: a piece for each million bits in which any is set. */
export async function* piecesOfBitmap(
  { redis, shards, layout }: Base,
  name: string,
  keyIn: (shard: Shard) => string,
): AsyncGenerator<Piece> {
  for (const shard of await shards.list()) {
    for (let start = 0, isLast = false; !isLast; start += SHARD_BYTES) {
      const read = await redis.run((client) =>
        client.getrangeBuffer(keyIn(shard), start, start + SHARD_BYTES - 1),
      );
      isLast = layout.isSharded || read.length < SHARD_BYTES;
      const bytes = Buffer.concat([read], SHARD_BYTES);
      if (!bytes.equals(EMPTY_PIECE)) yield { name, shard: shard.index + start / SHARD_BYTES, bytes };
    }
  }
}
