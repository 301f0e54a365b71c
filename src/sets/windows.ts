import { chunksOf } from '../lists';
import { atLeast, slide, tallyOf } from './tally';
import { and, NOBODY, or, type UserSet } from './user-set';

type Combine = (first: UserSet, second: UserSet) => UserSet;

/** Element `i` is the union of `start` and the sets before `i`; one more element holds them all. */
export function runningUnions(sets: readonly UserSet[], start: UserSet = NOBODY): UserSet[] {
  return running([start, ...sets], or);
}

/** For each run of `window` consecutive sets, the users who are in at least `times` of them. */
export function rollingAtLeast(sets: readonly UserSet[], window: number, times: number): UserSet[] {
  if (sets.length < window) return [];
  if (times === 1) return rolling(sets, window, or);
  if (times === window) return rolling(sets, window, and);
  const tallies = [tallyOf(sets.slice(0, window))];
  sets
    .slice(window)
    .forEach((entering, index) => tallies.push(slide(tallies[index]!, entering, sets[index]!)));
  return tallies.map((tally) => atLeast(tally, times));
}

/**
 * Combines each run of `window` consecutive sets. They are cut into blocks of that length, so each
 * run is the tail of one block and the head of the next: three operations a set, however long the window.
 */
function rolling(sets: readonly UserSet[], window: number, combine: Combine): UserSet[] {
  const blocks = chunksOf(sets, window);
  const heads = blocks.map((block) => running(block, combine));
  const tails = blocks.map((block) => running(block.toReversed(), combine).reverse());
  return Array.from({ length: sets.length - window + 1 }, (_, start) => {
    const [block, passed] = [Math.floor(start / window), start % window];
    const tail = tails[block]![passed]!;
    return passed === 0 ? tail : combine(tail, heads[block + 1]![passed - 1]!);
  });
}

/** Element `i` combines the sets up to and including `i`. */
function running(sets: readonly UserSet[], combine: Combine): UserSet[] {
  const results = sets.slice(0, 1);
  for (const set of sets.slice(1)) results.push(combine(results.at(-1)!, set));
  return results;
}
