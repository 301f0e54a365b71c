/**
 * A day is the service's text for it, `2020-05-17`. All arithmetic is in UTC, so the browser's own
 * zone plays no part.
 */
export interface Span {
  from: string;
  to: string;
}

export const PERIODS = ['day', 'week', 'month'] as const;
export type Period = (typeof PERIODS)[number];

const MS_PER_DAY = 86_400_000;

export const shift = (day: string, days: number): string =>
  new Date(Date.parse(day) + days * MS_PER_DAY).toISOString().slice(0, 10);

export const lengthOf = ({ from, to }: Span): number => (Date.parse(to) - Date.parse(from)) / MS_PER_DAY + 1;

export const daysOf = (span: Span): string[] =>
  Array.from({ length: lengthOf(span) }, (_, index) => shift(span.from, index));

export const daysEndingOn = (to: string, days: number): Span => ({ from: shift(to, 1 - days), to });

/** The first of the last `days` days, spelled so that a shared address moves on with today. */
export const startOfLast = (days: number): string => `-${days - 1}d`;

export const spanOf = ({ start, end }: { start: string; end: string }): Span => ({ from: start, to: end });

/** Monday is 0. */
export const weekdayOf = (day: string): number => (new Date(day).getUTCDay() + 6) % 7;

export function startOf(period: Period, day: string): string {
  if (period === 'month') return `${day.slice(0, 8)}01`;
  return period === 'week' ? shift(day, -weekdayOf(day)) : day;
}

export function periodBefore(period: Period, start: string): Span {
  const to = shift(start, -1);
  return { from: startOf(period, to), to };
}

/** Reads a day as the API does, for the date fields. What the API would refuse gives the empty text. */
export function readDay(text: string, today: string): string {
  if (text === 'today') return today;
  const daysAgo = text === 'yesterday' ? '1' : /^-(\d{1,5})d$/.exec(text)?.[1];
  if (daysAgo) return shift(today, -Number(daysAgo));
  const day = text.replace(/-(\d)\b/g, '-0$1');
  // Date reads much that is no day, and makes March 1 of February 30.
  return !Number.isNaN(Date.parse(day)) && shift(day, 0) === day ? day : '';
}
