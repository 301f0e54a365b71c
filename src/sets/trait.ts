import { LIMITS } from '../config/limits';
import type { Trait } from './stored-set';
import { exactly, type Tally } from './tally';
import { and, minus, or, type UserSet } from './user-set';

/** How many binary digits the numbers of so many values have. */
export const widthOf = (valueCount: number): number => 32 - Math.clz32(valueCount);

export const MAX_WIDTH = widthOf(LIMITS.traitValues);

/** All digits that a trait can ever have, since it may gain values while a question is answered. */
export function digitsOf(trait: Trait): Tally {
  return Array.from({ length: MAX_WIDTH }, (_, place) => ({ kind: 'digit', trait, place }));
}

export const withAnyValue = (trait: Trait): UserSet => or(...digitsOf(trait));

/** The users of each of `trait.values`. The sets share most of their work. */
export function byValue(trait: Trait): UserSet[] {
  const digits = digitsOf(trait);
  return trait.values.map((_, index) => exactly(digits, index + 1));
}

/** The users who have one of the values. Nobody has a value that the trait does not know. */
export function withValues(trait: Trait, values: readonly string[]): UserSet {
  const wanted = new Set(values);
  const numbers = trait.values.flatMap((value, index) => (wanted.has(value) ? index + 1 : []));
  const digits = digitsOf(trait);
  return numbers.length === 1
    ? withNumber(digits, numbers[0]!)
    : or(...withNumbers(digits, numbers, or(...digits)));
}

function withNumber(digits: Tally, number: number): UserSet {
  const [zeros, ones] = [0, 1].map((bit) => digits.filter((_, place) => ((number >> place) & 1) === bit));
  return minus(and(...ones!), or(...zeros!));
}

/** Splits the candidates by their highest digit, until a part is wanted wholly or not at all. */
function withNumbers(digits: Tally, numbers: readonly number[], candidates: UserSet): UserSet[] {
  if (numbers.length === 0) return [];
  if (numbers.length === 2 ** digits.length) return [candidates];
  const [lower, highest] = [digits.slice(0, -1), digits.at(-1)!];
  const having = (bit: number): number[] =>
    numbers.filter((number) => ((number >> lower.length) & 1) === bit);
  return [
    ...withNumbers(lower, having(0), minus(candidates, highest)),
    ...withNumbers(lower, having(1), and(candidates, highest)),
  ];
}
