import { type Day, type DayRange, daysOf, MS_PER_DAY } from '../calendar/day';
import { Input } from '../operations/input.decorators';
import { activeOn, and, NOBODY, or, type UserSet } from '../sets/user-set';
import { AskedEventInput, ZonedEventQuery } from './question.dto';

// A streak is a run of active days. A rest day without the event neither ends it nor lengthens it.
// This file has that rule twice: for one user's days, and for the sets of all users.

/** In the order of `Date.getUTCDay`. */
const WEEKDAYS = ['sunday', 'monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday'] as const;
type Weekday = (typeof WEEKDAYS)[number];

export class StreakQuery extends ZonedEventQuery {
  @Input(
    {
      rule: `a list of weekdays (in a URL, repeat the parameter), each one of ${WEEKDAYS.join(', ')}`,
      isValid: (list) => Array.isArray(list) && list.every((day: Weekday) => WEEKDAYS.includes(day)),
      isList: true,
      schema: { type: 'array', items: { type: 'string', enum: WEEKDAYS } },
    },
    { description: 'Weekdays that end no streak. One with the event still lengthens it.' },
  )
  restDays?: Weekday[];

  @AskedEventInput({ description: 'An event, such as `freeze`, that makes a day a rest day for its user.' })
  restEvent?: string;
}

export function isRestWeekday(day: Day, { restDays = [] }: StreakQuery): boolean {
  return restDays.includes(WEEKDAYS[new Date(day * MS_PER_DAY).getUTCDay()]!);
}

export interface Streaks {
  currentStreak: number;
  longestStreak: number;
}

/** Takes a user's active days in order. The current streak reaches today or yesterday: tomorrow is not part of it yet. */
export function streaksOf(days: readonly Day[], isRest: (day: Day) => boolean, today: Day): Streaks {
  const restsBetween = (after: Day, before: Day): boolean => {
    for (let day = after + 1; day < before; day++) if (!isRest(day)) return false;
    return true;
  };
  const lengths: number[] = [];
  days.forEach((day, index) =>
    lengths.push(index > 0 && restsBetween(days[index - 1]!, day) ? lengths.at(-1)! + 1 : 1),
  );
  const last = days.findLastIndex((day) => day <= today);
  return {
    currentStreak: last >= 0 && restsBetween(days[last]!, today) ? lengths[last]! : 0,
    longestStreak: Math.max(0, ...lengths),
  };
}

/**
 * For each day of a range, from the last to the first, the users for whom it counts in a streak that reaches the
 * range's end. A day that is not over ends no streak.
 */
export function streakDays(event: string, range: DayRange, rules: StreakQuery, today: Day): UserSet[] {
  /** Whoever has missed no day from here on. Undefined stands for everyone. */
  let unbroken: UserSet | undefined;
  const ifUnbroken = (users: UserSet): UserSet => (unbroken ? and(unbroken, users) : users);
  return daysOf(range)
    .reverse()
    .map((day) => {
      const counted = ifUnbroken(activeOn(event, day));
      const resting = rules.restEvent === undefined ? NOBODY : ifUnbroken(activeOn(rules.restEvent, day));
      if (day < today && !isRestWeekday(day, rules)) unbroken = or(counted, resting);
      return counted;
    });
}
