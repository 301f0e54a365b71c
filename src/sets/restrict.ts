import { and, ANYONE, minus, type UserSet } from './user-set';

/** Of each set, the users who are also in `mask`. */
export function restrict(sets: readonly UserSet[], mask: UserSet): UserSet[] {
  const excluded = operandsOf(mask, 'minus');
  // "Everyone but these" is a difference, which needs no pass over all history to find everyone.
  const apply = (set: UserSet): UserSet =>
    excluded?.[0] === ANYONE ? minus(set, excluded[1]) : and(set, mask);

  const masked = new Map<UserSet, UserSet>();
  const once = (set: UserSet): UserSet => masked.get(set) ?? masked.set(set, apply(set)).get(set)!;
  return sets.map((set) => {
    // Intersections often share their first operand, as a cohort's cells do, which is then masked once for all.
    const parts = operandsOf(set, 'and');
    return parts ? and(once(parts[0]), parts[1]) : once(set);
  });
}

function operandsOf(set: UserSet, operator: 'and' | 'minus'): [UserSet, UserSet] | undefined {
  return set.kind === operator && set.operands.length === 2
    ? [set.operands[0]!, set.operands[1]!]
    : undefined;
}
