import { type Day, formatDay, formatRange } from '../../../calendar/day';
import { InputError } from '../../../errors';
import { activeBefore, activeIn, and, minus, NOBODY, or, type UserSet } from '../../../sets/user-set';
import { daysAfter, type Delay, type Entry, usersAfter } from '../../segments/after';
import type { Subject } from '../../warnings';
import type { Entrants, GoalHead } from './goal.dto';
import type { CountOf } from '../report';

/** The days after their entry on which users can reach a goal. */
interface GoalDays {
  goalFrom: number;
  goalTo: number;
}

/** What became of the users who entered. Experiments and signals both divide them further. */
export interface Outcome {
  head: GoalHead;
  subjects: Subject[];
  /** The entry, on only those days whose entrants have finished. There may be none. */
  finished: Entry;
  /** Finished and pending users together. */
  entrants: UserSet;
  sets: Record<keyof Entrants, UserSet>;
  countsOf: (countOf: CountOf) => Entrants;
}

export function resolveGoalDays(input: Partial<GoalDays>, defaults: GoalDays): GoalDays {
  const { goalFrom = defaults.goalFrom, goalTo = defaults.goalTo } = input;
  if (goalFrom <= goalTo) return { goalFrom, goalTo };
  const shown = (name: keyof GoalDays): string =>
    `${name} (${input[name] ?? `by default ${defaults[name]}`})`;
  throw new InputError(`${shown('goalFrom')} must not be after ${shown('goalTo')}`);
}

/** The last day whose entrants have finished, since their last day for the goal was yesterday. */
export const lastFinishedDay = (today: Day, { goalTo }: GoalDays): Day => today - 1 - goalTo;

export function outcomeOf(entry: Entry, goal: string, days: GoalDays, today: Day): Outcome {
  const { from, to } = entry.range;
  const finishedTo = Math.max(from - 1, Math.min(to, lastFinishedDay(today, days)));
  const finished = { ...entry, range: { from, to: finishedTo } };
  const delay: Delay = { least: days.goalFrom, most: days.goalTo };
  const hasFinishedDays = finishedTo >= from;

  const excluded = entry.match === 'first' ? activeBefore(entry, from) : NOBODY;
  const users = minus(activeIn(entry, finished.range), excluded);
  const pending = minus(minus(activeIn(entry, { from: finishedTo + 1, to }), users), excluded);
  // Within `users`, so that no rate can pass 1 if the two are read at different moments.
  const converted = hasFinishedDays ? and(users, usersAfter(finished, delay)(goal)) : NOBODY;
  return {
    head: {
      ...formatRange(entry.range),
      finishedTo: hasFinishedDays ? formatDay(finishedTo) : null,
      ...days,
      partial: finishedTo < to,
    },
    subjects: [entry, { event: goal, range: daysAfter(entry.range, delay) }],
    finished,
    entrants: or(users, pending),
    sets: { users, converted, pending },
    countsOf: (countOf) => ({
      users: countOf(users),
      converted: countOf(converted),
      pending: countOf(pending),
    }),
  };
}
