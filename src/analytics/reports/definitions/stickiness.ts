import { formatRange } from '../../../calendar/day';
import { periodsOf, widen } from '../../../calendar/period';
import { checkLength, resolveReportRange } from '../../../calendar/range';
import { LIMITS } from '../../../config/limits';
import { exactly, tallyEndingIn } from '../../../sets/tally';
import { activeIn, or, type Where } from '../../../sets/user-set';
import type { Defaults } from '../../segments/selection';
import type { Report } from '../report';
import type { PeriodQuery, ReportRange, StickinessLists } from '../report.dto';

/** The users who were active in exactly 1, 2, … days, weeks or months of a range. */
export function stickinessReport(
  input: PeriodQuery,
  defaults: Defaults,
  where?: Where,
): Report<ReportRange, StickinessLists> {
  const { event = defaults.event, period = 'day', weekStart = defaults.weekStart } = input;
  const activity = { event, where };
  const range = widen(resolveReportRange(input, defaults.today, period, weekStart), period, weekStart);
  checkLength(range, LIMITS.countedDays, 'stickiness', period, weekStart);
  const active = periodsOf(range, period, weekStart).map((days) => activeIn(activity, days));
  const tally = tallyEndingIn(active);
  const sets = active.map((_, index) => exactly(tally, index + 1));
  const column = `${period}s`;
  return {
    name: 'stickiness',
    head: formatRange(range),
    subjects: [{ ...activity, range }],
    audience: or(...tally),
    sets,
    listsOf: (countOf) => ({
      buckets: sets.map((users, index) => ({ days: index + 1, count: countOf(users) })),
    }),
    columns: [column, 'count'],
    rowsOf: ({ buckets }) => buckets.map(({ days, count }) => ({ [column]: days, count })),
  };
}
