import type { Span } from './days';
import type { Period } from './periods';

const dates = (options: Intl.DateTimeFormatOptions): Intl.DateTimeFormat =>
  new Intl.DateTimeFormat('en', { timeZone: 'UTC', ...options });

const DATES = {
  short: dates({ month: 'short', day: 'numeric' }),
  full: dates({ dateStyle: 'medium' }),
  weekday: dates({ weekday: 'short', month: 'short', day: 'numeric', year: 'numeric' }),
  month: dates({ month: 'short', year: 'numeric' }),
  weekdayName: dates({ weekday: 'short' }),
  monthName: dates({ month: 'short' }),
};
const BYTE_UNITS = ['B', 'kB', 'MB', 'GB', 'TB'];
const EXACT = new Intl.NumberFormat('en');
const COMPACT = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 2 });
const PERCENT = new Intl.NumberFormat('en', { style: 'percent', maximumFractionDigits: 1 });

export const formatDay = (day: string, style: keyof typeof DATES = 'full'): string =>
  DATES[style].format(new Date(day));

export const formatSpan = ({ from, to }: Span): string =>
  DATES.full.formatRange(new Date(from), new Date(to));

export const formatSpanSoFar = (span: Span, today: string): string =>
  `${formatSpan(span)}${span.to >= today ? ', so far' : ''}`;

export function formatPeriod(span: Span, period: Period): string {
  if (period === 'month') return formatDay(span.from, 'month');
  return span.from === span.to ? formatDay(span.from, 'weekday') : formatSpan(span);
}

export const formatTick = (day: string, period: Period): string =>
  formatDay(day, period === 'month' ? 'month' : 'short');

export const formatTime = (time: string, timeZone: string): string =>
  dates({ timeZone, dateStyle: 'medium', timeStyle: 'short' }).format(new Date(time));

export const formatCount = (count: number): string => EXACT.format(count);

/** For an axis, where there is no room for every digit. */
export const formatRoughly = (count: number): string => COMPACT.format(count);

export const counted = (count: number, noun: string): string =>
  `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

/** Rounding never turns somebody into 0%, or nearly everybody into 100%. */
export function formatShare(share: number): string {
  if (share > 0 && share < 0.001) return '<0.1%';
  if (share > 0.999 && share < 1) return '>99.9%';
  return PERCENT.format(share);
}

/** A change as a share of what there was before. Growth from zero has no percentage. */
export const formatGrowth = (change: number, before: number): string =>
  before === 0 ? 'from 0' : formatShare(change / before);

export function formatBytes(bytes: number): string {
  const power = Math.min(BYTE_UNITS.length - 1, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${BYTE_UNITS[power]!}`;
}

export const capitalized = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);
