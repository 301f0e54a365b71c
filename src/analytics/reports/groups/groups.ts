import { withAnyValue, withValues } from '../../../sets/trait';
import { ANYONE, minus, or, type Trait, type UserSet } from '../../../sets/user-set';
import type { Group } from './group.dto';

export interface GroupOfUsers extends Group {
  users: UserSet;
}

/** Splits all users into those of each shown value, of any other, and of none. */
export function groupsOf(trait: Trait | undefined, shown: readonly string[]): GroupOfUsers[] {
  if (!trait) return [{ kind: 'none', value: null, users: minus(ANYONE, or()) }];
  const own = shown.map((value) => ({ kind: 'value' as const, value, users: withValues(trait, [value]) }));
  const anyValue = withAnyValue(trait);
  return [
    ...own,
    // Even when all values are shown, since the trait may gain one while the report is counted.
    { kind: 'other', value: null, users: minus(anyValue, or(...own.map(({ users }) => users))) },
    { kind: 'none', value: null, users: minus(ANYONE, anyValue) },
  ];
}

export interface Ranked {
  value: string | null;
  /** How many of the report's audience have the value. */
  audience: number;
}

/** Sorts values by their audience, largest first, and then by their text. `other` and `none` stay last. */
export function byRank(first: Ranked, second: Ranked): number {
  if (first.value === null || second.value === null) {
    return Number(first.value === null) - Number(second.value === null);
  }
  return second.audience - first.audience || (first.value < second.value ? -1 : 1);
}
