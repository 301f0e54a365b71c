import { type Day, type DayRange, formatDay } from '../../calendar/day';
import { type Period, periodAt, periodsOf, widen } from '../../calendar/period';
import { type RangeInput, resolveReportRange } from '../../calendar/range';
import type { WeekStart } from '../../config/settings';
import { grouped, InputError } from '../../errors';
import { type Activity, activeIn, or, type UserSet } from '../../sets/user-set';
import type { Defaults } from '../segments/selection';
import type { EventSubject, Subject } from '../warnings';

/** What a report counts, and where the counts go. `ReportService` adds filters, groups, CSV and warnings. */
export interface Report<Head, Lists> {
  name: string;
  /** The fields of the reply that no group repeats, such as its range. */
  head: Head;
  /** The event that `where` narrows comes first. */
  subjects: Subject[];
  /** The users who did the event in the range, by whom groups are ranked. */
  audience: UserSet;
  sets: UserSet[];
  listsOf: (countOf: (set: UserSet) => number) => Lists;
  /** The lists as a table, for CSV. */
  columns: string[];
  rowsOf: (lists: Lists) => object[];
}

export const narrowedEventOf = ({ subjects }: { subjects: Subject[] }): EventSubject =>
  subjects.find((subject) => 'event' in subject)!;

/** A report's lists, from the sizes of its sets in their order. */
export function listsOf<Lists>(report: Report<unknown, Lists>, counts: readonly number[]): Lists {
  const places = new Map(report.sets.map((set, index) => [set, index]));
  return report.listsOf((set) => counts[places.get(set)!]!);
}

interface TimelineInput extends RangeInput {
  period?: Period;
  weekStart?: WeekStart;
}

/** A report's range, widened to whole periods, and those of them that have begun. */
export class Timeline {
  readonly range: DayRange;
  readonly periods: DayRange[];
  /** The period before the range. */
  readonly preceding: DayRange;
  private readonly today: Day;
  private readonly allPeriods: DayRange[];

  constructor(input: TimelineInput, defaults: Defaults, limit: { most: number; noun: string }) {
    const { period = 'day', weekStart = defaults.weekStart } = input;
    this.today = defaults.today;
    this.range = widen(resolveReportRange(input, this.today, period, weekStart), period, weekStart);
    this.preceding = periodAt(this.range.from, period, -1, weekStart);
    this.allPeriods = periodsOf(this.range, period, weekStart);
    this.periods = this.allPeriods.filter(({ from }) => from <= this.today);
    if (this.periods.length > limit.most) {
      throw new InputError(
        `from and to give ${grouped(this.periods.length)} ${limit.noun}; the limit is ${grouped(limit.most)}. ` +
          'Shorten the range, or choose a longer period',
      );
    }
  }

  isPartial({ to }: DayRange): boolean {
    return to >= this.today;
  }

  /** The users of the whole range. It is a union of periods, so that it shares their work. */
  usersOf(activity: Activity): UserSet {
    return or(...this.allPeriods.map((period) => activeIn(activity, period)));
  }
}

export function boundsOf({ from, to }: DayRange): { start: string; end: string } {
  return { start: formatDay(from), end: formatDay(to) };
}
