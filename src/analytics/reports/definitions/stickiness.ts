import { formatRange } from '../../../calendar/day';
import { checkLength, resolveReportRange } from '../../../calendar/range';
import { LIMITS } from '../../../config/limits';
import { exactly, tallyOf } from '../../../sets/tally';
import { eachDay, or } from '../../../sets/user-set';
import type { Report, ReportDefaults } from '../report';
import type { EventReportQuery, ReportRange, StickinessLists } from '../report.dto';

/** The users who were active on exactly 1, 2, … days of a range. */
export function stickinessReport(
  input: EventReportQuery,
  defaults: ReportDefaults,
): Report<ReportRange, StickinessLists> {
  const { event = defaults.event } = input;
  const range = checkLength(resolveReportRange(input, defaults.today), LIMITS.countedDays, 'stickiness');
  const days = eachDay(event, range);
  const tally = tallyOf(days);
  const sets = days.map((_, index) => exactly(tally, index + 1));
  return {
    name: 'stickiness',
    head: formatRange(range),
    subjects: [{ event, range }],
    audience: or(...tally),
    sets,
    listsOf: (countOf) => ({
      buckets: sets.map((users, index) => ({ days: index + 1, count: countOf(users) })),
    }),
    columns: ['days', 'count'],
    rowsOf: ({ buckets }) => buckets,
  };
}
