import { sumOf } from '../../lists';

/** What the objects around a bitmap take, rounded up. */
const BITMAP_OVERHEAD_BYTES = 200;

/** What part of an answer was read from. */
export interface Stamp {
  /** A hash of the sources of each stored set. */
  sources: string;
  /** The change log's moment just before they were looked up. */
  readAt: number;
}

/** The answer to one question in one shard. Its times are by `performance.now()`. */
export interface KeptAnswer {
  counts: Float64Array;
  /** The bitmaps of the question's `meetings`, once they have been kept. */
  bitmaps?: readonly Uint8Array[];
  /** Whether the question reads days from today on. */
  isOpen: boolean;
  /** Whether all that it reads of those days are the plain keys of the events that it names. */
  isPlain: boolean;
  finished: Stamp;
  open: Stamp;
  askedAt: number;
  /** When the first of the finished days' keys expires. */
  expiresAt: number;
}

export function bytesOf(bitmaps: readonly Uint8Array[] = []): number {
  return sumOf([...new Set(bitmaps)].map(({ length }) => length + BITMAP_OVERHEAD_BYTES));
}
