import type { Day, DayRange } from '../../../calendar/day';
import { activeBefore, activeIn, and, minus, NOBODY, type UserSet } from '../../../sets/user-set';
import { runningUnions } from '../../../sets/windows';

export const COHORTS = ['new', 'active'] as const;
export const MODES = ['on', 'onOrAfter'] as const;

export interface RetentionOptions {
  event: string;
  returnEvent: string;
  cohort: (typeof COHORTS)[number];
  mode: (typeof MODES)[number];
  /** The range's last day. It lies after the last period if that is the current one. */
  lastDay: Day;
}

export interface Cohort {
  size: UserSet;
  /** Element `k` is for `k` periods later. */
  retained: UserSet[];
}

/** The cohort of each of some consecutive periods, and who of it came back in each period since. */
export function cohortsOf(periods: readonly DayRange[], options: RetentionOptions): Cohort[] {
  const returners = returnersOf(periods, options);
  return membersOf(periods, options).map((members, index) => ({
    size: members,
    retained: returners.slice(index).map((returned) => and(members, returned)),
  }));
}

function membersOf(periods: readonly DayRange[], { event, cohort }: RetentionOptions): UserSet[] {
  const active = periods.map((period) => activeIn(event, period));
  if (cohort === 'active' || !periods[0]) return active;
  const everBefore = runningUnions(active, activeBefore(event, periods[0].from));
  return active.map((users, index) => minus(users, everBefore[index]!));
}

function returnersOf(
  periods: readonly DayRange[],
  { returnEvent, mode, lastDay }: RetentionOptions,
): UserSet[] {
  const active = periods.map((period) => activeIn(returnEvent, period));
  if (mode === 'on') return active;
  const last = periods.at(-1);
  const later = last ? activeIn(returnEvent, { from: last.to + 1, to: lastDay }) : NOBODY;
  return runningUnions(active.toReversed(), later).slice(1).reverse();
}
