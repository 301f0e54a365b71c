import { daysAgo, daysAgoOf, lengthOf, moves, type Range, readRange, type Span } from './days';
import { counted, formatDay, formatSpan } from './format';

/** Which ends of a range stay on their dates while the days pass. */
export type RangeKind = 'moving' | 'fixed' | 'fixedStart' | 'fixedEnd';

export function kindOfRange({ from, to }: Range): RangeKind {
  if (moves(from)) return moves(to) ? 'moving' : 'fixedEnd';
  return moves(to) ? 'fixedStart' : 'fixed';
}

/** The same days as a range of another kind. An end that is to move cannot lie after today. */
export function rangeOfKind(kind: RangeKind, range: Range, today: string): Span {
  const span = readRange(range, today);
  function spell(end: keyof Span, isFixed: boolean): string {
    const day = span[end] || today;
    return isFixed ? day : daysAgo(Math.max(0, lengthOf({ from: day, to: today }) - 1));
  }
  return {
    from: spell('from', kind === 'fixed' || kind === 'fixedStart'),
    to: spell('to', kind === 'fixed' || kind === 'fixedEnd'),
  };
}

/** A range in words that stay true as the days pass, such as "7 days to yesterday". */
export function nameOfRange(range: Range, today: string): string {
  const [first, last, span] = [daysAgoOf(range.from), daysAgoOf(range.to), readRange(range, today)];
  const nameOf = (ago: number | undefined, day: string): string => {
    if (ago === undefined) return formatDay(day);
    return ago < 2 ? daysAgo(ago) : `${counted(ago, 'day')} ago`;
  };
  if (first === undefined && last === undefined) return formatSpan(span);
  if (first === last) return nameOf(last, span.to);
  if (first === undefined || last === undefined || last > 1) {
    return `${nameOf(first, span.from)} to ${nameOf(last, span.to)}`;
  }
  const days = counted(lengthOf(span), 'day');
  return last === 0 ? `last ${days}` : `${days} to yesterday`;
}
