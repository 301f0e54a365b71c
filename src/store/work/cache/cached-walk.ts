import type { Scope } from '../../../evaluator/evaluator';
import type { StoredSet } from '../../../sets/stored-set';
import type { UserSet } from '../../../sets/user-set';
import { performance } from '../../../timers';
import type { Shard } from '../../base/keys';
import { bytesOf, type KeptAnswer, SHARE_OF_CACHE } from './answer-cache';
import type { Tools } from './cached-count';
import type { Moment } from './change-log';
import type { Question } from './question';
import { isUnchanged, type Reading, readingOf } from './reading';

type Results = readonly Uint8Array[];

/** Work that goes through the users of some sets one by one, beside a trait's digits. */
export interface Walk<Answer = unknown> {
  /** Differs between walks that give other results for the same sets. */
  name: string;
  sets: readonly UserSet[];
  digits: readonly StoredSet[];
  /** A result for each of some of the sets, in one shard. It may be started again. */
  resultsOf: (sets: readonly UserSet[], scope: Scope) => Promise<Results>;
  /** Takes each shard's result for each set once, and must not change it. */
  add: (result: Uint8Array, position: number) => void;
  finish: (signal: AbortSignal) => Answer | Promise<Answer>;
}

/** `expiresAt` is undefined if a change to the sources could go unnoticed. */
type Outcome = Omit<KeptAnswer, 'askedAt' | 'expiresAt'> & {
  bitmaps: Results;
  expiresAt?: number;
  isHit: boolean;
};

/** Gives a walk's results in each shard. It reuses those that still hold, and keeps the new ones. */
export class CachedWalk {
  /** The bytes that this walk's results may still take. */
  private room: number;

  /** The question is that of the walk's sets, and then its digits. */
  constructor(
    private readonly tools: Tools,
    private readonly walk: Walk,
    private readonly question: Question,
    private readonly hash: string,
    private readonly signal: AbortSignal,
  ) {
    this.room = tools.cache.maxBytes * SHARE_OF_CACHE;
  }

  async resultsIn(shard: Shard): Promise<Results> {
    const { base, cache, log } = this.tools;
    const kept = cache.get(this.hash, shard);
    const { isHit, expiresAt, bitmaps, ...answer }: Outcome =
      kept?.bitmaps && !kept.isOpen && log.isUndisturbed(kept, shard)
        ? { ...kept, bitmaps: kept.bitmaps, isHit: true }
        : await this.answerIn(shard, log.now, kept);
    base.metrics[isHit ? 'cacheHits' : 'cacheMisses'].inc();

    const bytes = bytesOf({ bitmaps });
    this.room -= bytes;
    // Most questions are asked only once, so a first asking leaves a share of the cache free.
    const needed = kept ? bytes : bytes + cache.maxBytes * SHARE_OF_CACHE;
    const fits = this.room >= 0 && (!!kept?.bitmaps || cache.hasRoom(needed, kept?.askedAt));
    if (expiresAt !== undefined)
      cache.set(this.hash, shard, {
        ...answer,
        bitmaps: fits ? bitmaps : undefined,
        expiresAt,
        askedAt: performance.now(),
      });
    return bitmaps;
  }

  private answerIn(shard: Shard, readAt: Moment, kept?: KeptAnswer): Promise<Outcome> {
    const { log, queries } = this.tools;
    const { stored, finishedParts, openParts, today } = this.question;
    return queries.inShard(shard, stored, this.signal, async (scope) => {
      const context = { ...scope, readAt, today, log };
      const [finished, open] = [await readingOf(finishedParts, context), await readingOf(openParts, context)];
      const reused = kept && (await this.reuse(kept, { finished, open }, scope));
      const [bitmaps, expiresAt] = await Promise.all([
        reused ?? this.walk.resultsOf(this.walk.sets, scope),
        finished.keys && log.reliableUntil(shard, finished.keys),
      ]);
      const marks = {
        finished: finished.mark,
        open: open.mark,
        isOpen: openParts.size > 0,
        isPlain: open.isPlain,
      };
      return { ...marks, counts: new Float64Array(), bitmaps, expiresAt, isHit: !!reused };
    });
  }

  /** The kept results, with those of the open sets made anew if need be. Undefined if none of them holds. */
  private async reuse(
    kept: KeptAnswer,
    { finished, open }: Record<'finished' | 'open', Reading>,
    scope: Scope,
  ): Promise<Results | undefined> {
    const [{ log }, { openPositions }, { sets, resultsOf }] = [this.tools, this.question, this.walk];
    if (!kept.bitmaps || !isUnchanged(kept.finished, finished, log)) return undefined;
    if (isUnchanged(kept.open, open, log)) return kept.bitmaps;
    if (openPositions.length === sets.length) return undefined;

    const fresh = await resultsOf(
      openPositions.map((position) => sets[position]!),
      scope,
    );
    // A user who has just moved would otherwise have their past in one account, and today in another.
    if ((await log.catchUp()) === undefined || !isUnchanged(kept.finished, finished, log)) return undefined;
    return kept.bitmaps.map((result, position) => fresh[openPositions.indexOf(position)] ?? result);
  }
}
