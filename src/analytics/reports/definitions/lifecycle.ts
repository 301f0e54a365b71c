import { type DayRange, formatRange } from '../../../calendar/day';
import { LIMITS } from '../../../config/limits';
import {
  type Activity,
  activeBefore,
  activeIn,
  and,
  minus,
  type UserSet,
  type Where,
} from '../../../sets/user-set';
import { runningUnions } from '../../../sets/windows';
import type { Defaults } from '../../segments/selection';
import { boundsOf, type Report, Timeline } from '../report';
import type { LifecycleLists, PeriodQuery, ReportRange } from '../report.dto';

type Lifecycle = Record<'new' | 'returning' | 'resurrected' | 'dormant', UserSet>;

/** Splits a period's users by what they did before it. `everBefore` includes `previous`. */
function lifecycleOf(current: UserSet, previous: UserSet, everBefore: UserSet): Lifecycle {
  const back = and(current, everBefore);
  return {
    new: minus(current, everBefore),
    returning: and(back, previous),
    resurrected: minus(back, previous),
    dormant: minus(previous, back),
  };
}

/** The lifecycle of each of some consecutive periods, which follow `preceding`. */
function lifecyclesOf(activity: Activity, preceding: DayRange, periods: readonly DayRange[]): Lifecycle[] {
  const active = [preceding, ...periods].map((period) => activeIn(activity, period));
  const everBefore = runningUnions(active, activeBefore(activity, preceding.from));
  return periods.map((_, index) => lifecycleOf(active[index + 1]!, active[index]!, everBefore[index + 1]!));
}

export function lifecycleReport(
  input: PeriodQuery,
  defaults: Defaults,
  where?: Where,
): Report<ReportRange, LifecycleLists> {
  const activity = { event: input.event ?? defaults.event, where };
  const timeline = new Timeline(input, defaults, { most: LIMITS.reportPoints, noun: 'points' });
  const { preceding, periods, range } = timeline;
  const lifecycles = lifecyclesOf(activity, preceding, periods);
  return {
    name: 'lifecycle',
    head: formatRange(range),
    subjects: [{ ...activity, range: { from: preceding.from, to: range.to } }],
    audience: timeline.usersOf(activity),
    sets: lifecycles.flatMap((sets) => Object.values(sets)),
    listsOf: (countOf) => ({
      points: lifecycles.map((sets, index) => ({
        ...boundsOf(periods[index]!),
        new: countOf(sets.new),
        returning: countOf(sets.returning),
        resurrected: countOf(sets.resurrected),
        dormant: countOf(sets.dormant),
        partial: timeline.isPartial(periods[index]!),
      })),
    }),
    columns: ['start', 'end', 'new', 'returning', 'resurrected', 'dormant', 'partial'],
    rowsOf: ({ points }) => points,
  };
}
