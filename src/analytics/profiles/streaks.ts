import type { Day } from '../../calendar/day';

export interface Streaks {
  currentStreak: number;
  longestStreak: number;
}

/** The lengths of runs of consecutive days, given in order. The current one ends today or yesterday: tomorrow is not part of it yet. */
export function streaksOf(days: readonly Day[], today: Day): Streaks {
  const streaks = { currentStreak: 0, longestStreak: 0 };
  let length = 0;
  days.forEach((day, index) => {
    length = days[index - 1] === day - 1 ? length + 1 : 1;
    streaks.longestStreak = Math.max(streaks.longestStreak, length);
    if (day === today || day === today - 1) streaks.currentStreak = length;
  });
  return streaks;
}
