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

/** One end of a range in words that stay true as the days pass, such as "3 days ago". */
export function nameOfDay(day: string | undefined, today: string, end: keyof Span = 'to'): string {
  const ago = daysAgoOf(day);
  if (ago === undefined) return formatDay(readRange({ [end]: day }, today)[end]);
  return ago < 2 ? daysAgo(ago) : `${counted(ago, 'day')} ago`;
}

/** The same for a whole range, such as "7 days to yesterday". */
export function nameOfRange(range: Range, today: string): string {
  const [first, last, span] = [daysAgoOf(range.from), daysAgoOf(range.to), readRange(range, today)];
  if (first === undefined && last === undefined) return formatSpan(span);
  if (first === last) return nameOfDay(range.to, today);
  if (first === undefined || last === undefined || last > 1) {
    return `${nameOfDay(range.from, today, 'from')} to ${nameOfDay(range.to, today)}`;
  }
  const days = counted(lengthOf(span), 'day');
  return last === 0 ? `last ${days}` : `${days} to yesterday`;
}
