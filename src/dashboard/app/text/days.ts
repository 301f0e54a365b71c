/**
 * A day is the service's text for it, `2020-05-17`. All arithmetic is in UTC, so the browser's own
 * zone plays no part.
 */
export interface Span {
  from: string;
  to: string;
}

/** Days as an address or a segment spells them, such as `-29d` or `2020-05`. The last one defaults to today. */
export type Range = Partial<Span>;

const MS_PER_DAY = 86_400_000;

export const shift = (day: string, days: number): string =>
  new Date(Date.parse(day) + days * MS_PER_DAY).toISOString().slice(0, 10);

export const lengthOf = ({ from, to }: Span): number => (Date.parse(to) - Date.parse(from)) / MS_PER_DAY + 1;

export const daysOf = (span: Span): string[] =>
  Array.from({ length: lengthOf(span) }, (_, index) => shift(span.from, index));

export const daysEndingOn = (to: string, days: number): Span => ({ from: shift(to, 1 - days), to });

/** A day that moves on with today. */
export const daysAgo = (days: number): string => ['today', 'yesterday'][days] ?? `-${days}d`;

/** How far back a moving day lies, also while that is no whole number. A fixed day gives undefined. */
export function daysAgoOf(day = 'today'): number | undefined {
  if (day === 'today' || day === 'yesterday') return day === 'today' ? 0 : 1;
  return /^-.+d$/.test(day) ? Number(day.slice(1, -1)) : undefined;
}

export const moves = (day?: string): boolean => daysAgoOf(day) !== undefined;

/** The first of the last `days` days, spelled so that a shared address moves on with today. */
export const startOfLast = (days: number): string => `-${days - 1}d`;

export const spanOf = ({ start, end }: { start: string; end: string }): Span => ({ from: start, to: end });

export const earliestOf = (...days: string[]): string => days.toSorted()[0]!;

export const latestOf = (...days: string[]): string => days.toSorted().at(-1)!;

/** Reads a day as the API does. What the API would refuse gives the empty text. */
function readDay(text: string, today: string): string {
  if (/^(today|yesterday|-\d{1,5}d)$/.test(text)) return shift(today, -daysAgoOf(text)!);
  const day = text.replace(/-(\d)\b/g, '-0$1');
  // Date reads much that is no day, and makes March 1 of February 30.
  return !Number.isNaN(Date.parse(day)) && shift(day, 0) === day ? day : '';
}

/** Reads one end of a range: a day, or a month. */
function readDays(text: string, today: string): Span {
  const isMonth = /^\d{4}-\d\d?$/.test(text);
  const from = readDay(isMonth ? `${text}-01` : text, today);
  if (!isMonth || !from) return { from, to: from };
  // No month has more than 31 days, so this day lies in the next one.
  const later = shift(from, 31);
  return { from, to: shift(later, -Number(later.slice(-2))) };
}

export const readRange = ({ from = '', to = 'today' }: Range, today: string): Span => ({
  from: readDays(from, today).from,
  to: readDays(to, today).to,
});

/** Where a range of so many days begins. It moves if its end does. */
export function startOfDaysUpTo(to: string | undefined, days: number, today: string): string {
  const lastDay = readRange({ to }, today).to;
  if (!lastDay) return startOfLast(days);
  return moves(to) ? startOfLast(days + daysAgoOf(to)!) : daysEndingOn(lastDay, days).from;
}
