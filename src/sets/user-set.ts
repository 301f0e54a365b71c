import { type Day, type DayRange, daysOf } from '../calendar/day';

/** A set of users, as pure data. Every question is one of these; the evaluator answers it. */
export type UserSet = StoredSet | Combination;

export type StoredSet =
  | { readonly kind: 'day'; readonly event: string; readonly day: Day }
  | { readonly kind: 'history'; readonly event: string; readonly before: Day }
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

export type Operator = 'and' | 'or' | 'xor' | 'minus';

export interface Combination {
  readonly kind: Operator;
  readonly operands: readonly UserSet[];
}

/** Later than any day that can be written. */
export const END_OF_TIME: Day = 10_000_000;

export const ALL_DAYS: DayRange = { from: -END_OF_TIME, to: END_OF_TIME };

/** In a question, the event that stands for all events. */
export const ANY_EVENT = '*';

export const NOBODY: UserSet = { kind: 'or', operands: [] };

/** Everyone with a record, in any event. */
export const ANYONE: UserSet = { kind: 'anyone' };

export const activeOn = (event: string, day: Day): UserSet => ({ kind: 'day', event, day });

export const activeBefore = (event: string, before: Day): UserSet => ({ kind: 'history', event, before });

export const everActive = (event: string): UserSet => activeBefore(event, END_OF_TIME);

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
