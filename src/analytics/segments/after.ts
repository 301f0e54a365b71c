import type { Day, DayRange } from '../../calendar/day';
import { type Period, periodAt, periodsOf } from '../../calendar/period';
import type { WeekStart } from '../../config/settings';
import {
  activeBefore,
  activeIn,
  and,
  minus,
  NOBODY,
  or,
  type UserSet,
  type Where,
} from '../../sets/user-set';
import { runningUnions } from '../../sets/windows';

export const ENTRY_MATCHES = ['any', 'first'] as const;

/** Users enter on their first day of an event within a range. With `first`, only those who never did it before. */
export interface Entry {
  event: string;
  where?: Where;
  range: DayRange;
  match: (typeof ENTRY_MATCHES)[number];
}

/** A stretch of time that is each user's own: so many days, weeks or months after the one in which they entered. */
export interface Delay {
  least: number;
  most: number;
  /** Default: `day`. */
  period?: Period;
  weekStart?: WeekStart;
  /** No later day counts. */
  until?: Day;
}

/** The days on which somebody who entered in a range can be within the delay. There are none if `until` comes first. */
export function daysAfter({ from, to }: DayRange, delay: Delay): DayRange {
  const { least, most, period = 'day', weekStart, until = Infinity } = delay;
  const first = periodAt(from, period, least, weekStart).from;
  return { from: first, to: Math.max(first - 1, Math.min(until, periodAt(to, period, most, weekStart).to)) };
}

/** Gives, for any event, the users who did it within the delay after they entered. All events share most of the work. */
export function usersAfter(entry: Entry, delay: Delay): (did: string) => UserSet {
  const { least, most, period = 'day', weekStart } = delay;
  const periodsIn = (range: DayRange): DayRange[] =>
    periodsOf(range, period, weekStart).map(({ from, to }) => ({
      from: Math.max(from, range.from),
      to: Math.min(to, range.to),
    }));
  const entered = runningUnions(periodsIn(entry.range).map((days) => activeIn(entry, days))).slice(1);
  const enteredBy = (index: number): UserSet => entered[Math.min(index, entered.length - 1)] ?? NOBODY;
  const laterPeriods = periodsIn(daysAfter(entry.range, delay));
  const inTime = laterPeriods.map((_, index) =>
    minus(enteredBy(index), enteredBy(index - (most - least + 1))),
  );
  const excluded = entry.match === 'first' ? activeBefore(entry, entry.range.from) : NOBODY;
  return (did) =>
    minus(or(...laterPeriods.map((days, index) => and(inTime[index]!, activeIn(did, days)))), excluded);
}
