import type { Input, Schemas, Segment } from '../../../../client';
import type { Address } from '../../address/parameters';
import { LIMITS } from '../../controls/objections';
import type { Audience } from '../../reports/audiences';
import { type Query, type Scope, scopeOf } from '../../reports/scope';
import type { AfterLeaf } from '../../segments/segment-tree';
import type { Service } from '../../service/service-context';
import { shift, type Span } from '../../text/days';
import { formatSpan } from '../../text/format';
import { type Division, startOf } from '../../text/periods';
import { named } from '../../text/wording';

export type RetentionQuery = Query &
  Division &
  Required<Pick<Input<'reportRetention'>, 'event' | 'cohort' | 'mode' | 'returnEvent'>> & {
    periods?: number;
  };

export type Cohorts = Pick<Schemas['RetentionReport'], 'cohorts' | 'overall' | 'overallCounts'>;

export function readRetention(address: Address, service: Service): { scope: Scope; query: RetentionQuery } {
  const scope = scopeOf(address, service, { period: 'week', mostPeriods: LIMITS.cohorts });
  const { event } = scope;
  const { cohort = 'new', mode = 'on', returnEvent = event } = address;
  const periods = address.periods === undefined ? undefined : Number(address.periods);
  return { scope, query: { ...scope.query, ...scope.division, event, cohort, mode, returnEvent, periods } };
}

const endOf = (division: Division, day: string, later: number): string =>
  shift(startOf(division, day, later + 1), -1);

/** The last day on which the cohort that begins on `start` is followed. `lastDay` ends the report's range. */
const followedTo = (query: RetentionQuery, start: string, lastDay: string): string =>
  query.periods === undefined ? lastDay : endOf(query, start, query.periods);

/** "Or after" reaches as far as a cohort is followed, so until then a visit today can raise any of its cells. */
export const isGrowing = (query: RetentionQuery, start: string, lastDay: string, today: string): boolean =>
  query.mode === 'onOrAfter' && followedTo(query, start, lastDay) >= today;

/** The days on which a return counts for a cohort's cell. They may lie past the last cohort. */
export function returnDays(query: RetentionQuery, start: string, distance: number, lastDay: string): Span {
  const to = query.mode === 'on' ? endOf(query, start, distance) : followedTo(query, start, lastDay);
  return { from: startOf(query, start, distance), to };
}

/** The members of the cohorts of some days, and the words for them. */
export function membersOf(
  { event, cohort }: RetentionQuery,
  { where }: Audience<Cohorts>,
  span: Span,
): { who: string; members: AfterLeaf['after'] } {
  return {
    who: `${cohort === 'new' ? 'First did' : 'Did'} ${named(event)}, ${formatSpan(span)}`,
    members: { event, where, ...span, match: cohort === 'new' ? 'first' : undefined },
  };
}

/** Those of some new cohorts who came back so many periods after their own. */
export function returnersOf(
  { returnEvent, mode, periods, period, weekStart }: RetentionQuery,
  members: AfterLeaf['after'],
  distance: number,
  lastDay: string,
): Segment {
  const returned = { after: members, did: returnEvent, period, weekStart };
  if (mode === 'on') return { ...returned, periods: [distance, distance] };
  if (periods !== undefined) return { ...returned, periods: [distance, periods] };
  return { ...returned, periods: [distance, LIMITS.daysAfter], until: lastDay };
}
