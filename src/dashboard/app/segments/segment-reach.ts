import type { Segment } from '../../../client';
import type { Service } from '../service/service-context';
import { earliestOf, latestOf, type Range, readRange, shift, type Span } from '../text/days';
import { type Division, startOf } from '../text/periods';
import { ANY_EVENT } from '../text/wording';
import { DEFAULT_FUNNEL_DAYS, delayOf, type Leaf, leavesIn } from './segment-tree';

/** The events and the days that decide who is in a segment. */
export interface Reach extends Span {
  events: string[];
}

/** One that only asks about traits, minutes or hours reaches no event and no day. */
export function reachOf(segment: Segment, service: Service): Reach | undefined {
  const reaches = leavesIn(segment).flatMap((leaf) => reachOfLeaf(leaf, service) ?? []);
  if (reaches.length === 0) return undefined;
  return {
    events: [...new Set(reaches.flatMap(({ events }) => events))],
    from: earliestOf(...reaches.map(({ from }) => from)),
    to: latestOf(...reaches.map(({ to }) => to)),
  };
}

function reachOfLeaf(leaf: Leaf, service: Service): Reach | undefined {
  const { today, defaultEvent, events, savedSegments } = service;
  if ('trait' in leaf || 'online' in leaf || 'hour' in leaf) return undefined;
  if ('saved' in leaf) {
    const saved = savedSegments.find(({ name }) => name === leaf.saved);
    return saved && reachOf(saved.segment, service);
  }
  if ('after' in leaf) {
    const { after, did = defaultEvent } = leaf;
    return {
      events: [after.event ?? defaultEvent, did],
      ...periodsFrom(after, delayOf(leaf)[1]!, leaf, service),
    };
  }
  const { from, to } = 'period' in leaf ? periodsFrom(leaf, 0, leaf, service) : readRange(leaf, today);
  if ('funnel' in leaf) {
    return { events: leaf.funnel, from, to: shift(to, (leaf.within ?? DEFAULT_FUNNEL_DAYS) - 1) };
  }
  const { event = defaultEvent } = leaf;
  if (leaf.match !== 'ever') return { events: [event], from, to };
  const firstDays = events.flatMap(({ name, firstDay }) =>
    [name, ANY_EVENT].includes(event) ? firstDay : [],
  );
  return { events: [event], from: earliestOf(today, ...firstDays), to: today };
}

/** The whole periods of a range, and so many after them. */
function periodsFrom(range: Range, later: number, given: Partial<Division>, service: Service): Span {
  const division = { period: given.period ?? 'day', weekStart: given.weekStart ?? service.weekStart };
  const { from, to } = readRange(range, service.today);
  return { from: startOf(division, from), to: shift(startOf(division, to, later + 1), -1) };
}
