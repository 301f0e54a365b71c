import { LIMITS } from '../config/limits';
import type { StoredSet, Trait } from './stored-set';
import type { Tally } from './tally';
import { and, type Lookup, minus, or, type UserSet } from './user-set';

/** How many binary digits the numbers of so many values have. */
export const widthOf = (valueCount: number): number => 32 - Math.clz32(valueCount);

export const MAX_WIDTH = widthOf(LIMITS.traitValues);

/** Each number takes up to an operation for each digit, so for more of them it is quicker to look each user's number up. */
export const MAX_COMPARED_NUMBERS = 100;

const DIGITS = new WeakMap<Trait, StoredSet[]>();

/** All digits that a trait can ever have, since it may gain values while a question is answered. */
export function digitsOf(trait: Trait): readonly StoredSet[] {
  const digitAt = (_: unknown, place: number): StoredSet => ({ kind: 'digit', trait, place });
  return DIGITS.get(trait) ?? DIGITS.set(trait, Array.from({ length: MAX_WIDTH }, digitAt)).get(trait)!;
}

const anyOf = (operands: readonly UserSet[]): UserSet => ({ kind: 'or', operands, isCondition: true });

export const withAnyValue = (trait: Trait): UserSet => anyOf(digitsOf(trait));

/** A set of a trait's numbers, as a bitmap that is long enough for any. */
export class NumberTable {
  readonly bitmap = new Uint8Array(2 ** MAX_WIDTH / 8);

  add(number: number): void {
    this.bitmap[number >>> 3]! |= 0x80 >>> (number & 7);
  }
}

/** The users whose value has one of some distinct numbers, none of which is 0. */
export function withNumbers(trait: Trait, numbers: readonly number[]): UserSet {
  const digits = digitsOf(trait);
  if (numbers.length === 1) return anyOf([withNumber(digits, numbers[0]!)]);
  if (numbers.length <= MAX_COMPARED_NUMBERS) return anyOf(split(digits, numbers, or(...digits)));
  const table = new NumberTable();
  for (const number of numbers) table.add(number);
  return withNumbersIn(trait, numbers.join(), () => Promise.resolve(table.bitmap));
}

export function withNumbersIn(trait: Trait, name: string, table: Lookup['table']): UserSet {
  return anyOf([{ kind: 'lookup', operands: digitsOf(trait), name, table }]);
}

function withNumber(digits: Tally, number: number): UserSet {
  const [zeros, ones] = [0, 1].map((bit) => digits.filter((_, place) => ((number >> place) & 1) === bit));
  return minus(and(...ones!), or(...zeros!));
}

/** Splits the candidates by their highest digit, until a part is wanted wholly or not at all. */
function split(digits: Tally, numbers: readonly number[], candidates: UserSet): UserSet[] {
  if (numbers.length === 0) return [];
  if (numbers.length === 2 ** digits.length) return [candidates];
  const [lower, highest] = [digits.slice(0, -1), digits.at(-1)!];
  const having = (bit: number): number[] =>
    numbers.filter((number) => ((number >> lower.length) & 1) === bit);
  return [
    ...split(lower, having(0), minus(candidates, highest)),
    ...split(lower, having(1), and(candidates, highest)),
  ];
}
