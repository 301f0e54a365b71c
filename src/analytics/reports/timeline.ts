import { type Day, type DayRange, formatDay } from '../../calendar/day';
import { type Period, periodsOf, widen } from '../../calendar/period';
import { type RangeInput, resolveReportRange } from '../../calendar/range';
import { grouped, InputError } from '../../errors';

export interface TimelineInput extends RangeInput {
  period?: Period;
}

/** A report's range, widened to whole periods, and those of them that have begun. */
export class Timeline {
  readonly period: Period;
  readonly range: DayRange;
  readonly periods: DayRange[];

  constructor(
    input: TimelineInput,
    private readonly today: Day,
    limit: { most: number; noun: string },
  ) {
    this.period = input.period ?? 'day';
    this.range = widen(resolveReportRange(input, today, this.period), this.period);
    this.periods = periodsOf(this.range, this.period).filter(({ from }) => from <= today);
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
}

export function boundsOf({ from, to }: DayRange): { start: string; end: string } {
  return { start: formatDay(from), end: formatDay(to) };
}
