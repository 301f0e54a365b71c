import { Injectable } from '@nestjs/common';
import type { Scope } from '../../../evaluator/evaluator';
import { SourceLostError } from '../../../evaluator/plan';
import type { ShardKeys } from '../../base/keys';
import { Metrics } from '../../../metrics/metrics';
import { DayKind } from '../../kinds/days/plain-days';
import { QueryRunner } from '../query';
import type { KeptAnswer, Stamp } from '../../kept/answer';
import { AnswerCache } from './answer-cache';
import type { Asking } from '../../kept/asking';
import { ChangeLog, type Moment } from './change-log';
import { type Reading, readingOf } from '../../kept/reading';
import { TrackedKeys } from '../../kept/tracked.keys';

/** What is known of a shard before its sources are looked up. */
interface Outset {
  earlier?: KeptAnswer;
  isUndisturbed: boolean;
  /** Whether the earlier answer's bitmaps stand for all finished days. */
  skipsFinished: boolean;
  readAt: Moment;
}

/** `expiresAt` is undefined if a change to the answer's sources could go unnoticed. */
type Outcome = Omit<KeptAnswer, 'askedAt' | 'expiresAt'> & { expiresAt?: number; isHit: boolean };

/** Counts a question in one shard. It finds out what still holds of the kept answer, and keeps the new one. */
@Injectable()
export class ShardCounter {
  /** While this is set, bitmaps are kept even for a question that was not asked before. */
  isEager = false;

  constructor(
    private readonly queries: QueryRunner,
    private readonly days: DayKind,
    private readonly cache: AnswerCache,
    private readonly log: ChangeLog,
    private readonly tracked: TrackedKeys,
    private readonly metrics: Metrics,
  ) {}

  /** The kept answer, if its finished days are known to be as they were without a look at Redis. */
  undisturbed(hash: string, shard: ShardKeys): KeptAnswer | undefined {
    const answer = this.cache.get(hash, shard);
    const isQuiet = answer && this.log.isQuietSince(answer.finished.readAt, shard);
    return isQuiet && performance.now() < answer.expiresAt ? answer : undefined;
  }

  async count(hash: string, shard: ShardKeys, asking: Asking, signal: AbortSignal): Promise<Float64Array> {
    signal.throwIfAborted();
    const undisturbed = this.undisturbed(hash, shard);
    const outset = {
      earlier: undisturbed ?? this.cache.get(hash, shard),
      isUndisturbed: !!undisturbed,
      skipsFinished: !!undisturbed?.bitmaps,
      readAt: this.log.now,
    };
    const { isHit, expiresAt, ...answer } = await this.bindAndAnswer(asking, outset, shard, signal);
    if (expiresAt !== undefined)
      this.cache.set(hash, shard, { ...answer, expiresAt, askedAt: performance.now() });
    this.metrics[isHit ? 'cacheHits' : 'cacheMisses'].inc();
    return answer.counts;
  }

  /** It may discard an outcome and start again, so only the one that it returns can be kept. */
  private async bindAndAnswer(
    asking: Asking,
    outset: Outset,
    shard: ShardKeys,
    signal: AbortSignal,
  ): Promise<Outcome> {
    const stored = outset.skipsFinished ? asking.question.openStored : asking.question.stored;
    // Only the lengths of the plain keys can have changed, and asking for the rest takes longer than reading a day.
    if (outset.skipsFinished && outset.earlier!.isPlain) {
      try {
        return await this.answer(asking, outset, {
          shard,
          signal,
          sourcesOf: await this.days.bind(shard, stored),
        });
      } catch (error) {
        if (!(error instanceof SourceLostError)) throw error;
      }
    }
    return this.queries.inShard(shard, stored, signal, (scope) => this.answer(asking, outset, scope));
  }

  private async answer(asking: Asking, outset: Outset, scope: Scope): Promise<Outcome> {
    const { earlier, isUndisturbed, skipsFinished, readAt } = outset;
    const { today, finishedParts, openParts } = asking.question;
    const context = { ...scope, readAt, today, tracked: this.tracked };
    const open = await readingOf(openParts, context);
    const finished = skipsFinished ? undefined : await readingOf(finishedParts, context);
    const valid = earlier && (!finished || this.holds(earlier.finished, finished)) ? earlier : undefined;
    const isReused = !!valid && this.holds(valid.open, open) && (!!valid.bitmaps || !this.isEager);
    // Most questions are asked only once, and bitmaps would slow them down and crowd the cache.
    const wantsBitmaps = !!earlier || this.isEager;
    const situation = { scope, open, finished, valid, wantsBitmaps, lastAskedAt: earlier?.askedAt };

    const [{ counts, bitmaps }, expiresAt] = await Promise.all([
      isReused ? asking.reuse(valid) : asking.compute(situation),
      valid && isUndisturbed
        ? valid.expiresAt
        : finished?.keys && this.log.reliableUntil(scope.shard, finished.keys),
    ]);
    return {
      counts,
      bitmaps,
      isOpen: openParts.size > 0,
      isPlain: open.isPlain,
      finished: finished?.stamp ?? valid!.finished,
      open: open.stamp,
      expiresAt,
      isHit: isReused || (!!valid?.bitmaps && finishedParts.size > 0),
    };
  }

  /** Whether the same sources are found again, and none of them has changed since. */
  private holds(stamp: Stamp, { stamp: { sources }, keys }: Reading): boolean {
    return stamp.sources === sources && !!keys && this.log.areUnchangedSince(stamp.readAt, keys);
  }
}
