import { type Day, type DayRange, lengthOf } from '../../calendar/day';
import { type Period, periodsOf, widen } from '../../calendar/period';
import { checkLength, type RangeInput, resolveRange } from '../../calendar/range';
import { LIMITS } from '../../config/limits';
import type { Settings, WeekStart } from '../../config/settings';
import { InputError } from '../../errors';
import { atLeast, tallyOf } from '../../sets/tally';
import {
  activeBefore,
  activeIn,
  activeThroughout,
  eachDay,
  everActive,
  minus,
  or,
  type UserSet,
  type Where,
} from '../../sets/user-set';
import { rollingAtLeast } from '../../sets/windows';
import { parseWhere } from '../where';

export const MATCHES = ['any', 'all', 'first', 'ever'] as const;
export type Match = (typeof MATCHES)[number];

export interface SelectionInput extends RangeInput {
  event?: string;
  match?: Match;
  minDays?: number;
  within?: number;
  minStreak?: number;
  minPeriods?: number;
  period?: Period;
  weekStart?: WeekStart;
  where?: unknown;
}

/** A selection with its defaults filled in and its days resolved. */
export type ResolvedSelection = { event: string; where?: Where } & (
  | { match: 'ever'; range?: undefined }
  | { match: 'any' | 'all' | 'first'; range: DayRange }
  | { match: 'minDays'; range: DayRange; minDays: number; within?: number }
  | { match: 'minPeriods'; range: DayRange; minPeriods: number; period: Period; weekStart: WeekStart }
);

/** What a request's defaults and relative days mean. */
export interface Defaults {
  today: Day;
  event: string;
  weekStart: WeekStart;
}

export const defaultsOf = ({ defaultEvent: event, weekStart }: Settings, today: Day): Defaults => ({
  today,
  event,
  weekStart,
});

/** Each refusal begins with a field's name, so that a segment can put its path before it. */
export function resolveSelection(input: SelectionInput, defaults: Defaults): ResolvedSelection {
  checkRule(input);
  const { event = defaults.event, match = 'any', minStreak, minDays = minStreak, within = minStreak } = input;
  const where = parseWhere(input.where);
  if (match === 'ever') {
    if (input.from === undefined && input.to === undefined) return { event, where, match };
    throw new InputError('match=ever covers all days; leave out from and to');
  }
  const range = resolveRange(input, defaults.today);
  const { minPeriods, period, weekStart = defaults.weekStart } = input;
  if (minPeriods !== undefined && period !== undefined) {
    const whole = checkLength(
      widen(range, period, weekStart),
      LIMITS.countedDays,
      'minPeriods',
      period,
      weekStart,
    );
    return { event, where, match: 'minPeriods', range: whole, minPeriods, period, weekStart };
  }
  if (minDays === undefined) return { event, where, match, range };
  if (within === undefined) checkLength(range, LIMITS.countedDays, 'minDays');
  else checkLength(range, LIMITS.slidingDays, minStreak === undefined ? 'within' : 'minStreak');
  return { event, where, match: 'minDays', range, minDays, within };
}

function checkRule({
  match,
  minDays,
  within,
  minStreak,
  minPeriods,
  period,
  weekStart,
}: SelectionInput): void {
  if (minPeriods === undefined) {
    if (period !== undefined) throw new InputError('period needs minPeriods: active in so many periods');
    if (weekStart !== undefined) throw new InputError('weekStart needs period and minPeriods');
  } else if ((match ?? minDays ?? within ?? minStreak) !== undefined) {
    throw new InputError(
      'minPeriods takes the place of match, minDays, within and minStreak; give it with period alone',
    );
  } else if (period === undefined) {
    throw new InputError('minPeriods needs period: day, week or month');
  }
  if (minStreak !== undefined && (match ?? minDays ?? within) !== undefined) {
    throw new InputError('minStreak takes the place of match, minDays and within; give it alone');
  }
  if (minDays !== undefined && match !== undefined) {
    throw new InputError('minDays takes the place of match; give one, not both');
  }
  if (within === undefined) return;
  if (minDays === undefined) throw new InputError('within needs minDays: active on minDays of within days');
  if (minDays > within) throw new InputError(`minDays (${minDays}) must not be more than within (${within})`);
}

export function usersOfSelection(selection: ResolvedSelection): UserSet {
  switch (selection.match) {
    case 'any':
      return activeIn(selection, selection.range);
    case 'all':
      return activeThroughout(selection, selection.range);
    case 'first':
      return minus(activeIn(selection, selection.range), activeBefore(selection, selection.range.from));
    case 'ever':
      return everActive(selection);
    case 'minDays': {
      const { range, minDays, within = Infinity } = selection;
      return or(...rollingAtLeast(eachDay(selection, range), Math.min(within, lengthOf(range)), minDays));
    }
    case 'minPeriods': {
      const { range, minPeriods, period, weekStart } = selection;
      const active = periodsOf(range, period, weekStart).map((days) => activeIn(selection, days));
      return atLeast(tallyOf(active), minPeriods);
    }
  }
}
