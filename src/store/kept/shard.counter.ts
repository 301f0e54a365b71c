import { Injectable } from '@nestjs/common';
import type { ShardKeys } from '../../layout/keys';
import { Metrics } from '../../observability/metrics';
import { QueryRunner } from '../query/query.runner';
import { AnswerCache, type KeptAnswer, type Stamp } from './answer.cache';
import type { Asking } from './asking';
import { ChangeLog } from './change.log';
import { type Reading, readingOf } from './reading';
import { TrackedKeys } from './tracked.keys';

/** Counts a question in one shard. It finds out what still holds of the kept answer, and keeps the new one. */
@Injectable()
export class ShardCounter {
  /** While this is set, bitmaps are kept even for a question that was not asked before. */
  isEager = false;

  constructor(
    private readonly queries: QueryRunner,
    private readonly cache: AnswerCache,
    private readonly log: ChangeLog,
    private readonly tracked: TrackedKeys,
    private readonly metrics: Metrics,
  ) {}

  /** The kept counts, if they are known to hold without a look at Redis. */
  recall(hash: string, shard: ShardKeys): Float64Array | undefined {
    const answer = this.cache.get(hash, shard);
    return answer && !answer.isOpen && this.isUndisturbed(answer, shard) ? answer.counts : undefined;
  }

  async count(hash: string, shard: ShardKeys, asking: Asking, signal: AbortSignal): Promise<Float64Array> {
    const { today, finishedParts, openParts, stored, openStored } = asking.question;
    const earlier = this.cache.get(hash, shard);
    const isUndisturbed = !!earlier && this.isUndisturbed(earlier, shard);
    const skipsFinished = isUndisturbed && !!earlier.bitmaps;
    const readAt = this.log.now;

    return this.queries.inShard(shard, skipsFinished ? openStored : stored, signal, async (scope) => {
      const context = { sourcesOf: scope.sourcesOf, readAt, today, tracked: this.tracked };
      const open = readingOf(openParts, context);
      const finished = skipsFinished ? undefined : readingOf(finishedParts, context);
      const valid = earlier && (!finished || this.holds(earlier.finished, finished)) ? earlier : undefined;
      const isWhole = !!valid && this.holds(valid.open, open) && (!!valid.bitmaps || !this.isEager);
      // Most questions are asked only once, and bitmaps would slow them down and crowd the cache.
      const wantsBitmaps = !!earlier || this.isEager;

      const [{ counts, bitmaps }, expiresAt] = await Promise.all([
        isWhole ? asking.reuse(valid) : asking.compute({ scope, open, finished, valid, wantsBitmaps }),
        valid && isUndisturbed
          ? valid.expiresAt
          : finished?.keys && this.log.reliableUntil(shard, finished.keys),
      ]);
      if (expiresAt !== undefined) {
        const stamps = { finished: finished?.stamp ?? valid!.finished, open: open.stamp };
        this.cache.set(hash, shard, { counts, bitmaps, ...stamps, expiresAt, isOpen: openParts.size > 0 });
      }
      const isHit = isWhole || (!!valid?.bitmaps && finishedParts.size > 0);
      this.metrics[isHit ? 'cacheHits' : 'cacheMisses'].inc();
      return counts;
    });
  }

  private isUndisturbed({ finished, expiresAt }: KeptAnswer, shard: ShardKeys): boolean {
    return this.log.isQuietSince(finished.readAt, shard) && performance.now() < expiresAt;
  }

  /** Whether the same sources are found again, and none of them has changed since. */
  private holds(stamp: Stamp, { stamp: { sources }, keys }: Reading): boolean {
    return stamp.sources === sources && !!keys && this.log.areUnchangedSince(stamp.readAt, keys);
  }
}
