import type { WeekStart } from '../config/settings';
import { dateOf, type Day, type DayRange, MS_PER_DAY } from './day';

export const PERIODS = ['day', 'week', 'month'] as const;
export type Period = (typeof PERIODS)[number];

/** The first of each of these weekdays in 1970. */
const FIRST: Record<WeekStart, Day> = { saturday: 2, sunday: 3, monday: 4 };

/** The period that holds a day, or the one `shift` periods later. */
export function periodAt(day: Day, period: Period, shift = 0, weekStart: WeekStart = 'monday'): DayRange {
  switch (period) {
    case 'day':
      return { from: day + shift, to: day + shift };
    case 'week': {
      const from = FIRST[weekStart] + 7 * (Math.floor((day - FIRST[weekStart]) / 7) + shift);
      return { from, to: from + 6 };
    }
    case 'month': {
      const { year, month } = dateOf(day);
      const firstOf = (months: number): Day => Date.UTC(year, month - 1 + months, 1) / MS_PER_DAY;
      return { from: firstOf(shift), to: firstOf(shift + 1) - 1 };
    }
  }
}

export function widen({ from, to }: DayRange, period: Period, weekStart?: WeekStart): DayRange {
  return { from: periodAt(from, period, 0, weekStart).from, to: periodAt(to, period, 0, weekStart).to };
}

/** The whole periods that a range touches, in order. */
export function periodsOf({ from, to }: DayRange, period: Period, weekStart?: WeekStart): DayRange[] {
  const periods: DayRange[] = [];
  for (let day = from; day <= to; day = periods.at(-1)!.to + 1) {
    periods.push(periodAt(day, period, 0, weekStart));
  }
  return periods;
}
