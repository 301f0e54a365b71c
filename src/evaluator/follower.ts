import { sumOf } from '../lists';
import { flatMapInTurns, Turns } from '../turns';
import type { Stretch } from './bits';
import type { Formula } from './formula';
import { BLOCK_BYTES, kernels, workspace } from './kernels';

/** When more than this share of the bytes has changed, counting everything is quicker than picking those out. */
const MAX_CHANGED_SHARE = 1 / 16;

interface Update {
  /** Its inputs are the fixed bitmaps, and then the followed ones. */
  formula: Formula;
  fixed: readonly Uint8Array[];
  /** The followed bitmaps as they are now. */
  stretches: AsyncIterable<Stretch[]>;
  /** How long each copy must be to hold all that the stretches bring for it. */
  lengths: readonly number[];
  signal: AbortSignal;
}

/**
 * Keeps a formula's counts up to date while some of its bitmaps change. Whether a user is in a set depends on that user's
 * bits alone, so only the bytes that differ from the last copy are counted: once as they were, and once as they are.
 */
export class Follower {
  /** The copies are changed in place, since new ones for each update would keep the garbage collector busy. */
  copies: readonly Uint8Array[];
  /** No other update may begin meanwhile. */
  isUpdating = false;

  /** The counts are those over these very bitmaps. They are undefined during an update, and after one that failed. */
  constructor(
    followed: readonly Uint8Array[],
    private counts: readonly number[] | undefined,
  ) {
    this.copies = followed.map((bitmap) => bitmap.slice());
  }

  /** The bytes that an update to these lengths adds to the copies. */
  growthTo(lengths: readonly number[]): number {
    return sumOf(this.copies.map(({ length }, index) => Math.max(0, lengths[index]! - length)));
  }

  async update(update: Update): Promise<readonly number[]> {
    const before = this.counts;
    [this.counts, this.isUpdating] = [undefined, true];
    try {
      return (this.counts = await this.countAfter(before, update));
    } catch (error) {
      // Without counts the copies are of no use, and they may have outgrown the room that was set aside for them.
      this.copies = this.copies.map(() => new Uint8Array());
      throw error;
    } finally {
      this.isUpdating = false;
    }
  }

  private async countAfter(
    counts: readonly number[] | undefined,
    { formula, fixed, stretches, lengths, signal }: Update,
  ): Promise<readonly number[]> {
    this.copies = this.copies.map((copy, index) => resized(copy, Math.max(lengths[index]!, copy.length)));
    let end = 0;
    for await (const all of stretches) {
      const [{ start }, current] = [all[0]!, all.map((stretch) => stretch.bytes)];
      end = start + current[0]!.length;
      const earlier = this.copies.map((copy) => copy.subarray(start, end));
      const same = fixed.map((bitmap) => bitmap.subarray(start));
      counts &&= await recount(formula, counts, { same, earlier, current }, new Turns(signal));
      earlier.forEach((copy, index) => copy.set(current[index]!.subarray(0, copy.length)));
    }
    // A key was deleted, or replaced by a shorter one.
    if (this.copies.some(({ length }) => length > end)) counts = undefined;
    this.copies = this.copies.map((copy) => resized(copy, Math.min(copy.length, end)));
    return counts ?? formula.count([...fixed, ...this.copies], new Turns(signal));
  }
}

/** The counts after one stretch of the followed bitmaps has changed. Undefined if it has changed too much. */
async function recount(
  formula: Formula,
  counts: readonly number[],
  { same, earlier, current }: Record<'same' | 'earlier' | 'current', readonly Uint8Array[]>,
  turns: Turns,
): Promise<readonly number[] | undefined> {
  const places = changedPlaces(earlier, current);
  if (!places) return undefined;
  if (places.length === 0) return counts;
  const picked = (bitmaps: readonly Uint8Array[]): Promise<Uint8Array[]> =>
    flatMapInTurns(bitmaps, (bitmap) => [pick(bitmap, places)]);
  const fixed = await picked(same);
  const lost = await formula.count([...fixed, ...(await picked(earlier))], turns);
  const gained = await formula.count([...fixed, ...(await picked(current))], turns);
  return counts.map((count, index) => count - lost[index]! + gained[index]!);
}

function resized(bitmap: Uint8Array, bytes: number): Uint8Array {
  if (bitmap.length === bytes) return bitmap;
  const copy = new Uint8Array(bytes);
  copy.set(bitmap.subarray(0, bytes));
  return copy;
}

/** The bytes at some ascending places, as far as the bitmap reaches. */
function pick(bitmap: Uint8Array, places: Int32Array): Uint8Array {
  const picked = new Uint8Array(places.length);
  for (let index = 0; index < places.length && places[index]! < bitmap.length; index++)
    picked[index] = bitmap[places[index]!]!;
  return picked;
}

/** Where any of some stretches differs from its copy, if it has one. Undefined if that is in too many places. */
function changedPlaces(
  earlier: readonly Uint8Array[],
  current: readonly Uint8Array[],
): Int32Array | undefined {
  const { length } = current[0]!;
  const slotBytes = Math.ceil(length / BLOCK_BYTES) * BLOCK_BYTES;
  const [differing, spare, latest, list] = [0, slotBytes, 2 * slotBytes, 3 * slotBytes];
  const most = Math.ceil(length * MAX_CHANGED_SHARE);
  const memory = workspace(list + 4 * most + BLOCK_BYTES);
  // The first comparison is made right in `differing`. Any others are made beside it, and added.
  let slot = differing;
  for (const [index, bytes] of earlier.entries()) {
    if (bytes.length === 0) continue;
    memory.set(bytes, slot);
    memory.fill(0, slot + bytes.length, slot + length);
    memory.set(current[index]!, latest);
    kernels.xor(slot, slot, latest, slotBytes);
    if (slot === spare) kernels.or(differing, differing, spare, slotBytes);
    slot = spare;
  }
  memory.fill(0, differing + length, differing + slotBytes);
  const found = kernels.listBytes(list, differing, slotBytes, most);
  return found > most ? undefined : new Int32Array(memory.buffer, list, found).slice();
}
