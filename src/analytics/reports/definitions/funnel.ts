import { formatRange, lengthOf } from '../../../calendar/day';
import { resolveReportRange } from '../../../calendar/range';
import { LIMITS } from '../../../config/limits';
import { grouped, InputError } from '../../../errors';
import { sumOf } from '../../../lists';
import { minus, NOBODY, type UserSet, type Where } from '../../../sets/user-set';
import {
  attemptDaysOf,
  daysOfSteps,
  DEFAULT_FUNNEL_DAYS,
  type Funnel,
  progressOf,
  subjectsOfFunnel,
  usersOfSteps,
} from '../../segments/funnel';
import type { Defaults } from '../../segments/selection';
import type { Report } from '../report';
import type { FunnelHead, FunnelLists, FunnelQuery } from '../report.dto';

interface FunnelSets {
  reached: UserSet[];
  /** Element `d` holds the users whose quickest attempt ended `d` days after it began. */
  converted?: UserSet[];
}

/** The users who reached each of some steps in order. */
export function funnelReport(
  input: FunnelQuery,
  { today }: Defaults,
  where?: Where,
): Report<FunnelHead, FunnelLists> {
  const { steps, within = DEFAULT_FUNNEL_DAYS, attempts, timing = false } = input;
  const range = resolveReportRange(input, today);
  const funnel = { steps, range, within, attempts, where };
  const attemptDays = timing || attempts === 'any' ? attemptDaysOf(funnel) : 0;
  checkSize(funnel, attemptDays);
  const { reached, converted } = timing ? timed(funnel) : { reached: usersOfSteps(funnel) };
  const partial = range.to + within - 1 >= today;
  return {
    name: 'funnel',
    head: { ...formatRange(range), within, partial },
    subjects: subjectsOfFunnel(funnel),
    audience: reached[0]!,
    // With the last step first, each attempt is followed to its end before the next, so few bitmaps wait at a time.
    sets: [...reached.toReversed(), ...(converted ?? [])],
    attemptDays,
    listsOf: (countOf) => ({
      steps: steps.map((event, index) => ({ event, count: countOf(reached[index]!) })),
      ...(converted && { daysToConvert: converted.map((users, days) => ({ days, count: countOf(users) })) }),
    }),
    columns: ['step', 'event', 'count', 'partial', ...(timing ? ['daysToConvert'] : [])],
    rowsOf: (lists) => [
      ...lists.steps.map((step, index) => ({ step: index + 1, ...step, partial })),
      ...(lists.daysToConvert ?? []).map(({ days, count }) => ({ count, partial, daysToConvert: days })),
    ],
  };
}

function timed(funnel: Funnel): FunnelSets {
  const progress = progressOf(funnel);
  const completed = progress.at(-1)!;
  return {
    reached: progress.map((byDays) => byDays.at(-1)!),
    converted: completed.map((users, days) => minus(users, completed[days - 1] ?? NOBODY)),
  };
}

function checkSize(funnel: Funnel, attemptDays: number): void {
  const days = sumOf(daysOfSteps(funnel).map(({ range }) => lengthOf(range)));
  if (days > LIMITS.segmentDays) {
    throw new InputError(
      `from, to and within give ${grouped(days)} days over all steps; the limit is ${grouped(LIMITS.segmentDays)}`,
    );
  }
  if (attemptDays > LIMITS.attemptDays) {
    throw new InputError(
      `The range's days, times within, times the steps after the first, are ${grouped(attemptDays)}; ` +
        `with attempts=any or timing the limit is ${grouped(LIMITS.attemptDays)}. Shorten the range or within`,
    );
  }
}
