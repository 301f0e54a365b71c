import type { Input, Segment } from '../../../../client';
import type { Address, Where } from '../../address/parameters';
import { LIMITS } from '../../controls/objections';
import { firstSteps } from '../../controls/steps.editor';
import { type Query, type Scope, scopeOf } from '../../reports/scope';
import { DEFAULT_FUNNEL_DAYS } from '../../segments/segment-tree';
import type { Service } from '../../service/service-context';
import { ANY_EVENT } from '../../text/wording';

export type FunnelQuery = Query & Required<Pick<Input<'reportFunnel'>, 'steps' | 'within' | 'attempts'>>;

export function readFunnel(address: Address, service: Service): { scope: Scope; query: FunnelQuery } {
  const scope = scopeOf(address, service, { without: ['event', 'period'], mostPeriods: LIMITS.rangeDays });
  const {
    steps = firstSteps(service, scope.event),
    within = DEFAULT_FUNNEL_DAYS,
    attempts = 'first',
  } = address;
  return { scope, query: { ...scope.query, steps, within: Number(within), attempts } };
}

/** Those who came as far as the last of the query's steps. */
export function funnelSegment({ steps, from, to, within, attempts }: FunnelQuery, where?: Where): Segment {
  if (steps.length === 1) return { event: steps[0], where, from, to };
  return { funnel: steps, where, from, to, within, attempts };
}

export const stepName = (event: string, index: number): string =>
  `${index + 1}. ${event === ANY_EVENT ? 'Any event' : event}`;
