import type { Schemas, Segment } from '../../../client';
import { lengthOf, type Period, periodBefore, type Span } from './days';

/** One event over some days. Each function here gives the segment behind one of a report's counts. */
type Activity = Span & { event: string };

export type Stage = 'new' | 'returning' | 'resurrected' | 'dormant';

export function lifecycleSegments(current: Activity, period: Period): Record<Stage, Segment> {
  const previous = { ...current, ...periodBefore(period, current.from) };
  const first = { ...current, match: 'first' } as const;
  return {
    new: first,
    returning: { and: [current, previous] },
    resurrected: { and: [current, { not: previous }, { not: first }] },
    dormant: { and: [previous, { not: current }] },
  };
}

export function cohortSegment(activity: Activity, cohort: 'new' | 'active'): Schemas['Selection'] {
  return cohort === 'new' ? { ...activity, match: 'first' } : activity;
}

export function stickinessSegment(activity: Activity, days: number): Segment {
  const atLeast = { ...activity, minDays: days };
  // Nobody has more days than the range, and one more could be past the limit of `minDays`.
  if (days === lengthOf(activity)) return atLeast;
  return { and: [atLeast, { not: { ...activity, minDays: days + 1 } }] };
}
