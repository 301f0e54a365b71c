/** A calendar day, as the number of days since 1970-01-01. It has no time zone. */
export type Day = number;

/** Both ends are included. */
export interface DayRange {
  from: Day;
  to: Day;
}

export interface CalendarDate {
  year: number;
  month: number;
  date: number;
}

export const MS_PER_MINUTE = 60_000;
export const MS_PER_HOUR = 60 * MS_PER_MINUTE;
export const MS_PER_DAY = 24 * MS_PER_HOUR;

/** The day of a date, or undefined if the calendar has no such date. */
export function dayOfDate(year: number, month: number, date: number): Day | undefined {
  if (year < 1000 || month < 1 || month > 12 || date < 1) return undefined;
  const time = Date.UTC(year, month - 1, date);
  return date <= 28 || time < Date.UTC(year, month, 1) ? time / MS_PER_DAY : undefined;
}

export function dateOf(day: Day): CalendarDate {
  const time = new Date(day * MS_PER_DAY);
  return { year: time.getUTCFullYear(), month: time.getUTCMonth() + 1, date: time.getUTCDate() };
}

const padded = (value: number, digits: number): string => String(value).padStart(digits, '0');

export function formatDay(day: Day): string {
  const { year, month, date } = dateOf(day);
  return `${padded(year, 4)}-${padded(month, 2)}-${padded(date, 2)}`;
}

export function formatRange({ from, to }: DayRange): { from: string; to: string } {
  return { from: formatDay(from), to: formatDay(to) };
}

export function lengthOf({ from, to }: DayRange): number {
  return to - from + 1;
}

/** The shortest range that holds both. */
export function rangeAround(a: DayRange, b: DayRange): DayRange {
  return { from: Math.min(a.from, b.from), to: Math.max(a.to, b.to) };
}

export function daysOf(range: DayRange): Day[] {
  return Array.from({ length: lengthOf(range) }, (_, index) => range.from + index);
}
