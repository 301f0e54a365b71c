import { type Day, type DayRange, lengthOf } from '../../calendar/day';
import { checkLength, type RangeInput, resolveRange } from '../../calendar/range';
import { LIMITS } from '../../config/limits';
import { InputError } from '../../errors';
import {
  activeBefore,
  activeIn,
  activeThroughout,
  eachDay,
  everActive,
  minus,
  or,
  type UserSet,
} from '../../sets/user-set';
import { rollingAtLeast } from '../../sets/windows';

export const MATCHES = ['any', 'all', 'first', 'ever'] as const;
export type Match = (typeof MATCHES)[number];

export interface SelectionInput extends RangeInput {
  event?: string;
  match?: Match;
  minDays?: number;
  within?: number;
  minStreak?: number;
}

/** A selection with its defaults filled in and its days resolved. */
export type ResolvedSelection =
  | { event: string; match: 'ever'; range?: undefined }
  | { event: string; match: 'any' | 'all' | 'first'; range: DayRange }
  | { event: string; match: 'minDays'; range: DayRange; minDays: number; within?: number };

/** What a request's defaults and relative days mean. */
export interface Defaults {
  today: Day;
  event: string;
}

/** Each refusal begins with a field's name, so that a segment can put its path before it. */
export function resolveSelection(input: SelectionInput, defaults: Defaults): ResolvedSelection {
  checkRule(input);
  const { event = defaults.event, match = 'any', minStreak, minDays = minStreak, within = minStreak } = input;
  if (match === 'ever') {
    if (input.from === undefined && input.to === undefined) return { event, match };
    throw new InputError('match=ever covers all days; leave out from and to');
  }
  const range = resolveRange(input, defaults.today);
  if (minDays === undefined) return { event, match, range };
  if (within === undefined) checkLength(range, LIMITS.countedDays, 'minDays');
  else checkLength(range, LIMITS.slidingDays, minStreak === undefined ? 'within' : 'minStreak');
  return { event, match: 'minDays', range, minDays, within };
}

function checkRule({ match, minDays, within, minStreak }: SelectionInput): void {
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
  const { event } = selection;
  switch (selection.match) {
    case 'any':
      return activeIn(event, selection.range);
    case 'all':
      return activeThroughout(event, selection.range);
    case 'first':
      return minus(activeIn(event, selection.range), activeBefore(event, selection.range.from));
    case 'ever':
      return everActive(event);
    case 'minDays': {
      const { range, minDays, within = Infinity } = selection;
      return or(...rollingAtLeast(eachDay(event, range), Math.min(within, lengthOf(range)), minDays));
    }
  }
}
