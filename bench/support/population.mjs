// Seeded visits, made a million ids at a time, so that any size can be made again piece by piece.
export const BLOCK_IDS = 1_000_000;
const BLOCK_WORDS = BLOCK_IDS / 32;
const SEED = 1;

/** Mulberry32: returns a function that gives 32 random bits. */
export function randomBits(...streams) {
  let state = streams.reduce((hash, part) => Math.imul(hash ^ (hash >>> 15) ^ part, 0x85ebca6b), SEED);
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return mixed ^ (mixed >>> 14);
  };
}

/**
 * Who of a block was active on a day, as a Redis bitmap. One user in 16 comes on 3 days of 4, three
 * come on 1 of 8, and the rest on 1 of 32: about a tenth of all on each day.
 */
export function visitsOf(block, day) {
  const [habit, chance] = [randomBits(block), randomBits(block, day)];
  const words = new Int32Array(BLOCK_WORDS);
  for (let index = 0; index < BLOCK_WORDS; index++) {
    const frequent = habit() & habit();
    const regular = frequent & habit() & habit();
    const [first, second] = [chance(), chance()];
    const oneInEight = first & second & chance();
    words[index] =
      (regular & (first | second)) | (frequent & oneInEight) | (oneInEight & chance() & chance());
  }
  return words;
}

export const blocksOf = (ids) => Array.from({ length: ids / BLOCK_IDS }, (_, block) => block);

export function* idsIn(block, words) {
  const bytes = new Uint8Array(words.buffer);
  for (let index = 0; index < bytes.length; index++) {
    for (let place = 0; place < 8; place++) {
      if (bytes[index] & (0x80 >> place)) yield block * BLOCK_IDS + index * 8 + place;
    }
  }
}

/** The active ids of a day, in ascending order. */
export const activeIds = (ids, day) =>
  blocksOf(ids).flatMap((block) => [...idsIn(block, visitsOf(block, day))]);

export function shuffle(items) {
  const random = randomBits(items.length);
  for (let index = items.length - 1; index > 0; index--) {
    const other = (random() >>> 0) % (index + 1);
    [items[index], items[other]] = [items[other], items[index]];
  }
  return items;
}
