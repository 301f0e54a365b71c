import type { CallOptions, Segment, UserId } from '../../../client';
import type { RollupName } from '../address/parameters';
import { api } from '../service/api';

/** The users of a list. A rollup is listed from its own key, as it is counted. */
export type Source = Segment | RollupName;

export const PAGE_IDS = 60;

/** The most that the service gives at once. */
const MAX_LIMIT = 10_000;

export const ROLLUPS: Record<RollupName, { title: string; match: 'all' | 'any' }> = {
  week_logined: { title: 'Active on each of the past 7 days', match: 'all' },
  month_loginOnce: { title: 'Active on any of the past 30 days', match: 'any' },
};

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

/**
 * Reads a page from the list's start, so that its number is all that the address needs. A kept cursor would
 * lead only forward, and would hold on to yesterday's days after midnight.
 */
export async function pageOf(
  { source, page }: { source: Source; page: number },
  options: CallOptions,
): Promise<UserId[]> {
  const [start, end] = [(page - 1) * PAGE_IDS, page * PAGE_IDS];
  const ids: UserId[] = [];
  let cursor: string | undefined;
  for (let read = 0; read < end; read += MAX_LIMIT) {
    const part = { limit: Math.min(end - read, MAX_LIMIT), cursor };
    const { userIds, nextCursor } = await (typeof source === 'string'
      ? api.listRollup({ name: source, ...part }, options)
      : api.listSegment({ segment: source, ...part }, options));
    ids.push(...userIds.slice(Math.max(0, start - read)));
    if (nextCursor === null) break;
    cursor = nextCursor;
  }
  return ids;
}
