import type { DayRange } from '../../calendar/day';
import { chunksOf } from '../../lists';
import { eachDay, NOBODY, or, type UserSet } from '../../sets/user-set';

/** Element `i` is the union of `start` and the sets before `i`; one more element holds them all. */
export function runningUnions(sets: readonly UserSet[], start: UserSet = NOBODY): UserSet[] {
  const unions = [start];
  for (const set of sets) unions.push(or(unions.at(-1)!, set));
  return unions;
}

/**
 * For each day of a range, the users of the `window` days that end on it. Days are cut into blocks
 * of that length, so each window is the tail of one block and the head of the next: three unions a
 * day, however long the window.
 */
export function rollingUsers(event: string, { from, to }: DayRange, window: number): UserSet[] {
  const blocks = chunksOf(eachDay(event, { from: from - window + 1, to }), window);
  const heads = blocks.map((days) => runningUnions(days));
  const tails = blocks.map((days) => runningUnions(days.toReversed()));
  return Array.from({ length: to - from + 1 }, (_, index) => {
    const [block, passed] = [Math.floor(index / window), index % window];
    return or(tails[block]![window - passed]!, heads[block + 1]?.[passed] ?? NOBODY);
  });
}
