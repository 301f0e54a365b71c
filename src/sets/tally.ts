import { and, minus, NOBODY, or, type UserSet, xor } from './user-set';

/**
 * How many of some sets each user is in, as binary digits: element `i` holds the users whose
 * number has bit `i` set. All users are counted at once, with set operations alone.
 */
export type Tally = readonly UserSet[];

/** Adds the sets up with carry-save adders, at about five operations a set. */
export function tallyOf(sets: readonly UserSet[]): Tally {
  if (sets.length === 0) return [];
  const carries: UserSet[] = [];
  let digit = sets[0]!;
  for (let next = 1; next < sets.length; next += 2) {
    const [first, second] = [sets[next]!, sets[next + 1] ?? NOBODY];
    const either = xor(first, second);
    carries.push(or(and(first, second), and(either, digit)));
    digit = xor(either, digit);
  }
  return [digit, ...tallyOf(carries)];
}

/** As `tallyOf`, with the last set added last. If only that one changes, the digits of the others can be kept. */
export function tallyEndingIn(sets: readonly UserSet[]): Tally {
  let carry = sets.at(-1) ?? NOBODY;
  const digits = tallyOf(sets.slice(0, -1)).map((digit) => {
    const sum = xor(digit, carry);
    carry = and(digit, carry);
    return sum;
  });
  return sets.length === 2 ** digits.length ? [...digits, carry] : digits;
}

/** For sets that share no user: the digits of the number of each user's set, from 1. */
export function numbered(sets: readonly UserSet[]): Tally {
  return Array.from({ length: 32 - Math.clz32(sets.length) }, (_, place) =>
    or(...sets.filter((_, index) => ((index + 1) >> place) & 1)),
  );
}

/** The tally after one set joins it and one of its own leaves it, at three operations a digit. */
export function slide(tally: Tally, entering: UserSet, leaving: UserSet): Tally {
  let changing = xor(entering, leaving);
  return tally.map((digit) => {
    const changed = xor(digit, changing);
    // A number that rises carries past each 1, and one that falls borrows past each 0.
    changing = and(changing, xor(digit, leaving));
    return changed;
  });
}

/** The users who are in at least `times` sets, for `times` of 1 or more. */
export function atLeast(tally: Tally, times: number): UserSet {
  if (times >= 2 ** tally.length) return NOBODY;
  // From the lowest digit up: who has more than `times - 1` in the digits so far.
  return tally.reduce(
    (greater, digit, place) => (((times - 1) >> place) & 1 ? and(digit, greater) : or(digit, greater)),
    NOBODY,
  );
}

/** The users who are in exactly `times` sets, for `times` from 1 to the number of sets. */
export function exactly(tally: Tally, times: number): UserSet {
  // From the highest digit down, so that neighbouring numbers share most of their work.
  return tally.reduceRight(
    (matching, digit, place) => ((times >> place) & 1 ? and(matching, digit) : minus(matching, digit)),
    or(...tally),
  );
}
