import type { Segment } from '../../../client';
import type { Service } from '../service/service-context';
import { latestOf, type Range, readRange, shift } from '../text/days';
import { type Division, startOf } from '../text/periods';
import { DEFAULT_FUNNEL_DAYS, delayOf, type Leaf, leavesIn } from './segment-tree';

/** The events that decide who is in a segment, and the last day on which they do. */
export interface Reach {
  events: string[];
  to: string;
}

/** One that only asks about traits, minutes or hours reaches no event and no day. */
export function reachOf(segment: Segment, service: Service): Reach | undefined {
  const reaches = leavesIn(segment).flatMap((leaf) => reachOfLeaf(leaf, service) ?? []);
  if (reaches.length === 0) return undefined;
  return {
    events: [...new Set(reaches.flatMap(({ events }) => events))],
    to: latestOf(...reaches.map(({ to }) => to)),
  };
}

function reachOfLeaf(leaf: Leaf, service: Service): Reach | undefined {
  const { today, defaultEvent, savedSegments } = service;
  if ('trait' in leaf || 'online' in leaf || 'hour' in leaf) return undefined;
  if ('saved' in leaf) {
    const saved = savedSegments.find(({ name }) => name === leaf.saved);
    return saved && reachOf(saved.segment, service);
  }
  if ('after' in leaf) {
    const { after, did = defaultEvent } = leaf;
    return {
      events: [after.event ?? defaultEvent, did],
      to: endOfPeriods(after, delayOf(leaf)[1]!, leaf, service),
    };
  }
  const to = 'period' in leaf ? endOfPeriods(leaf, 0, leaf, service) : readRange(leaf, today).to;
  if ('funnel' in leaf) {
    return { events: leaf.funnel, to: shift(to, (leaf.within ?? DEFAULT_FUNNEL_DAYS) - 1) };
  }
  return { events: [leaf.event ?? defaultEvent], to: leaf.match === 'ever' ? today : to };
}

/** The last day of a range's whole periods, and of so many after them. */
function endOfPeriods(range: Range, later: number, given: Partial<Division>, service: Service): string {
  const division = { period: given.period ?? 'day', weekStart: given.weekStart ?? service.weekStart };
  return shift(startOf(division, readRange(range, service.today).to, later + 1), -1);
}
