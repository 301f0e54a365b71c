import { LIMITS } from '../config/limits';
import type { Settings } from '../config/settings';

export const SHARD_BITS = 1_000_000;
export const SHARD_BYTES = SHARD_BITS / 8;
const FLAT_BITS = 2 ** 27;

// Smaller flat keys are left to grow as Redis grows them.
const SMALL_KEY_BYTES = 4096;
const REDIS_STRING_OVERHEAD_BYTES = 32;

/** Where a user's offset lies. Flat is the case of one shard. */
export class Layout {
  readonly isSharded: boolean;
  readonly bitsPerShard: number;
  /** Offsets lie below this. */
  readonly capacity: number;

  constructor(settings: Settings) {
    this.isSharded = settings.layout === 'sharded';
    this.bitsPerShard = this.isSharded ? SHARD_BITS : FLAT_BITS;
    this.capacity = this.isSharded ? LIMITS.offsets : FLAT_BITS;
  }

  shardOf(offset: number): number {
    return this.isSharded ? Math.floor(offset / SHARD_BITS) : 0;
  }

  bitOf(offset: number): number {
    return this.isSharded ? offset % SHARD_BITS : offset;
  }

  offsetOf(shard: number, bit: number): number {
    return shard * this.bitsPerShard + bit;
  }

  /** The highest bit that a key needs for any of these offsets. */
  highestBitOf(offsets: readonly number[]): number {
    return Math.min(
      offsets.reduce((a, b) => Math.max(a, b)),
      this.bitsPerShard - 1,
    );
  }

  /**
   * The size to give a day key that must hold `bit`, or 0 to leave that to Redis. Left alone, Redis
   * doubles a growing string; and BITOP is fastest over keys of one length.
   */
  bytesToAllocate(bit: number): number {
    if (this.isSharded) return SHARD_BYTES;
    const needed = (bit >>> 3) + 1 + REDIS_STRING_OVERHEAD_BYTES;
    if (needed < SMALL_KEY_BYTES) return 0;
    const step = 2 ** (Math.floor(Math.log2(needed)) - 5);
    return Math.ceil(needed / step) * step - REDIS_STRING_OVERHEAD_BYTES;
  }
}
