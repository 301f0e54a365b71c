import { type DayRange, formatRange, lengthOf } from '../../../calendar/day';
import { periodAt, periodsOf } from '../../../calendar/period';
import { LIMITS } from '../../../config/limits';
import { grouped, InputError } from '../../../errors';
import { sumOf } from '../../../lists';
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
import type { ReportRange, RetentionLists, RetentionQuery } from '../report.dto';

/** How many of each period's cohort came back in each period since. */
export function retentionReport(
  input: RetentionQuery,
  defaults: Defaults,
  where?: Where,
): Report<ReportRange, RetentionLists> {
  const { event = defaults.event, returnEvent = event, cohort = 'new', mode = 'on' } = input;
  const { period = 'day', weekStart = defaults.weekStart } = input;
  const entry = { event, where };
  const timeline = new Timeline(input, defaults, { most: LIMITS.cohorts, noun: 'cohorts' });
  const { periods, range } = timeline;
  const followed = { from: range.from, to: periodAt(range.to, period, input.periods, weekStart).to };
  if (input.periods !== undefined) checkFollowed(followed);

  const later = periodsOf(followed, period, weekStart);
  const begun = later.filter(({ from }) => from <= defaults.today).length;
  const active = later.map((days) => activeIn(returnEvent, days));
  const returnersOf = returners(active, mode, input.periods);
  const sets = membersOf(periods, entry, cohort).map((members, index) => ({
    size: members,
    retained: returnersOf(index)
      .slice(0, begun - index)
      .map((returned) => and(members, returned)),
  }));
  return {
    name: 'retention',
    head: formatRange(range),
    subjects: [
      { ...entry, range },
      { event: returnEvent, range: followed },
    ],
    audience: timeline.usersOf(entry),
    sets: sets.flatMap(({ size, retained }) => [size, ...retained]),
    listsOf: (countOf) => {
      const cohorts = sets.map(({ size, retained }, index) => ({
        ...boundsOf(periods[index]!),
        size: countOf(size),
        retained: retained.map((users, distance) => ({
          count: countOf(users),
          partial: timeline.isPartial(later[index + distance]!),
        })),
      }));
      const overallCounts = sumsOf(cohorts);
      const overall = overallCounts.map(({ count, size }) => (size === 0 ? null : count / size));
      return { cohorts, overall, overallCounts };
    },
    columns: ['start', 'end', 'size', 'periodsLater', 'count', 'partial'],
    rowsOf: ({ cohorts }) =>
      cohorts.flatMap(({ retained, ...bounds }) =>
        retained.map((cell, periodsLater) => ({ ...bounds, periodsLater, ...cell })),
      ),
  };
}

function checkFollowed(followed: DayRange): void {
  if (lengthOf(followed) <= LIMITS.rangeDays) return;
  throw new InputError(
    `from, to and periods span ${grouped(lengthOf(followed))} days; the limit is ${grouped(LIMITS.rangeDays)}. ` +
      'Ask for fewer periods, or a shorter range',
  );
}

/** The cohort of each of some consecutive periods. */
function membersOf(
  periods: readonly DayRange[],
  entry: Activity,
  cohort: RetentionQuery['cohort'],
): UserSet[] {
  const active = periods.map((period) => activeIn(entry, period));
  if (cohort === 'active' || !periods[0]) return active;
  const everBefore = runningUnions(active, activeBefore(entry, periods[0].from));
  return active.map((users, index) => minus(users, everBefore[index]!));
}

/** From the active users of each period: who counts as back 0, 1, 2, … periods after a cohort's own. */
function returners(
  active: readonly UserSet[],
  mode: RetentionQuery['mode'],
  followed?: number,
): (cohort: number) => UserSet[] {
  const back = (sets: readonly UserSet[]): UserSet[] =>
    mode === 'on' ? [...sets] : runningUnions(sets.toReversed()).slice(1).reverse();
  if (followed !== undefined) return (cohort) => back(active.slice(cohort, cohort + followed + 1));
  // All cohorts are followed to the same end, and so share the work.
  const all = back(active);
  return (cohort) => all.slice(cohort);
}

/** For each distance, the sums over all cohorts whose cell is complete. */
function sumsOf(cohorts: RetentionLists['cohorts']): RetentionLists['overallCounts'] {
  return (cohorts[0]?.retained ?? []).map((_, distance) => {
    const complete = cohorts.filter(({ retained }) => retained[distance]?.partial === false);
    return {
      count: sumOf(complete.map(({ retained }) => retained[distance]!.count)),
      size: sumOf(complete.map(({ size }) => size)),
    };
  });
}
