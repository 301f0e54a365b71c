import { BLOCK_BYTES, kernels } from './kernels';

/** One slot's intersections with some others, as of a cohort with each later day. */
export interface Intersections {
  first: number;
  cells: { output: number; second: number }[];
}

// Listing a slot's words pays off from this many cells on, and while at most one of so many bits is set.
const MIN_LISTED_CELLS = 4;
const MIN_BITS_PER_USER = 128;
const SAMPLE_BYTES = 2 * BLOCK_BYTES;

/** A word takes twice its own bytes in a list, and a few empty entries follow. */
export const roomForList = (slotBytes: number): number => 2 * slotBytes + BLOCK_BYTES;

/**
 * Adds the size of each cell to `counts`. Where the first slot has few users, as a cohort within one group does,
 * its words that are not zero are listed once at the address `list`, and each cell reads those words alone.
 */
export function countIntersections(
  { first, cells }: Intersections,
  slotBytes: number,
  list: number,
  counts: number[],
): void {
  const shared = first * slotBytes;
  if (cells.length < MIN_LISTED_CELLS || !looksSparse(shared, Math.min(slotBytes, SAMPLE_BYTES))) {
    for (const { output, second } of cells)
      counts[output]! += kernels.countBoth(shared, second * slotBytes, slotBytes);
    return;
  }
  const listBytes = kernels.listWords(list, shared, slotBytes);
  if (listBytes === 0) return;
  for (const { output, second } of cells)
    counts[output]! += kernels.countListed(list, second * slotBytes, listBytes);
}

/** A wrong guess costs time, and changes no count. */
const looksSparse = (start: number, bytes: number): boolean =>
  kernels.countBoth(start, start, bytes) * MIN_BITS_PER_USER <= bytes * 8;
