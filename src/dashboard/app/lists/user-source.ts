import type { CallOptions, Segment, UserId } from '../../../client';
import type { RollupName } from '../address/parameters';
import { api } from '../service/api';

/** The users of a list. A rollup is listed from its own key, as it is counted. */
export type Source = Segment | RollupName;

export const PAGE_IDS = 60;

/** The most that the service gives at once. */
const MAX_LIMIT = 10_000;

export const ROLLUPS: Record<RollupName, { title: string; match: 'all' | 'any'; from: string }> = {
  week_logined: { title: 'Active on each of the past 7 days', match: 'all', from: '-7d' },
  month_loginOnce: { title: 'Active on any of the past 30 days', match: 'any', from: '-30d' },
};

/** With a `unit`, a list holds the accounts of a segment in place of its users. */
export interface Listing {
  source: Source;
  unit?: string;
}

interface Page {
  /** Of the whole list. */
  count: number;
  segment: Segment;
  /** The one that was asked for, or the last if the list has since become shorter. */
  page: number;
  ids: UserId[];
}

export const lastPageOf = (count: number): number => Math.max(1, Math.ceil(count / PAGE_IDS));

/** A page of a list, and its count at that moment. */
export async function pageOf(
  { page: asked, ...listing }: Listing & { page: number },
  options: CallOptions,
): Promise<Page> {
  const counted = await countOf(listing, options);
  const page = Math.min(asked, lastPageOf(counted.count));
  const { ids, seen, hasMore } = await readPage(listing, page, options);
  // Visits arrive between any two requests, and the count must not differ from the ids.
  return { ...counted, count: hasMore ? Math.max(counted.count, seen + 1) : seen, page, ids };
}

/** The count comes with the segment that holds the same users, to export or to refine. A rollup's moves as it does. */
async function countOf(
  { source, unit }: Listing,
  options: CallOptions,
): Promise<{ count: number; segment: Segment }> {
  if (typeof source !== 'string') {
    return { ...(await api.countSegment({ segment: source, unit }, options)), segment: source };
  }
  const { count, event } = await api.countRollup({ name: source }, options);
  const { from, match } = ROLLUPS[source];
  return { count, segment: { event, from, to: 'yesterday', match } };
}

/**
 * Reads a page from the list's start, so that its number is all that the address needs. A kept cursor would
 * lead only forward, and would hold on to yesterday's days after midnight.
 */
async function readPage(
  listing: Listing,
  page: number,
  options: CallOptions,
): Promise<{ ids: UserId[]; seen: number; hasMore: boolean }> {
  const [start, end] = [(page - 1) * PAGE_IDS, page * PAGE_IDS];
  const ids: UserId[] = [];
  let seen = 0;
  let cursor: string | undefined;
  do {
    const part = { limit: Math.min(end - seen, MAX_LIMIT), cursor };
    const { userIds, nextCursor } = await read(listing, part, options);
    ids.push(...userIds.slice(Math.max(0, start - seen)));
    seen += userIds.length;
    cursor = nextCursor ?? undefined;
  } while (cursor !== undefined && seen < end);
  return { ids, seen, hasMore: cursor !== undefined };
}

async function read(
  { source, unit }: Listing,
  part: { limit: number; cursor?: string },
  options: CallOptions,
): Promise<{ userIds: UserId[]; nextCursor: string | null }> {
  if (typeof source === 'string') return api.listRollup({ name: source, ...part }, options);
  if (unit === undefined) return api.listSegment({ segment: source, ...part }, options);
  const { values, nextCursor } = await api.listUnits({ segment: source, unit, ...part }, options);
  return { userIds: values, nextCursor };
}
