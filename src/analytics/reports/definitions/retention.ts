import { formatRange } from '../../../calendar/day';
import { LIMITS } from '../../../config/limits';
import { sumOf } from '../../../lists';
import { cohortsOf } from './cohorts';
import type { Report, ReportDefaults } from '../report';
import type { ReportRange, RetentionLists } from '../report-reply.dto';
import type { RetentionQuery } from '../report.dto';
import { boundsOf, Timeline } from './timeline';

/** How many of each period's cohort came back in each period since. */
export function retentionReport(
  input: RetentionQuery,
  defaults: ReportDefaults,
): Report<ReportRange, RetentionLists> {
  const { event = defaults.event, returnEvent = event, cohort = 'new', mode = 'on' } = input;
  const timeline = new Timeline(input, defaults, { most: LIMITS.cohorts, noun: 'cohorts' });
  const { periods, range } = timeline;
  const sets = cohortsOf(periods, { event, returnEvent, cohort, mode, lastDay: range.to });
  return {
    name: 'retention',
    head: formatRange(range),
    subjects: [
      { event, range },
      { event: returnEvent, range },
    ],
    audience: timeline.usersOf(event),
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

/** For each distance, the share retained over all cohorts whose cell is complete. */
function overallRates(cohorts: RetentionLists['cohorts']): (number | null)[] {
  return (cohorts[0]?.retained ?? []).map((_, distance) => {
    const complete = cohorts.filter(({ retained }) => retained[distance]?.partial === false);
    const size = sumOf(complete.map((cohort) => cohort.size));
    return size === 0 ? null : sumOf(complete.map(({ retained }) => retained[distance]!.count)) / size;
  });
}
