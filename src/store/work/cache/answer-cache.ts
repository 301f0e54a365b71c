import { LRUCache } from 'lru-cache';
import type { Settings } from '../../../config/settings';
import type { Follower } from '../../../evaluator/follower';
import { sumOf } from '../../../lists';
import type { Metrics } from '../../../metrics/metrics';
import type { Shard } from '../../base/keys';

/** What the objects around the counts take, with the room that the garbage collector leaves beside them. */
const ANSWER_OVERHEAD_BYTES = 1_500;
/** What the objects around a bitmap take, rounded up. */
const BITMAP_OVERHEAD_BYTES = 200;
const SHARE_OF_COUNTS = 0.25;
/** One question's bitmaps may take this share of the cache, so that it does not push out all the others. */
export const SHARE_OF_CACHE = 0.5;

/** What part of an answer was read from. */
export interface ReadMark {
  /** A hash of the sources of each stored set. */
  sources: string;
  /** The change log's moment just before they were looked up. */
  readAt: number;
}

/** The answer to one question in one shard. Its times are by `performance.now()`. */
export interface KeptAnswer {
  counts: Float64Array;
  /** The bitmaps of the question's `KeptForm`, or the results of a walk, once they have been kept. */
  bitmaps?: readonly Uint8Array[];
  /** For the followed parts of that form. It comes and goes with the bitmaps. */
  follower?: Follower;
  /** Whether the question reads days from today on. */
  isOpen: boolean;
  /** Whether all that it reads of those days are the plain keys of the events that it names. */
  isPlain: boolean;
  finished: ReadMark;
  open: ReadMark;
  askedAt: number;
  /** When the first of the finished days' keys expires. */
  expiresAt: number;
}

interface Bitmaps extends Pick<KeptAnswer, 'bitmaps' | 'follower'> {
  askedAt: number;
  bytes: number;
}

/**
 * Holds answers within `CACHE_MB`, and drops those that were unused for longest. Bitmaps get the room that the
 * counts leave, since a count saves far more work for its size.
 */
export class AnswerCache {
  readonly maxBytes: number;
  private readonly counts: LRUCache<string, KeptAnswer>;
  private readonly bitmaps: LRUCache<string | symbol, Bitmaps>;

  constructor(
    settings: Settings,
    private readonly metrics: Metrics,
  ) {
    this.maxBytes = settings.cacheMb * 1_000_000;
    this.counts = new LRUCache({
      maxSize: this.maxBytes * SHARE_OF_COUNTS || 1,
      sizeCalculation: ({ counts }) => ANSWER_OVERHEAD_BYTES + counts.byteLength,
    });
    this.bitmaps = new LRUCache({ maxSize: this.maxBytes || 1, sizeCalculation: ({ bytes }) => bytes + 1 });
  }

  get(hash: string, { index }: Shard): KeptAnswer | undefined {
    const key = `${index} ${hash}`;
    const answer = this.counts.get(key);
    const kept = this.bitmaps.peek(key);
    return answer && { ...answer, bitmaps: answer.bitmaps ?? kept?.bitmaps, follower: kept?.follower };
  }

  set(hash: string, { index }: Shard, answer: KeptAnswer): void {
    const key = `${index} ${hash}`;
    const { bitmaps, follower, askedAt } = answer;
    if (bitmaps?.length) {
      this.counts.set(key, { ...answer, bitmaps: undefined, follower: undefined });
      this.bitmaps.set(key, { bitmaps, follower, askedAt, bytes: bytesOf(answer) });
    } else {
      this.counts.set(key, answer);
      this.bitmaps.delete(key);
    }
    this.trim();
  }

  /**
   * Whether a question's bitmaps fit, if only those are evicted that nobody has used since it was last asked.
   * Otherwise questions that alternate in a small cache would each evict the other's, and none would gain.
   */
  hasRoom(bytes: number, lastAskedAt = -Infinity): boolean {
    let room = this.maxBytes - this.usedBytes;
    for (const oldest of this.bitmaps.rvalues()) {
      if (room >= bytes || oldest!.askedAt > lastAskedAt) break;
      room += oldest!.bytes;
    }
    return room >= bytes;
  }

  /** Makes room before some work builds bitmaps, so that they never come on top of a full cache. */
  async reserve<Result>(bytes: number, work: () => Promise<Result>): Promise<Result> {
    const placeholder = Symbol();
    this.bitmaps.set(placeholder, { askedAt: Infinity, bytes });
    this.trim();
    try {
      return await work();
    } finally {
      this.bitmaps.delete(placeholder);
      this.trim();
    }
  }

  clear(): void {
    this.counts.clear();
    this.bitmaps.clear();
    this.trim();
  }

  private get usedBytes(): number {
    return this.counts.calculatedSize + this.bitmaps.calculatedSize;
  }

  private trim(): void {
    while (this.usedBytes > this.maxBytes) this.bitmaps.pop();
    this.metrics.cacheBytes.set(this.usedBytes);
  }
}

export function bytesOf({ bitmaps = [], follower }: Pick<KeptAnswer, 'bitmaps' | 'follower'>): number {
  const distinct = [...new Set(bitmaps), ...(follower?.copies ?? [])];
  return sumOf(distinct.map(({ length }) => length + BITMAP_OVERHEAD_BYTES));
}
