import type { Day, DayRange } from '../calendar/day';
import { ALL_DAYS, ALL_EVENTS, type Series, type SeriesRange } from './series';

/** A set that the store can find, where all others are computed. */
export type StoredSet =
  | { readonly kind: 'day'; readonly series: Series; readonly day: Day }
  | { readonly kind: 'history'; readonly series: Series; readonly before: Day }
  | { readonly kind: 'digit'; readonly trait: Trait; readonly place: number }
  | { readonly kind: 'anyone' };

/** A fact with one value for each user. The value's number is stored in binary, one set for each digit. */
export interface Trait {
  /** Random, so that a trait that is deleted and made again shares no key with the old one. */
  readonly id: string;
  readonly name: string;
  /** A value's number is its position here, from 1; 0 is no value. The list only ever grows. */
  readonly values: readonly string[];
}

/** All that the cache, the queue and `*` know of a kind of set. */
interface SetKind<Kind extends StoredSet['kind']> {
  /** The days that it depends on: one day, or a whole history up to a day. Undefined if it depends on none. */
  days: (set: Extract<StoredSet, { kind: Kind }>) => SeriesRange | undefined;
  /** About how many keys it reads in one shard. */
  cost: number;
}

/** A history is a summary and about a month of days. */
const HISTORY_COST = 30;

const SET_KINDS: { [Kind in StoredSet['kind']]: SetKind<Kind> } = {
  day: { days: ({ series, day }) => ({ series, from: day, to: day }), cost: 1 },
  history: {
    days: ({ series, before }) => ({ series, from: ALL_DAYS.from, to: before - 1 }),
    cost: HISTORY_COST,
  },
  digit: { days: () => undefined, cost: 1 },
  anyone: { days: () => ({ series: ALL_EVENTS, ...ALL_DAYS }), cost: HISTORY_COST },
};

export function daysBehind<Kind extends StoredSet['kind']>(
  set: Extract<StoredSet, { kind: Kind }> & { kind: Kind },
): SeriesRange | undefined {
  return SET_KINDS[set.kind].days(set);
}

export const costOf = (set: StoredSet): number => SET_KINDS[set.kind].cost;

/** Whether a set's days are a whole history, and not one day. */
export const isHistory = (days: DayRange | undefined): boolean => days?.from === ALL_DAYS.from;
