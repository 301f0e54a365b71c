import { LIMITS } from '../config/limits';
import { grouped, InputError } from '../errors';
import { chunksOf } from '../lists';
import { Turns } from '../turns';
import { bitAt, type Stretch } from './bits';
import { newKernels } from './kernels';

// A trait's digits, turned on their side, are a column: one number for each user. No column is stored or kept.
// Each is made anew for a block of users that fits the processor's cache, which takes less time than fetching it.

const ROWS = 32;
const ROW_BYTES = 2048;
const ROW_WORDS = ROW_BYTES / 4;
const BLOCK_USERS = ROWS * ROW_WORDS;

/** The steps of a transposition: how far apart the rows are that swap bits, and which bits. */
const SWAPS = [
  [16, 0x0000ffff],
  [8, 0x00ff00ff],
  [4, 0x0f0f0f0f],
  [2, 0x33333333],
  [1, 0x55555555],
] as const;

/** Beyond this many possible pairs of values, those that occur are listed and not marked in a bitmap. */
const MAX_MARKED_PAIRS = 2 ** 29;

/** A block of up to 32 bitmaps. All queries share the two that there are, so another may overwrite them during any `await`. */
class Matrix {
  private readonly kernels = newKernels();
  readonly bytes = new Uint8Array(this.kernels.memory.buffer, 0, ROWS * ROW_BYTES);
  readonly words = new Int32Array(this.kernels.memory.buffer, 0, BLOCK_USERS);

  load(rows: readonly Uint8Array[]): this {
    rows.forEach((row, index) => {
      this.bytes.set(row, index * ROW_BYTES);
      if (row.length < ROW_BYTES) this.bytes.fill(0, index * ROW_BYTES + row.length, (index + 1) * ROW_BYTES);
    });
    this.bytes.fill(0, rows.length * ROW_BYTES);
    return this;
  }

  /** Swaps bit `b` of each word in row `r` with bit `r` of that word in row `b`. Each user then has a word, with a bit for each bitmap. */
  transpose(): Int32Array {
    for (const [distance, mask] of SWAPS) {
      for (let row = 0; row < ROWS; row++) {
        if (row & distance) continue;
        this.kernels.swapBits(row * ROW_BYTES, (row + distance) * ROW_BYTES, distance, mask, ROW_BYTES);
      }
    }
    return this.words;
  }
}

const [first, second] = [new Matrix(), new Matrix()];

/** The same stretch of a trait's `width` digits and then of some sets, from front to back. */
export interface Scan {
  stretches: AsyncIterable<Stretch[]>;
  width: number;
  signal?: AbortSignal;
}

/** Gives `visit` the column of each block of users, and the sets' bytes for the same users. */
async function forEachBlock(
  { stretches, width, signal }: Scan,
  visit: (numbers: Int32Array, sets: Uint8Array[]) => void,
): Promise<void> {
  const turns = new Turns(signal);
  for await (const all of stretches) {
    for (let start = 0; start < all[0]!.bytes.length; start += ROW_BYTES) {
      const rows = all.map(({ bytes }) => bytes.subarray(start, start + ROW_BYTES));
      visit(first.load(rows.slice(0, width)).transpose(), rows.slice(width));
      if (turns.isOver) await turns.next();
    }
  }
}

/** For each number, how many users of the scan's one set have it. */
export async function countByNumber(scan: Scan): Promise<Uint32Array> {
  const counts = new Uint32Array(2 ** scan.width);
  await forEachBlock(scan, (numbers, set) => countUsers(numbers, second.load(set).words, counts));
  return counts;
}

function countUsers(numbers: Int32Array, users: Int32Array, counts: Uint32Array): void {
  for (let word = 0; word < ROW_WORDS; word++) {
    for (let rest = users[word]!; rest !== 0; rest &= rest - 1) {
      counts[numbers[(31 - Math.clz32(rest & -rest)) * ROW_WORDS + word]!]!++;
    }
  }
}

