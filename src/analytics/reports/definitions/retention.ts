import { type Day, type DayRange, formatRange } from '../../../calendar/day';
import { LIMITS } from '../../../config/limits';
import { sumOf } from '../../../lists';
import {
  type Activity,
  activeBefore,
  activeIn,
  and,
  minus,
  NOBODY,
  type UserSet,
  type Where,
} from '../../../sets/user-set';
import { runningUnions } from '../../../sets/windows';
import type { Defaults } from '../../segments/selection';
import { boundsOf, type Report, Timeline } from '../report';
import type { ReportRange, RetentionLists, RetentionQuery } from '../report.dto';

interface RetentionOptions extends Required<Pick<RetentionQuery, 'cohort' | 'mode'>> {
  entry: Activity;
  returnEvent: string;
  /** The range's last day. It lies after the last period if that is the current one. */
  lastDay: Day;
}

interface Cohort {
  size: UserSet;
  /** Element `k` is for `k` periods later. */
  retained: UserSet[];
}

/** How many of each period's cohort came back in each period since. */
export function retentionReport(
  input: RetentionQuery,
  defaults: Defaults,
  where?: Where,
): Report<ReportRange, RetentionLists> {
  const { event = defaults.event, returnEvent = event, cohort = 'new', mode = 'on' } = input;
  const entry = { event, where };
  const timeline = new Timeline(input, defaults, { most: LIMITS.cohorts, noun: 'cohorts' });
  const { periods, range } = timeline;
  const sets = cohortsOf(periods, { entry, returnEvent, cohort, mode, lastDay: range.to });
  return {
    name: 'retention',
    head: formatRange(range),
    subjects: [
      { ...entry, range },
      { event: returnEvent, range },
    ],
    audience: timeline.usersOf(entry),
    sets: sets.flatMap(({ size, retained }) => [size, ...retained]),
    listsOf: (countOf) => {
      const cohorts = sets.map(({ size, retained }, index) => ({
        ...boundsOf(periods[index]!),
        size: countOf(size),
        retained: retained.map((users, distance) => ({
          count: countOf(users),
          partial: timeline.isPartial(periods[index + distance]!),
        })),
      }));
      return { cohorts, overall: overallRates(cohorts) };
    },
    columns: ['start', 'end', 'size', 'periodsLater', 'count', 'partial'],
    rowsOf: ({ cohorts }) =>
      cohorts.flatMap(({ retained, ...bounds }) =>
        retained.map((cell, periodsLater) => ({ ...bounds, periodsLater, ...cell })),
      ),
  };
}

/** The cohort of each of some consecutive periods, and who of it came back in each period since. */
function cohortsOf(periods: readonly DayRange[], options: RetentionOptions): Cohort[] {
  const returners = returnersOf(periods, options);
  return membersOf(periods, options).map((members, index) => ({
    size: members,
    retained: returners.slice(index).map((returned) => and(members, returned)),
  }));
}

function membersOf(periods: readonly DayRange[], { entry, cohort }: RetentionOptions): UserSet[] {
  const active = periods.map((period) => activeIn(entry, period));
  if (cohort === 'active' || !periods[0]) return active;
  const everBefore = runningUnions(active, activeBefore(entry, periods[0].from));
  return active.map((users, index) => minus(users, everBefore[index]!));
}

function returnersOf(
  periods: readonly DayRange[],
  { returnEvent, mode, lastDay }: RetentionOptions,
): UserSet[] {
  const active = periods.map((period) => activeIn(returnEvent, period));
  if (mode === 'on') return active;
  const last = periods.at(-1);
  const later = last ? activeIn(returnEvent, { from: last.to + 1, to: lastDay }) : NOBODY;
  return runningUnions(active.toReversed(), later).slice(1).reverse();
}

/** For each distance, the share retained over all cohorts whose cell is complete. */
function overallRates(cohorts: RetentionLists['cohorts']): (number | null)[] {
  return (cohorts[0]?.retained ?? []).map((_, distance) => {
    const complete = cohorts.filter(({ retained }) => retained[distance]?.partial === false);
    const size = sumOf(complete.map((cohort) => cohort.size));
    return size === 0 ? null : sumOf(complete.map(({ retained }) => retained[distance]!.count)) / size;
  });
}
