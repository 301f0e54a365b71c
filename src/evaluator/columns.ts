import { LIMITS } from '../config/limits';
import { grouped, InputError } from '../errors';
import { chunksOf } from '../lists';
import { Turns } from '../turns';
import { bitAt, type Stretch } from './bits';
import base64 from './columns.wasm';
import { compileWasm } from './wasm';

// A trait's digits, turned on their side, are a column: one number for each user. No column is stored or kept.
// It is made anew for each block of users, which fits the processor's cache.

/** Takes the addresses of a column, of something else about the same users, and of a table. */
type Kernel = (numbers: number, users: number, table: number, bytes: number) => void;

interface Kernels extends Record<'unite' | 'count' | 'lookUp', Kernel> {
  swapBits: (first: number, second: number, distance: number, mask: number, bytes: number) => void;
}

const ROWS = 32;
/** Not a power of two, since rows would then push one another out of the processor's cache. */
const ROW_BYTES = 2048 + 64;
const ROW_WORDS = ROW_BYTES / 4;
const BLOCK_USERS = ROWS * ROW_WORDS;
const BLOCK_BYTES = ROWS * ROW_BYTES;

/** The addresses of two blocks, and of all that follows them. */
const [NUMBERS, USERS, TABLES] = [0, BLOCK_BYTES, 2 * BLOCK_BYTES];

/** The steps of a transposition: how far apart the rows are that swap bits, and which bits. */
const SWAPS = [
  { distance: 1, mask: 0x55555555 },
  { distance: 2, mask: 0x33333333 },
  { distance: 4, mask: 0x0f0f0f0f },
  { distance: 8, mask: 0x00ff00ff },
  { distance: 16, mask: 0x0000ffff },
];

/** A memory cannot shrink, so a larger one is used only once. */
const MAX_REUSED_BYTES = 4 * 1024 * 1024;
/** Beyond this many possible pairs of values, those that occur are listed and not marked in a bitmap. */
const MAX_MARKED_PAIRS = 2 ** 29;

const newInstance = compileWasm<Kernels>(base64);

const EMPTY_ROW = Buffer.alloc(ROW_BYTES);

/** True of the blocks in a gap between ids, which need no work. */
const hasNobody = (rows: readonly Uint8Array[]): boolean =>
  rows.every((row) => EMPTY_ROW.compare(row, 0, row.length, 0, row.length) === 0);

/** The same stretch of a trait's `width` digits and then of some sets, from front to back. */
export interface Scan {
  stretches: AsyncIterable<Stretch[]>;
  width: number;
  signal?: AbortSignal;
}

/** Memory for two blocks and some tables, which one piece of work has to itself. */
class Workspace {
  private static readonly spare: Workspace[] = [];
  private readonly instance = newInstance();
  readonly kernels = this.instance.kernels;
  bytes = this.instance.workspace(0);

  /** Its tables are empty at first. */
  static async lend<Result>(
    tableBytes: number,
    work: (space: Workspace) => Promise<Result>,
  ): Promise<Result> {
    const isReused = tableBytes <= MAX_REUSED_BYTES;
    const space = (isReused && this.spare.pop()) || new Workspace();
    space.bytes.fill(0, TABLES, TABLES + tableBytes);
    try {
      return await work(space.withTables(tableBytes));
    } finally {
      if (isReused) this.spare.push(space);
    }
  }

  withTables(bytes: number): this {
    this.bytes = this.instance.workspace(TABLES + bytes);
    return this;
  }

  wordsAt(address: number, length: number): Int32Array {
    return new Int32Array(this.bytes.buffer, address, length);
  }

  /** Gives `visit` the sets' bytes for each block of users, while their column is at `NUMBERS`. */
  async forEachBlock({ stretches, width, signal }: Scan, visit: (sets: Uint8Array[]) => void): Promise<void> {
    const turns = new Turns(signal);
    for await (const all of stretches) {
      for (let start = 0; start < all[0]!.bytes.length; start += ROW_BYTES) {
        const rows = all.map(({ bytes }) => bytes.subarray(start, start + ROW_BYTES));
        if (!hasNobody(rows)) {
          this.loadColumn(NUMBERS, rows.slice(0, width));
          visit(rows.slice(width));
        }
        if (turns.isOver) await turns.next();
      }
    }
  }

  loadRow(address: number, row: Uint8Array): void {
    this.bytes.set(row, address);
    if (row.length < ROW_BYTES) this.bytes.fill(0, address + row.length, address + ROW_BYTES);
  }

  /** Gives each user of a block a word, with a bit for each of up to 32 bitmaps. */
  loadColumn(block: number, rows: readonly Uint8Array[]): void {
    rows.forEach((row, index) => this.loadRow(block + index * ROW_BYTES, row));
    this.bytes.fill(0, block + rows.length * ROW_BYTES, block + BLOCK_BYTES);
    this.transpose(block, rows.length);
  }

