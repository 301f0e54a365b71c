import { LIMITS } from '../config/limits';
import { grouped, InputError } from '../errors';
import { type Day, type DayRange, formatDay, lengthOf } from './day';
import { parseDay } from './day.parser';
import { type Period, periodAt } from './period';

export interface RangeInput {
  from?: string;
  to?: string;
}

interface RangeOptions {
  /** The first day when `from` is left out. Default: the last day. */
  defaultFrom?: (to: Day) => Day;
  /** Put before field names in messages, such as `segment.and[0].`. */
  path?: string;
}

export function resolveRange(input: RangeInput, today: Day, options: RangeOptions = {}): DayRange {
  const { defaultFrom = (to: Day): Day => to, path = '' } = options;
  const to = input.to === undefined ? today : parseDay(input.to, `${path}to`, today);
  const from = input.from === undefined ? defaultFrom(to) : parseDay(input.from, `${path}from`, today);
  if (from > to) {
    throw new InputError(`${path}from (${formatDay(from)}) must not be after ${path}to (${formatDay(to)})`);
  }
  return checkLength({ from, to }, LIMITS.rangeDays, 'a range');
}

/** The range of a report or profile: by default the last 30 days, 12 weeks or 12 months. */
export function resolveReportRange(input: RangeInput, today: Day, period: Period = 'day'): DayRange {
  const periods = period === 'day' ? 30 : 12;
  return resolveRange(input, today, { defaultFrom: (to) => periodAt(to, period, 1 - periods).from });
}

export function checkLength(range: DayRange, limit: number, subject: string): DayRange {
  if (lengthOf(range) <= limit) return range;
  throw new InputError(
    `from and to span ${grouped(lengthOf(range))} days; the limit for ${subject} is ${grouped(limit)}`,
  );
}
