import { dateOf, type Day, type DayRange, MS_PER_DAY } from './day';

export const PERIODS = ['day', 'week', 'month'] as const;
export type Period = (typeof PERIODS)[number];

const A_MONDAY: Day = 4;

/** The period that holds a day, or the one `shift` periods later. */
export function periodAt(day: Day, period: Period, shift = 0): DayRange {
  switch (period) {
    case 'day':
      return { from: day + shift, to: day + shift };
    case 'week': {
      const from = A_MONDAY + 7 * (Math.floor((day - A_MONDAY) / 7) + shift);
      return { from, to: from + 6 };
    }
    case 'month': {
      const { year, month } = dateOf(day);
      const firstOf = (months: number): Day => Date.UTC(year, month - 1 + months, 1) / MS_PER_DAY;
      return { from: firstOf(shift), to: firstOf(shift + 1) - 1 };
    }
  }
}

export function widen({ from, to }: DayRange, period: Period): DayRange {
  return { from: periodAt(from, period).from, to: periodAt(to, period).to };
}

/** The whole periods that a range touches, in order. */
export function periodsOf({ from, to }: DayRange, period: Period): DayRange[] {
  const periods: DayRange[] = [];
  for (let next = periodAt(from, period); next.from <= to; next = periodAt(next.from, period, 1)) {
    periods.push(next);
  }
  return periods;
}
