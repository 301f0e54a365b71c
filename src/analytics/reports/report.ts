import { type Day, type DayRange, formatDay } from '../../calendar/day';
import { type Period, periodAt, periodsOf, widen } from '../../calendar/period';
import { type RangeInput, resolveReportRange } from '../../calendar/range';
import type { WeekStart } from '../../config/settings';
import { grouped, InputError } from '../../errors';
import { type Activity, activeIn, or, type UserSet } from '../../sets/user-set';
import type { Warned } from '../question.dto';
import type { Defaults } from '../segments/selection';
import type { EventSubject, Subject } from '../warnings';

export type CountOf = (set: UserSet) => number;

/** What a report counts. `ReportService` adds filters, groups, CSV and warnings. */
export interface Outline<Head, Lists> {
  name: string;
  /** The fields of the reply that no group repeats, such as its range. */
  head: Head;
  /** The event that `where` narrows comes first. */
  subjects: Subject[];
  /** The users who did the event in the range, by whom groups are ranked. */
  audience: UserSet;
  sets: UserSet[];
  /** The lists as a table, for CSV. */
  columns: string[];
  rowsOf: (lists: Lists) => object[];
}

/** A report whose lists come from one count of each set. A breakdown repeats them for each group. */
export interface Report<Head, Lists> extends Outline<Head, Lists> {
  listsOf: (countOf: CountOf) => Lists;
  /** For a funnel that follows each attempt by itself: how many days that takes. */
  attemptDays?: number;
}

/** A report that counts its sets for each value of a trait, and sets the values side by side. */
export interface Comparison<Head, Lists> extends Outline<Head, Lists> {
  /** Gets the values that some of the audience have, in order. */
  compare: (values: { value: string; countOf: CountOf }[], audience: AudienceSize) => Lists & Warned;
}

export interface AudienceSize {
  all: number;
  /** Those who have a value of the trait. An account counts once, however many values its users have. */
  withValue: number;
}

export const narrowedEventOf = ({ subjects }: { subjects: Subject[] }): EventSubject =>
  subjects.find((subject) => 'event' in subject)!;

/** Looks up the size of a set, given those of all sets in their order. */
export function countsBySet(sets: readonly UserSet[], counts: readonly number[]): CountOf {
  const places = new Map(sets.map((set, index) => [set, index]));
  return (set) => counts[places.get(set)!]!;
}

export const listsOf = <Lists>(report: Report<unknown, Lists>, counts: readonly number[]): Lists =>
  report.listsOf(countsBySet(report.sets, counts));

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
