import type { Segment } from '../../../client';
import type { Service } from '../service/service-context';
import { daysAgo, daysAgoOf, moves, type Range } from '../text/days';
import { kindOfRange } from '../text/ranges';
import { type Leaf, leavesIn, mapLeaves } from './segment-tree';

/** Why a segment that is rolled up nightly may not hold the users that one expects. */
export interface Caveat {
  /** `today` if it reaches today itself, and `uses` if a saved segment in it does. Those two have a remedy. */
  cause: 'today' | 'uses' | 'else';
  text: string;
}

function rangeOf(leaf: Leaf): Range | undefined {
  if ('after' in leaf) return leaf.after;
  return 'from' in leaf && leaf.from !== undefined ? leaf : undefined;
}

/** Its range ends today or, for days after entry, even its first entrants are only due today. */
function countsOnToday(leaf: Leaf): boolean {
  const range = rangeOf(leaf);
  if (!range) return false;
  const isDueToday = 'after' in leaf && moves(range.from) && daysAgoOf(range.from) === leaf.days?.[0];
  return daysAgoOf(range.to) === 0 || (isDueToday && moves(range.to));
}

const dayBefore = (day = 'today'): string => (moves(day) ? daysAgo(daysAgoOf(day)! + 1) : day);

function dayEarlier(leaf: Leaf): Leaf {
  const { from, to } = rangeOf(leaf)!;
  const range = { from: dayBefore(from), to: dayBefore(to) };
  if (!('after' in leaf)) return { ...leaf, ...range };
  return { ...leaf, after: { ...leaf.after, ...range }, until: leaf.until && dayBefore(leaf.until) };
}

/**
 * A snapshot is built at midnight, when today has no users, so the ranges that end today go back a day. Those
 * that end just before them go along, or "today and not yesterday" would come to mean nobody.
 */
export function endingYesterday(segment: Segment): Segment {
  const starts = new Set<number | undefined>();
  const endOf = (leaf: Leaf): number => daysAgoOf(rangeOf(leaf)?.to) ?? 0;
  const goesBack = (leaf: Leaf): boolean => countsOnToday(leaf) || starts.has(endOf(leaf) - 1);
  const latestFirst = leavesIn(segment).toSorted((a, b) => endOf(a) - endOf(b));
  for (const leaf of latestFirst) if (goesBack(leaf)) starts.add(daysAgoOf(rangeOf(leaf)!.from));
  return mapLeaves(segment, (leaf) => (goesBack(leaf) ? dayEarlier(leaf) : leaf));
}

/** With the conditions of the saved segments that it uses in place of their names. */
function writtenOut(segment: Segment, service: Service): Segment {
  return mapLeaves(segment, (leaf) => {
    const saved = 'saved' in leaf && service.savedSegments.find(({ name }) => name === leaf.saved);
    return saved ? writtenOut(saved.segment, service) : leaf;
  });
}

const usesToday = (leaf: Leaf, service: Service): boolean =>
  'saved' in leaf && leavesIn(writtenOut(leaf, service)).some(countsOnToday);

/** Others rely on a saved segment as it is, so one that counts on today is copied in, and ended yesterday there. */
export const withCopiesEndingYesterday = (segment: Segment, service: Service): Segment =>
  endingYesterday(
    mapLeaves(segment, (leaf) => (usesToday(leaf, service) ? writtenOut(leaf, service) : leaf)),
  );

/** A day that is no end of its range. */
const hasFixedDay = (leaf: Leaf): boolean => 'hour' in leaf || ('after' in leaf && !moves(leaf.until));

export function caveatsOf(segment: Segment, service: Service): Caveat[] {
  const [own, all] = [leavesIn(segment), leavesIn(writtenOut(segment, service))];
  const used = own.filter((leaf) => 'saved' in leaf).find((leaf) => usesToday(leaf, service));
  const kinds = all.flatMap((leaf) => rangeOf(leaf) ?? []).map(kindOfRange);
  const today = 'includes today, which has no users yet at midnight, so the key may be empty or incomplete.';
  const caveats: [applies: boolean, Caveat['cause'], string][] = [
    [own.some(countsOnToday), 'today', `It ${today}`],
    [used !== undefined, 'uses', `It uses “${used?.saved}”, and that ${today}`],
    [
      kinds.includes('fixed') || all.some(hasFixedDay),
      'else',
      'It has fixed dates, which stay the same every night.',
    ],
    [kinds.includes('fixedStart'), 'else', 'It has a fixed start, so that range grows every night.'],
    [
      kinds.includes('fixedEnd'),
      'else',
      'It has a fixed end, so that range shrinks every night until it fails.',
    ],
    [all.some((leaf) => 'online' in leaf), 'else', 'It takes who is online at the time of the snapshot.'],
  ];
  return caveats.filter(([applies]) => applies).map(([, cause, text]) => ({ cause, text }));
}
