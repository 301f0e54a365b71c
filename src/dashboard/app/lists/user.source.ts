import type { CallOptions, Schemas, Segment } from '../../../client';
import type { Address } from '../data/address';
import { api } from '../data/api';
import { readSegment, segmentOf } from '../data/segment.tree';

export type RollupName = Schemas['RollupAnswer']['name'];

/** The users of a list. A rollup is listed from its own key, as it is counted. */
export type Source = Segment | RollupName;

export const PAGE_IDS = 60;

export const ROLLUPS: Record<RollupName, { title: string; match: 'all' | 'any' }> = {
  week_logined: { title: 'Active on each of the past 7 days', match: 'all' },
  month_loginOnce: { title: 'Active on any of the past 30 days', match: 'any' },
};

/** The address that opens a list over the current view. */
export const listOf = (title: string, source: Source): Address => ({
  list: typeof source === 'string' ? source : JSON.stringify(source),
  title,
});

export const readSource = (list: string): Source =>
  Object.hasOwn(ROLLUPS, list) ? (list as RollupName) : segmentOf(readSegment(list));

/** The count comes with the segment that holds the same users, to export or to refine. */
export async function countOf(
  source: Source,
  options: CallOptions,
): Promise<{ count: number; segment: Segment }> {
  if (typeof source !== 'string') {
    return { ...(await api.countSegment({ segment: source }, options)), segment: source };
  }
  const { count, event, from, to } = await api.countRollup({ name: source }, options);
  return { count, segment: { event, from, to, match: ROLLUPS[source].match } };
}

export function pageOf(
  { source, cursor }: { source: Source; cursor?: string },
  options: CallOptions,
): Promise<Schemas['Page']> {
  const page = { limit: PAGE_IDS, cursor };
  return typeof source === 'string'
    ? api.listRollup({ name: source, ...page }, options)
    : api.listSegment({ segment: source, ...page }, options);
}
