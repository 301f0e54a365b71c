import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Settings } from '../../config/settings';
import type { ShardKeys } from '../../layout/keys';
import { sumOf } from '../../lists';
import { Metrics } from '../../observability/metrics';

// What the objects around the counts and bitmaps take, rounded up.
const ANSWER_OVERHEAD_BYTES = 1_000;
const BITMAP_OVERHEAD_BYTES = 200;

/** What part of an answer was read from. */
export interface Stamp {
  /** A hash of the sources of each stored set. */
  sources: string;
  /** The change log's moment just before they were looked up. */
  readAt: number;
}

/** The answer to one question in one shard. */
export interface KeptAnswer {
  counts: Float64Array;
  /** The bitmaps of the question's `meetings`, once they have been kept. */
  bitmaps?: readonly Uint8Array[];
  /** Whether the question reads days from today on. */
  isOpen: boolean;
  finished: Stamp;
  open: Stamp;
  /** When the first of the finished days' keys expires, by `performance.now()`. */
  expiresAt: number;
}

export function bytesOf(bitmaps: readonly Uint8Array[] = []): number {
  return sumOf([...new Set(bitmaps)].map(({ length }) => length + BITMAP_OVERHEAD_BYTES));
}

/** Holds answers within `CACHE_MB`, and drops those that were not used for the longest time. */
@Injectable()
export class AnswerCache {
  readonly maxBytes: number;
  private readonly entries: LRUCache<string | symbol, { answer?: KeptAnswer }>;

  constructor(
    settings: Settings,
    private readonly metrics: Metrics,
  ) {
    this.maxBytes = settings.cacheMb * 1_000_000;
    this.entries = new LRUCache({ maxSize: Math.max(1, this.maxBytes) });
  }

  get(hash: string, { index }: ShardKeys): KeptAnswer | undefined {
    return this.entries.get(`${index} ${hash}`)?.answer;
  }

  set(hash: string, { index }: ShardKeys, answer: KeptAnswer): void {
    const size = ANSWER_OVERHEAD_BYTES + answer.counts.byteLength + bytesOf(answer.bitmaps);
    this.entries.set(`${index} ${hash}`, { answer }, { size });
    this.publish();
  }

  /** Makes room before some work builds bitmaps, so that they never come on top of a full cache. */
  async reserve<Result>(bytes: number, work: () => Promise<Result>): Promise<Result> {
    const placeholder = Symbol();
    this.entries.set(placeholder, {}, { size: bytes + 1 });
    try {
      return await work();
    } finally {
      this.entries.delete(placeholder);
      this.publish();
    }
  }

  clear(): void {
    this.entries.clear();
    this.publish();
  }

  private publish(): void {
    this.metrics.cacheBytes.set(this.entries.calculatedSize);
  }
}
