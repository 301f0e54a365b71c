import { MS_PER_HOUR, MS_PER_MINUTE } from '../calendar/day';
import { type Span, spansBetween } from '../calendar/span';
import type { Zone } from '../calendar/zone';
import { LIMITS } from '../config/limits';
import { or, type UserSet } from './user-set';

/** The users with a visit of any event in any of some minutes or hours. */
export const seenIn = (spans: readonly Span[]): UserSet =>
  or(...spans.map((span) => ({ kind: 'span' as const, span })));

/** The clock minute under way, and so many before it. */
export function lastMinutes(count: number, now: number, zone: Zone): Span[] {
  return spansBetween('minute', now - count * MS_PER_MINUTE, now, zone);
}

/** The instant from which no question may name a span any more, with this `RECENT_HOURS`. */
export function keptUntil({ unit, end }: Span, recentHours: number): number {
  return end + (unit === 'hour' ? recentHours * MS_PER_HOUR : LIMITS.onlineMinutes * MS_PER_MINUTE);
}
