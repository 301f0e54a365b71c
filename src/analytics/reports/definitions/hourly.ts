import { formatRange } from '../../../calendar/day';
import { resolveRange } from '../../../calendar/range';
import { formatInstant } from '../../../calendar/span';
import { seenIn } from '../../../sets/recent';
import { or } from '../../../sets/user-set';
import type { KnownTimes } from '../../recent-times';
import type { Defaults } from '../../segments/selection';
import type { Report } from '../report';
import type { HourlyLists, HourlyQuery, ReportRange } from '../report.dto';

/** The distinct users of each known hour of some days, whatever their event. */
export function hourlyReport(
  input: HourlyQuery,
  { today }: Defaults,
  times: KnownTimes,
): Report<ReportRange, HourlyLists> {
  const range = resolveRange(input, today, (to) => to - 1);
  const hours = times.hours().filter(({ day }) => day >= range.from && day <= range.to);
  const sets = hours.map((hour) => seenIn([hour]));
  return {
    name: 'hourly',
    head: formatRange(range),
    subjects: times.subjectsOf(hours),
    audience: or(...sets),
    sets,
    listsOf: (countOf) => ({
      points: hours.map((hour, index) => ({
        start: formatInstant(hour.start),
        count: countOf(sets[index]!),
        partial: times.isPartial(hour),
      })),
    }),
    columns: ['start', 'count', 'partial'],
    rowsOf: ({ points }) => points,
  };
}
