import type { DayRange } from '../../calendar/day';
import { activeBefore, activeIn, and, minus, type UserSet } from '../../sets/user-set';
import { runningUnions } from './active';

export interface Lifecycle<Value> {
  new: Value;
  returning: Value;
  resurrected: Value;
  dormant: Value;
}

/** Splits a period's users by what they did before it. */
function lifecycleOf(current: UserSet, previous: UserSet, everBefore: UserSet): Lifecycle<UserSet> {
  return {
    new: minus(current, everBefore),
    returning: and(current, previous),
    resurrected: minus(and(current, everBefore), previous),
    dormant: minus(previous, current),
  };
}

/** The lifecycle of each of some consecutive periods, which follow `preceding`. */
export function lifecyclesOf(
  event: string,
  preceding: DayRange,
  periods: readonly DayRange[],
): Lifecycle<UserSet>[] {
  const active = [preceding, ...periods].map((period) => activeIn(event, period));
  const everBefore = runningUnions(active, activeBefore(event, preceding.from));
  return periods.map((_, index) => lifecycleOf(active[index + 1]!, active[index]!, everBefore[index + 1]!));
}
