import type { Schemas } from '../../../client';
import { lengthOf, shift, type Span } from './days';

export const PERIODS = ['day', 'week', 'month'] as const;
export type Period = (typeof PERIODS)[number];

type WeekStart = Schemas['Info']['weekStart'];

/** How a report divides its range. */
export interface Division {
  period: Period;
  weekStart: WeekStart;
}

/** As `Date` numbers them. */
const WEEKDAYS = { sunday: 0, monday: 1, saturday: 6 };

/** The first day of the week is 0. */
export const weekdayOf = (day: string, weekStart: WeekStart): number =>
  (new Date(day).getUTCDay() + 7 - WEEKDAYS[weekStart]) % 7;

/** The first day of the period that holds a day, or of the one `later` periods after it. */
export function startOf({ period, weekStart }: Division, day: string, later = 0): string {
  if (period === 'day') return shift(day, later);
  if (period === 'week') return shift(day, 7 * later - weekdayOf(day, weekStart));
  const date = new Date(day);
  date.setUTCMonth(date.getUTCMonth() + later, 1);
  return date.toISOString().slice(0, 10);
}

export const periodBefore = (division: Division, start: string): Span => ({
  from: startOf(division, start, -1),
  to: shift(start, -1),
});

/** The longest range from a day that has no more than so many periods, in days. */
export const daysInPeriods = (division: Division, from: string, periods: number): number =>
  lengthOf({ from, to: startOf(division, from, periods) }) - 1;

/** How many periods a range touches. */
export function periodsIn(division: Division, { from, to }: Span): number {
  let periods = 0;
  while (from <= to && startOf(division, from, periods) <= to) periods++;
  return periods;
}
