import type { Schemas, Segment } from '../../../client';
import { lengthOf, type Span } from '../text/days';
import { type Division, periodBefore } from '../text/periods';

/** One event over some days. Each function here gives the segment behind one of a report's counts. */
type Activity = Span & { event: string };

export type Stage = 'new' | 'returning' | 'resurrected' | 'dormant';

export function lifecycleSegments(current: Activity, division: Division): Record<Stage, Segment> {
  const previous = { ...current, ...periodBefore(division, current.from) };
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

/** The users who came as far as the last of these steps. */
export function funnelSegment(steps: string[], span: Span, within: number): Segment {
  return steps.length === 1 ? { event: steps[0], ...span } : { funnel: steps, ...span, within };
}
