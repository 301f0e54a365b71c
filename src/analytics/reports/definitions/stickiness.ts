import { formatRange } from '../../../calendar/day';
import { checkLength, resolveReportRange } from '../../../calendar/range';
import { LIMITS } from '../../../config/limits';
import { exactly, tallyOf } from '../../../sets/tally';
import { eachDay, or, type Where } from '../../../sets/user-set';
import type { Defaults } from '../../segments/selection';
import type { Report } from '../report';
import type { PeriodQuery, ReportRange, StickinessLists } from '../report.dto';

/** The users who were active on exactly 1, 2, … days of a range. */
export function stickinessReport(
  input: PeriodQuery,
  defaults: Defaults,
  where?: Where,
): Report<ReportRange, StickinessLists> {
  const activity = { event: input.event ?? defaults.event, where };
  const range = checkLength(resolveReportRange(input, defaults.today), LIMITS.countedDays, 'stickiness');
  const days = eachDay(activity, range);
  const tally = tallyOf(days);
  const sets = days.map((_, index) => exactly(tally, index + 1));
  return {
    name: 'stickiness',
    head: formatRange(range),
    subjects: [{ ...activity, range }],
    audience: or(...tally),
    sets,
    listsOf: (countOf) => ({
      buckets: sets.map((users, index) => ({ days: index + 1, count: countOf(users) })),
    }),
    columns: ['days', 'count'],
    rowsOf: ({ buckets }) => buckets,
  };
}
