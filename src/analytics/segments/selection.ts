import type { Day, DayRange } from '../../calendar/day';
import { checkLength, type RangeInput, resolveRange } from '../../calendar/range';
import { LIMITS } from '../../config/limits';
import { InputError } from '../../errors';
import { atLeast, tallyOf } from '../../sets/tally';
import {
  activeBefore,
  activeIn,
  activeThroughout,
  eachDay,
  everActive,
  minus,
  type UserSet,
} from '../../sets/user-set';

export const MATCHES = ['any', 'all', 'first', 'ever'] as const;
export type Match = (typeof MATCHES)[number];

export interface SelectionInput extends RangeInput {
  event?: string;
  match?: Match;
  minDays?: number;
}

/** A selection with its defaults filled in and its days resolved. */
export type Selection =
  | { event: string; match: 'ever'; range?: undefined }
  | { event: string; match: 'any' | 'all' | 'first'; range: DayRange }
  | { event: string; match: 'minDays'; range: DayRange; minDays: number };

/** What a request's defaults and relative days mean. */
export interface Defaults {
  today: Day;
  event: string;
}

/** Each refusal begins with a field's name, so that a segment can put its path before it. */
export function resolveSelection(input: SelectionInput, defaults: Defaults): Selection {
  const { event = defaults.event, match = 'any', minDays } = input;
  if (minDays !== undefined && input.match !== undefined) {
    throw new InputError('minDays takes the place of match; give one, not both');
  }
  if (match === 'ever') {
    if (input.from === undefined && input.to === undefined) return { event, match };
    throw new InputError('match=ever covers all days; leave out from and to');
  }
  const range = resolveRange(input, defaults.today);
  if (minDays === undefined) return { event, match, range };
  return { event, match: 'minDays', range: checkLength(range, LIMITS.countedDays, 'minDays'), minDays };
}

export function usersOfSelection(selection: Selection): UserSet {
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
    case 'minDays':
      return atLeast(tallyOf(eachDay(event, selection.range)), selection.minDays);
  }
}
