import { formatRange } from '../../../calendar/day';
import { resolveReportRange } from '../../../calendar/range';
import { LIMITS } from '../../../config/limits';
import { grouped, InputError } from '../../../errors';
import type { Where } from '../../../sets/user-set';
import { daysOfSteps, daysReadBy, DEFAULT_FUNNEL_DAYS, usersOfSteps } from '../../segments/funnel';
import type { Defaults } from '../../segments/selection';
import type { Report } from '../report';
import type { FunnelHead, FunnelLists, FunnelQuery } from '../report.dto';

/** The users who reached each of some steps in order. */
export function funnelReport(
  input: FunnelQuery,
  { today }: Defaults,
  where?: Where,
): Report<FunnelHead, FunnelLists> {
  const { steps, within = DEFAULT_FUNNEL_DAYS } = input;
  const range = resolveReportRange(input, today);
  const funnel = { steps, range, within, where };
  if (daysReadBy(funnel) > LIMITS.segmentDays) {
    throw new InputError(
      `from, to and within give ${grouped(daysReadBy(funnel))} days over all steps; ` +
        `the limit is ${grouped(LIMITS.segmentDays)}`,
    );
  }
  const sets = usersOfSteps(funnel);
  const partial = range.to + within - 1 >= today;
  return {
    name: 'funnel',
    head: { ...formatRange(range), within, partial },
    subjects: daysOfSteps(funnel),
    audience: sets[0]!,
    sets,
    listsOf: (countOf) => ({ steps: steps.map((event, index) => ({ event, count: countOf(sets[index]!) })) }),
    columns: ['step', 'event', 'count', 'partial'],
    rowsOf: (lists) => lists.steps.map((step, index) => ({ step: index + 1, ...step, partial })),
  };
}
