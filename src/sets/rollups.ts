import type { Day, DayRange } from '../calendar/day';
import { activeIn, activeThroughout, type UserSet } from './user-set';

const DEFINITIONS = {
  week_logined: { days: 7, operator: 'AND' },
  month_loginOnce: { days: 30, operator: 'OR' },
} as const;

export type RollupName = keyof typeof DEFINITIONS;

export const ROLLUP_NAMES = Object.keys(DEFINITIONS) as RollupName[];

/** A rollup as it should be on one day. */
export interface Rollup extends DayRange {
  name: RollupName;
  event: string;
  operator: 'AND' | 'OR';
}

/** A rollup covers ended days only. */
export function rollupOn(today: Day, name: RollupName, event: string): Rollup {
  const { days, operator } = DEFINITIONS[name];
  return { name, event, operator, from: today - days, to: today - 1 };
}

export function usersOfRollup(rollup: Rollup): UserSet {
  return (rollup.operator === 'AND' ? activeThroughout : activeIn)(rollup.event, rollup);
}