/** For each of the scan's sets, a bitmap of the numbers that its users have. One step for each user serves 32 sets. */
export async function liftToNumbers(scan: Scan, setCount: number): Promise<Uint8Array[]> {
  // For each 32 sets, a word for each number, which says in which of them it has a user.
  const tables = Array.from(
    { length: Math.ceil(setCount / ROWS) },
    () => new Int32Array(Math.max(BLOCK_USERS, 2 ** scan.width)),
  );
  await forEachBlock(scan, (numbers, sets) =>
    chunksOf(sets, ROWS).forEach((some, index) =>
      unite(numbers, second.load(some).transpose(), tables[index]!),
    ),
  );

  const bitmaps = Array.from({ length: setCount }, () => new Uint8Array(Math.max(4, 2 ** scan.width / 8)));
  const turns = new Turns(scan.signal);
  for (const [index, some] of chunksOf(bitmaps, ROWS).entries()) {
    // These are the users with no value.
    tables[index]![0] = 0;
    for (let start = 0; start < 2 ** scan.width; start += BLOCK_USERS) {
      writeAsBitmaps(tables[index]!, start, some);
      if (turns.isOver) await turns.next();
    }
  }
  return bitmaps;
}

function unite(numbers: Int32Array, memberships: Int32Array, table: Int32Array): void {
  for (let user = 0; user < BLOCK_USERS; user++) table[numbers[user]!]! |= memberships[user]!;
}

/** Turns one block of a table back into bitmaps. */
function writeAsBitmaps(table: Int32Array, start: number, bitmaps: readonly Uint8Array[]): void {
  const { words, bytes } = first;
  for (let row = 0; row < ROWS; row++) {
    // Redis numbers a byte's bits from the highest.
    for (let word = 0; word < ROW_WORDS; word++)
      words[row * ROW_WORDS + word] = table[start + word * ROWS + (row ^ 7)]!;
  }
  first.transpose();
  bitmaps.forEach((bitmap, row) =>
    bitmap.set(
      bytes.subarray(row * ROW_BYTES, row * ROW_BYTES + Math.min(ROW_BYTES, bitmap.length)),
      start / 8,
    ),
  );
}

/** Writes to `target` the users whose number is set in the bitmap `table`. */
export function lookUp(digits: readonly Uint8Array[], table: Uint8Array, target: Uint8Array): void {
  const { words, bytes } = second;
  for (let start = 0; start < target.length; start += ROW_BYTES) {
    const numbers = first.load(digits.map((digit) => digit.subarray(start, start + ROW_BYTES))).transpose();
    const length = Math.min(ROW_BYTES, target.length - start);
    for (let word = 0; word < length / 4; word++) {
      let users = 0;
      for (let row = 0; row < ROWS; row++) users |= bitAt(table, numbers[row * ROW_WORDS + word]!) << row;
      words[word] = users;
    }
    target.set(bytes.subarray(0, length), start);
  }
}

/** Counts, for each number of one trait, how many of some units have a user with it. A user who is added twice changes nothing. */
export class PairCounts {
  readonly counts: Uint32Array;
  private readonly seen: Uint8Array | Set<number>;

  constructor(
    private readonly units: Uint8Array,
    /** Later numbers are left out. */
    highestNumber: number,
  ) {
    this.counts = new Uint32Array(highestNumber + 1);
    const pairs = units.length * 8 * this.counts.length;
    this.seen = pairs <= MAX_MARKED_PAIRS ? new Uint8Array(pairs / 8) : new Set();
  }

  /** The scan's digits are the units', and its sets are the digits of the other trait. */
  add(scan: Scan): Promise<void> {
    const { units, counts } = this;
    return forEachBlock(scan, (unitNumbers, digits) => {
      const numbers = second.load(digits).transpose();
      for (let user = 0; user < BLOCK_USERS; user++) {
        const unit = unitNumbers[user]!;
        const number = numbers[user]!;
        if (number < counts.length && bitAt(units, unit) && this.isNew(unit * counts.length + number))
          counts[number]!++;
      }
    });
  }

  private isNew(pair: number): boolean {
    const { seen } = this;
    if (seen instanceof Set) {
      if (seen.size > LIMITS.valuePairs) throw tooManyPairs();
      return seen.size < seen.add(pair).size;
    }
    if (bitAt(seen, pair)) return false;
    seen[pair >>> 3]! |= 0x80 >>> (pair & 7);
    return true;
  }
}

function tooManyPairs(): InputError {
  return new InputError(
    `unit and by give more than the limit of ${grouped(LIMITS.valuePairs)} pairs of values; add a filter, or leave one of them out`,
  );
}
