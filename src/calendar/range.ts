import { LIMITS } from '../config/limits';
import type { WeekStart } from '../config/settings';
import { grouped, InputError } from '../errors';
import { type Day, type DayRange, formatDay, lengthOf } from './day';
import { parseDays } from './day-parser';
import { type Period, periodAt, periodsOf } from './period';

export interface RangeInput {
  from?: string;
  to?: string;
}

/** Without `from`, the range begins on the day that `defaultFrom` gives, or else is the day or month of `to`. */
export function resolveRange(input: RangeInput, today: Day, defaultFrom?: (to: Day) => Day): DayRange {
  const end = parseDays(input.to ?? 'today', 'to', today);
  const { to } = end;
  const from =
    input.from === undefined ? (defaultFrom?.(to) ?? end.from) : parseDays(input.from, 'from', today).from;
  if (from > to) throw new InputError(`from (${formatDay(from)}) must not be after to (${formatDay(to)})`);
  return checkLength({ from, to }, LIMITS.rangeDays, 'a range');
}

/** The range of a report or profile: by default the last 30 days, 12 weeks or 12 months. */
export function resolveReportRange(
  input: RangeInput,
  today: Day,
  period: Period = 'day',
  weekStart?: WeekStart,
): DayRange {
  const periods = period === 'day' ? 30 : 12;
  return resolveRange(input, today, (to) => periodAt(to, period, 1 - periods, weekStart).from);
}

export function checkLength(
  range: DayRange,
  limit: number,
  subject: string,
  period: Period = 'day',
  weekStart?: WeekStart,
): DayRange {
  const length = period === 'day' ? lengthOf(range) : periodsOf(range, period, weekStart).length;
  if (length <= limit) return range;
  throw new InputError(
    `from and to span ${grouped(length)} ${period}s; the limit for ${subject} is ${grouped(limit)}`,
  );
}
