import { formatRange } from '../../../calendar/day';
import { LIMITS } from '../../../config/limits';
import { InputError } from '../../../errors';
import { activeIn, eachDay, type Where } from '../../../sets/user-set';
import { rollingAtLeast } from '../../../sets/windows';
import type { Defaults } from '../../segments/selection';
import { boundsOf, type Report, Timeline } from '../report';
import type { ActiveLists, ActiveQuery, ReportRange } from '../report.dto';

/** The distinct users of each period, or of the `window` days that end on each day. */
export function activeReport(
  input: ActiveQuery,
  defaults: Defaults,
  where?: Where,
): Report<ReportRange, ActiveLists> {
  const { event = defaults.event, window = 1, minDays = 1 } = input;
  const activity = { event, where };
  const timeline = new Timeline(input, defaults, { most: LIMITS.reportPoints, noun: 'points' });
  checkWindow(input);
  const { periods, range } = timeline;
  const days = { from: range.from - window + 1, to: periods.at(-1)?.to ?? range.from - 1 };
  const sets =
    window > 1
      ? rollingAtLeast(eachDay(activity, days), window, minDays)
      : periods.map((period) => activeIn(activity, period));
  return {
    name: 'active',
    head: formatRange(range),
    subjects: [{ ...activity, range: days }],
    audience: timeline.usersOf(activity),
    sets,
    listsOf: (countOf) => ({
      points: periods.map((period, index) => ({
        ...boundsOf({ from: period.from - window + 1, to: period.to }),
        count: countOf(sets[index]!),
        partial: timeline.isPartial(period),
      })),
    }),
    columns: ['start', 'end', 'count', 'partial'],
    rowsOf: ({ points }) => points,
  };
}

function checkWindow({ period = 'day', window, minDays }: ActiveQuery): void {
  if (window !== undefined && period !== 'day') throw new InputError('window needs period=day');
  if (minDays === undefined) return;
  if (window === undefined)
    throw new InputError("minDays needs window: active on minDays of the window's days");
  if (minDays > window) throw new InputError(`minDays (${minDays}) must not be more than window (${window})`);
}
