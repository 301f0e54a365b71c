import type { DayRange } from '../../calendar/day';
import { exactly, tallyOf } from '../../sets/tally';
import { eachDay, type UserSet } from '../../sets/user-set';

/** The users who were active on exactly 1, 2, … days of a range. */
export function stickinessOf(event: string, range: DayRange): UserSet[] {
  const days = eachDay(event, range);
  const tally = tallyOf(days);
  return days.map((_, index) => exactly(tally, index + 1));
}
