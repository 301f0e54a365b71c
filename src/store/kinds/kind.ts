import type { Day, DayRange } from '../../calendar/day';
import type { SourcesOf } from '../../evaluator/plan';
import type { EventDay } from '../../layout/day.pattern';
import type { ShardKeys } from '../base/keys';
import type { StoredSet } from '../../sets/user-set';
import type { Pass } from '../base/catalog/scanner';
import type { Erasure } from '../base/fence';

/** A part of something stored, in a form that is the same for both layouts. */
export interface Piece {
  name: string;
  /** Which million offsets its bits belong to; absent if it holds no bits. */
  shard?: number;
  bytes: Buffer;
}

/** How `rollcall reshard` copies a kind. It reads both ends through this, and compares their pieces. */
export interface Copier {
  /** The names of all that is stored, in a fixed order. */
  list(): Promise<string[]>;
  read(name: string): AsyncIterable<Piece>;
  write(piece: Piece): Promise<void>;
}

/** What a kind holds of one event in one shard. */
export interface Usage {
  bytes: number;
  days?: readonly Day[];
  packedDays?: readonly Day[];
}

/**
 * One way in which users are stored. The binder, the eraser, the housekeeper and the resharder
 * work through this alone, for each kind in stored.kinds.ts.
 */
export interface StoredKind {
  /**
   * What this kind adds to each of the sets in one shard; a set is the union of what all kinds add.
   * The sets name real events, never `*`.
   */
  bind?(shard: ShardKeys, sets: readonly StoredSet[]): Promise<SourcesOf>;

  /**
   * As `bind`, for distinct sets that cover all these events. A kind needs it only if it can make one source of
   * them all; any other is asked for each event's part.
   */
  bindAllEvents?(shard: ShardKeys, sets: readonly StoredSet[], events: readonly string[]): Promise<SourcesOf>;

  /** The days on which this kind has a user doing an event. The `named` ones are read even if no list has them. */
  daysOfUser?(shard: ShardKeys, event: string, bit: number, named: readonly Day[]): Promise<Day[]>;
  /** The key of a sorted set of the days that this kind holds of an event. A member begins with its day, which is its score. */
  dayList?(shard: ShardKeys, event: string): string;
  /** Takes back one user's record. */
  removeRecord?(shard: ShardKeys, day: EventDay, bit: number): Promise<void>;
  /** Refuses days that `removeDays` cannot delete exactly, before any kind has deleted anything. */
  checkRemoval?(event: string, range: DayRange): Promise<void>;
  removeDays?(shard: ShardKeys, event: string, range: DayRange): Promise<void>;
  measure?(shard: ShardKeys, event: string): Promise<Usage>;
  /** Clears the users from every key of this kind. It may run twice, and on two replicas at once. */
  erase?(erasure: Erasure): Promise<void>;
  /** At a start, at midnight and in a run: rebuilds whatever bookkeeping is lost or wrong. */
  repair?(pass: Pass): Promise<void>;
  /** Every few seconds, on each replica: builds what is due. */
  refresh?(today: Day, signal: AbortSignal): Promise<void>;
  /** Absent if the kind can be built again from others. */
  readonly copier?: Copier;
}

/** Injects the list of all kinds. */
export const STORED_KINDS = Symbol('stored kinds');
