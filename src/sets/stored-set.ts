import type { Day, DayRange } from '../calendar/day';
import type { Span } from '../calendar/span';
import { ALL_DAYS, ALL_EVENTS, type Series, type SeriesRange } from './series';

/** A set that is read from Redis. All others are combinations of these. */
export type StoredSet =
  | { readonly kind: 'day'; readonly series: Series; readonly day: Day }
  | { readonly kind: 'history'; readonly series: Series; readonly before: Day }
  | { readonly kind: 'digit'; readonly trait: Trait; readonly place: number }
  | { readonly kind: 'span'; readonly span: Span }
  | { readonly kind: 'anyone' };

/** A fact with one value for each user. The value's number is stored in binary, one set for each digit. */
export interface Trait {
  /** Random, so that a trait that is deleted and made again shares no key with the old one. */
  readonly id: string;
  readonly name: string;
  /** How many values it has ever had. They are numbered from 1, and 0 is no value. */
  readonly size: number;
  /** The first of them, in the order of their numbers. Only `TraitCatalog` knows them all. */
  readonly values: readonly string[];
}

/** The days that a set depends on. */
export interface DaysBehind extends SeriesRange {
  /** The set is all the users of one day, or of all days up to one. A kind of storage binds only the forms that it knows. */
  form: 'day' | 'history';
}

/** All that the cache, the queues and `*` know of one type of set. */
interface SetType<Kind extends StoredSet['kind']> {
  /** Undefined if it is not read from the days of a series. */
  days: (set: Extract<StoredSet, { kind: Kind }>) => DaysBehind | undefined;
  /** The days whose visits change it. Default: those that it is read from. */
  changedOn?: (set: Extract<StoredSet, { kind: Kind }>) => DayRange;
  /** About how many keys it reads in one shard. */
  cost: number;
}

/** A history is a summary and about a month of days. */
const HISTORY_COST = 30;

const historyOf = (series: Series, to: Day): DaysBehind => ({
  form: 'history',
  series,
  from: ALL_DAYS.from,
  to,
});

const SET_TYPES: { [Kind in StoredSet['kind']]: SetType<Kind> } = {
  day: { days: ({ series, day }) => ({ form: 'day', series, from: day, to: day }), cost: 1 },
  history: { days: ({ series, before }) => historyOf(series, before - 1), cost: HISTORY_COST },
  // A question names all twenty digits, and most traits have under ten.
  digit: { days: () => undefined, cost: 0.5 },
  span: { days: () => undefined, changedOn: ({ span: { day } }) => ({ from: day, to: day }), cost: 1 },
  anyone: { days: () => historyOf(ALL_EVENTS, ALL_DAYS.to), cost: HISTORY_COST },
};

export function daysBehind<Kind extends StoredSet['kind']>(
  set: Extract<StoredSet, { kind: Kind }> & { kind: Kind },
): DaysBehind | undefined {
  return SET_TYPES[set.kind].days(set);
}

export function daysChanging<Kind extends StoredSet['kind']>(
  set: Extract<StoredSet, { kind: Kind }> & { kind: Kind },
): DayRange | undefined {
  const { days, changedOn = days } = SET_TYPES[set.kind];
  return changedOn(set);
}

/** Equal for equal sets, and short however many values a trait has. */
export function nameOf(set: StoredSet): string {
  return set.kind === 'digit' ? `${set.trait.id}:${set.place}` : JSON.stringify(set);
}

export const costOf = (set: StoredSet): number => SET_TYPES[set.kind].cost;
