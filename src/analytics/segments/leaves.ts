import { lengthOf } from '../../calendar/day';
import { withAnyValue, withValues } from '../../sets/trait';
import { NOBODY, type Trait, type UserSet } from '../../sets/user-set';
import type { Subject } from '../warnings';
import { daysOfSteps, daysReadBy, type Funnel, usersOfSteps } from './funnel';
import { type Selection, usersOfSelection } from './selection';

/** The users with one of a trait's `values`; without them, with any value. */
export interface TraitCondition {
  trait: string;
  values?: string[];
}

/** A segment that holds no other. */
export type Leaf = Selection | Funnel | TraitCondition;

/** The traits that a segment names; undefined for one that does not exist. */
export type Traits = ReadonlyMap<string, Trait | undefined>;

export function usersOfLeaf(leaf: Leaf, traits: Traits): UserSet {
  if ('steps' in leaf) return usersOfSteps(leaf).at(-1)!;
  if ('event' in leaf) return usersOfSelection(leaf);
  const trait = traits.get(leaf.trait);
  if (!trait) return NOBODY;
  return leaf.values ? withValues(trait, leaf.values) : withAnyValue(trait);
}

export function subjectsOfLeaf(leaf: Leaf, traits: Traits): Subject[] {
  if ('steps' in leaf) return daysOfSteps(leaf);
  return ['event' in leaf ? leaf : { ...leaf, stored: traits.get(leaf.trait) }];
}

/** How many of the trait and the values that a leaf names have never been set. */
export function unknownsOfLeaf(leaf: Leaf, traits: Traits): number {
  if (!('trait' in leaf)) return 0;
  const trait = traits.get(leaf.trait);
  const known = new Set(trait?.values);
  return (trait ? 0 : 1) + (leaf.values ?? []).filter((value) => !known.has(value)).length;
}

/** What a leaf adds toward the limits of a segment. */
export function sizeOfLeaf(leaf: Leaf): { days: number; values: number } {
  if ('steps' in leaf) return { days: daysReadBy(leaf), values: 0 };
  if ('event' in leaf) return { days: leaf.range ? lengthOf(leaf.range) : 0, values: 0 };
  return { days: 0, values: leaf.values?.length ?? 0 };
}
