// The right answers, worked out from the seed with neither Redis nor Rollcall.
import { visitsOf, blocksOf } from './population.mjs';

function bitsIn(word) {
  const pairs = word - ((word >>> 1) & 0x55555555);
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

function countBoth(first, second) {
  let count = 0;
  for (let index = 0; index < first.length; index++) count += bitsIn(first[index] & second[index]);
  return count;
}

function addTo(union, words) {
  for (let index = 0; index < words.length; index++) union[index] |= words[index];
  return union;
}

export const unionOf = (bitmaps, length) => bitmaps.reduce(addTo, new Int32Array(length));

function addDaysActive(stickiness, bitmaps) {
  const daysActive = new Uint8Array(bitmaps[0].length * 32);
  for (const words of bitmaps) {
    for (let index = 0; index < words.length; index++) {
      for (let rest = words[index]; rest !== 0; rest &= rest - 1)
        daysActive[index * 32 + Math.clz32(rest & -rest)]++;
    }
  }
  for (const times of daysActive) if (times > 0) stickiness[times - 1]++;
}

/** The answers about a window, where `recorded` lists every day that has data. */
export function answersFor(ids, recorded, { days }) {
  let users = 0;
  const retention = days.map((_, index) => Array(days.length - index).fill(0));
  const stickiness = days.map(() => 0);
  for (const block of blocksOf(ids)) {
    const bitmaps = days.map((day) => visitsOf(block, day));
    const union = unionOf(bitmaps, bitmaps[0].length);
    users += countBoth(union, union);
    addDaysActive(stickiness, bitmaps);

    const earlier = recorded.filter((day) => day < days[0]).map((day) => visitsOf(block, day));
    const seen = unionOf(earlier, union.length);
    bitmaps.forEach((words, index) => {
      const cohort = words.map((word, position) => word & ~seen[position]);
      bitmaps.slice(index).forEach((later, step) => (retention[index][step] += countBoth(cohort, later)));
      addTo(seen, words);
    });
  }
  return { users, retention, stickiness };
}
