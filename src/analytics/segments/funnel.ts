import { type DayRange, lengthOf } from '../../calendar/day';
import { ANY_EVENT } from '../../sets/series';
import { and, eachDay, minus, NOBODY, or, type UserSet, type Where } from '../../sets/user-set';
import { runningUnions } from '../../sets/windows';
import type { EventSubject, Subject } from '../warnings';

export const DEFAULT_FUNNEL_DAYS = 7;

export const ATTEMPTS = ['first', 'any'] as const;
export type Attempts = (typeof ATTEMPTS)[number];

/** An attempt begins on a day of step one in `range`, and has `within` days for the other steps. */
export interface Funnel {
  steps: string[];
  range: DayRange;
  within: number;
  /** Whether only a user's first such day begins an attempt, which is the default, or each of them. */
  attempts?: Attempts;
  /** Narrows step one. */
  where?: Where;
}

/** Each step's event, and the days on which it can count. Later steps may come after the range. */
export function daysOfSteps({ steps, range, within, where }: Funnel): (EventSubject & { range: DayRange })[] {
  const extended = { from: range.from, to: range.to + within - 1 };
  return steps.map((event, index) => (index === 0 ? { event, where, range } : { event, range: extended }));
}

export function subjectsOfFunnel(funnel: Funnel): Subject[] {
  const place = funnel.steps.indexOf(ANY_EVENT);
  const warning = `Step ${place + 1} is any event, so all who reach step ${place} complete it that same day`;
  return [...daysOfSteps(funnel), ...(place > 0 ? [{ warning }] : [])];
}

/** How many days `progressOf` follows, over all attempts and their later steps. */
export const attemptDaysOf = ({ steps, range, within }: Funnel): number =>
  lengthOf(range) * within * (steps.length - 1);

/** For each step, the users who completed it and all before it. */
export function usersOfSteps(funnel: Funnel): UserSet[] {
  const progress = funnel.attempts === 'any' ? progressOf(funnel) : progressOfFirstAttempts(funnel);
  return progress.map((byDay) => byDay.at(-1)!);
}

/** Element `[step][days]` holds the users who got that far at most so many days after an attempt began. */
export function progressOf(funnel: Funnel): UserSet[][] {
  const { steps, within, attempts } = funnel;
  const [entries = [], ...laterSteps] = daysOfSteps(funnel).map((step) => eachDay(step, step.range));
  const earlier = runningUnions(entries);
  const eachAttempt = entries.map((users, start) =>
    advance(
      steps,
      Array<UserSet>(within).fill(attempts === 'any' ? users : minus(users, earlier[start]!)),
      laterSteps.map((step) => step.slice(start, start + within)),
    ),
  );
  return steps.map((_, step) =>
    Array.from({ length: within }, (_, days) => or(...eachAttempt.map((reached) => reached[step]![days]!))),
  );
}

/** Each user has one attempt, so all can be followed at once, by the days of the calendar. That is far less work. */
function progressOfFirstAttempts(funnel: Funnel): UserSet[][] {
  const [entries = [], ...laterSteps] = daysOfSteps(funnel).map((step) => eachDay(step, step.range));
  const entrants = runningUnions(entries).slice(1);
  const days = lengthOf(funnel.range) + funnel.within - 1;
  const entered = Array.from({ length: days }, (_, day) => entrants[day] ?? entrants.at(-1)!);
  const inTime = entered.map((users, day) => minus(users, entered[day - funnel.within] ?? NOBODY));
  return advance(
    funnel.steps,
    entered,
    laterSteps.map((step) => step.map((did, day) => and(inTime[day]!, did))),
  );
}

/** From who has begun by each of some days, and who did each later step on it: who has reached each step by then. */
function advance(events: readonly string[], begun: UserSet[], laterSteps: readonly UserSet[][]): UserSet[][] {
  const reached = [begun];
  for (const step of laterSteps) {
    const previous = reached.at(-1)!;
    // A day holds an event only once, so a repeat of it must come on a later day.
    const wait = events.indexOf(events[reached.length]!) < reached.length ? 1 : 0;
    reached.push(runningUnions(step.map((did, day) => and(previous[day - wait] ?? NOBODY, did))).slice(1));
  }
  return reached;
}