  /** Swaps bit `b` of each word in row `r` with bit `r` of that word in row `b`. The rows after the used ones are empty. */
  transpose(block: number, usedRows = ROWS): void {
    for (const { distance, mask } of SWAPS) {
      const bytes = distance * ROW_BYTES;
      for (let rows = block; rows < block + usedRows * ROW_BYTES; rows += 2 * bytes)
        this.kernels.swapBits(rows, rows + bytes, distance, mask, bytes);
    }
  }
}

/** For each number, how many users of the scan's one set have it, as a 32-bit word. */
export function countByNumber(scan: Scan): Promise<Uint8Array> {
  const tableBytes = 4 * 2 ** scan.width;
  return Workspace.lend(tableBytes, async (space) => {
    await space.forEachBlock(scan, ([users]) => {
      space.loadRow(USERS, users!);
      space.kernels.count(NUMBERS, USERS, TABLES, ROW_BYTES);
    });
    return space.bytes.slice(TABLES, TABLES + tableBytes);
  });
}

/**
 * For each of the scan's sets, a bitmap of the numbers that its users have. Each 32 sets share a table, whose word
 * for a number says in which of them it has a user. So one step for each user serves them all.
 */
export function liftToNumbers(scan: Scan, setCount: number): Promise<Uint8Array[]> {
  const numbers = Math.ceil(2 ** scan.width / BLOCK_USERS) * BLOCK_USERS;
  const tableAt = (index: number): number => TABLES + index * 4 * numbers;
  return Workspace.lend(Math.ceil(setCount / ROWS) * 4 * numbers, async (space) => {
    await space.forEachBlock(scan, (sets) =>
      chunksOf(sets, ROWS).forEach((some, index) => {
        space.loadColumn(USERS, some);
        space.kernels.unite(NUMBERS, USERS, tableAt(index), BLOCK_BYTES);
      }),
    );

    const bitmaps = Array.from({ length: setCount }, () => new Uint8Array(numbers / 8));
    const turns = new Turns(scan.signal);
    for (const [index, some] of chunksOf(bitmaps, ROWS).entries()) {
      // The number 0 is no value.
      const table = space.wordsAt(tableAt(index), numbers).fill(0, 0, 1);
      for (let start = 0; start < numbers; start += BLOCK_USERS) {
        toRows(space, table.subarray(start));
        some.forEach((bitmap, row) =>
          bitmap.set(space.bytes.subarray(row * ROW_BYTES, (row + 1) * ROW_BYTES), start / 8),
        );
        if (turns.isOver) await turns.next();
      }
    }
    return bitmaps;
  });
}

/** Turns the first block of a table back into bitmaps, at `NUMBERS`. */
function toRows(space: Workspace, table: Int32Array): void {
  const block = space.wordsAt(NUMBERS, BLOCK_USERS);
  // Redis numbers a byte's bits from the highest.
  for (let number = 0; number < BLOCK_USERS; number++)
    block[((number & 31) ^ 7) * ROW_WORDS + (number >>> 5)] = table[number]!;
  space.transpose(NUMBERS);
}

/** A lookup has no `await`, so all can share it. */
let lookups: Workspace | undefined;

/** Writes to `target` the users whose number is set in the bitmap `table`, which is long enough for any number. */
export function lookUp(digits: readonly Uint8Array[], table: Uint8Array, target: Uint8Array): void {
  const space = (lookups ??= new Workspace().withTables(table.length));
  space.bytes.set(table.subarray(0, Math.ceil(2 ** digits.length / 8)), TABLES);
  for (let start = 0; start < target.length; start += ROW_BYTES) {
    space.loadColumn(
      NUMBERS,
      digits.map((digit) => digit.subarray(start, start + ROW_BYTES)),
    );
    space.kernels.lookUp(NUMBERS, USERS, TABLES, ROW_BYTES);
    target.set(space.bytes.subarray(USERS, USERS + Math.min(ROW_BYTES, target.length - start)), start);
  }
}

/** Counts, for each number of one trait, how many of some units have a user with it. A user who is added twice changes nothing. */
export class PairCounts {
  readonly counts: Uint32Array;
  private readonly seen: Uint8Array | Set<number>;

  /** Numbers above `highestNumber` are left out. */
  constructor(
    private readonly units: Uint8Array,
    highestNumber: number,
  ) {
    this.counts = new Uint32Array(highestNumber + 1);
    const pairs = units.length * 8 * this.counts.length;
    this.seen = pairs <= MAX_MARKED_PAIRS ? new Uint8Array(pairs / 8) : new Set();
  }

  /** The scan's digits are the units', and its sets are the digits of the other trait. */
  add(scan: Scan): Promise<void> {
    return Workspace.lend(0, (space) =>
      space.forEachBlock(scan, (digits) => {
        space.loadColumn(USERS, digits);
        this.addBlock(space.wordsAt(NUMBERS, BLOCK_USERS), space.wordsAt(USERS, BLOCK_USERS));
      }),
    );
  }

  private addBlock(unitNumbers: Int32Array, numbers: Int32Array): void {
    const { units, counts } = this;
    for (let user = 0; user < BLOCK_USERS; user++) {
      const unit = unitNumbers[user]!;
      const number = numbers[user]!;
      if (number < counts.length && bitAt(units, unit) && this.isNew(unit * counts.length + number))
        counts[number]!++;
    }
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
