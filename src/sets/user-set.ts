import { type Day, type DayRange, daysOf } from '../calendar/day';
import { END_OF_TIME, seriesOf } from './series';
import type { StoredSet } from './stored-set';

/** A set of users, as pure data. Every question is one of these; the evaluator answers it. */
export type UserSet = StoredSet | Combination | Lookup;

export type Operator = 'and' | 'or' | 'xor' | 'minus';

export interface Combination {
  readonly kind: Operator;
  readonly operands: readonly UserSet[];
  /** Marks a whole condition on a trait. An account meets it if one user does, which its parts cannot tell. */
  readonly isCondition?: true;
}

/** The users whose number, with the operands as its binary digits, is set in a bitmap. */
export interface Lookup {
  readonly kind: 'lookup';
  readonly operands: readonly UserSet[];
  /** Equal for lookups of the same digits that select the same users. */
  readonly name: string;
  /** The bitmap. It is asked for after digits are read, so that it knows every number in them. */
  readonly table: () => Promise<Uint8Array>;
}

export const NOBODY: UserSet = { kind: 'or', operands: [] };

/** Everyone with a visit of any event, or with a trait. */
export const ANYONE: StoredSet = { kind: 'anyone' };

export const activeOn = (event: string, day: Day): StoredSet => ({
  kind: 'day',
  series: seriesOf(event),
  day,
});

export const activeBefore = (event: string, before: Day): StoredSet => ({
  kind: 'history',
  series: seriesOf(event),
  before,
});

export const everActive = (event: string): StoredSet => activeBefore(event, END_OF_TIME);

export const eachDay = (event: string, range: DayRange): UserSet[] =>
  daysOf(range).map((day) => activeOn(event, day));

export const activeIn = (event: string, range: DayRange): UserSet => or(...eachDay(event, range));

export const activeThroughout = (event: string, range: DayRange): UserSet => and(...eachDay(event, range));

export const and = (...operands: UserSet[]): UserSet => ({ kind: 'and', operands });

export const or = (...operands: UserSet[]): UserSet => ({ kind: 'or', operands });

export const xor = (first: UserSet, second: UserSet): UserSet => ({ kind: 'xor', operands: [first, second] });

export const minus = (kept: UserSet, removed: UserSet): UserSet => ({
  kind: 'minus',
  operands: [kept, removed],
});

export const isStored = (set: UserSet): set is StoredSet => !('operands' in set);

/** The stored sets that these sets are made of. */
export function storedSetsOf(sets: readonly UserSet[]): StoredSet[] {
  const reached = new Set(sets);
  const stored: StoredSet[] = [];
  for (const set of reached) {
    if ('operands' in set) set.operands.forEach((operand) => reached.add(operand));
    else stored.push(set);
  }
  return stored;
}
