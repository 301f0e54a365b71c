import type { Scope } from '../../../evaluator/evaluator';
import { AGAIN } from '../../../retry';
import type { UserSet } from '../../../sets/user-set';
import type { Base } from '../../base/base';
import { againIfLost } from '../../base/changes';
import type { Shard } from '../../base/keys';
import type { PlainDays } from '../../kinds/days/plain-days';
import { wantedOf } from '../../kinds/kind';
import type { Queries } from '../query';
import { type AnswerCache, bytesOf, type KeptAnswer, type ReadMark } from './answer-cache';
import type { ChangeLog } from './change-log';
import type { Question } from './question';
import { type Reading, readingOf } from './reading';

/** One question's bitmaps may take this share of the cache, so that it does not push out all the others. */
const SHARE_OF_CACHE = 0.5;

interface Tools {
  base: Base;
  cache: AnswerCache;
  log: ChangeLog;
  queries: Queries;
  plainDays: PlainDays;
  /** Whether bitmaps are kept even for a question that was not asked before. */
  isEager: boolean;
}

/** What is known of one shard, once its sources have been looked up. */
interface State {
  scope: Scope;
  /** The answer that was kept, and the same again if its finished days have not changed since. */
  earlier?: KeptAnswer;
  valid?: KeptAnswer;
  open: Reading;
  /** Undefined if the finished days were not looked up, because their bitmaps are at hand. */
  finished?: Reading;
}

type Computed = Pick<KeptAnswer, 'counts' | 'bitmaps'>;

/** `expiresAt` is undefined if a change to the answer's sources could go unnoticed. */
type Outcome = Omit<KeptAnswer, 'askedAt' | 'expiresAt'> & { expiresAt?: number; isHit: boolean };

/** Counts one question. In each shard it finds out what still holds of the kept answer, computes the rest, and keeps that. */
export class CachedCount {
  private readonly operands: UserSet[];
  /** The bytes that this question's bitmaps may still take. */
  private room: number;

  constructor(
    private readonly tools: Tools,
    private readonly question: Question,
    private readonly hash: string,
    private readonly signal: AbortSignal,
  ) {
    this.operands = [...question.cacheableOperands];
    this.room = tools.cache.maxBytes * SHARE_OF_CACHE;
  }

  async countIn(shard: Shard): Promise<Float64Array> {
    const { base, cache } = this.tools;
    this.signal.throwIfAborted();
    const { isHit, expiresAt, ...answer } = await this.answerIn(shard);
    if (expiresAt !== undefined)
      cache.set(this.hash, shard, { ...answer, expiresAt, askedAt: performance.now() });
    base.metrics[isHit ? 'cacheHits' : 'cacheMisses'].inc();
    return answer.counts;
  }

  /** It may discard an outcome and start again, so only the one that it returns can be kept. */
  private async answerIn(shard: Shard): Promise<Outcome> {
    const { question, signal } = this;
    const { cache, log, queries, plainDays } = this.tools;
    const earlier = cache.get(this.hash, shard);
    const undisturbed = earlier && log.isUndisturbed(earlier, shard) ? earlier : undefined;
    const context = { readAt: log.now, today: question.today, log };

    const answer = async (scope: Scope): Promise<Outcome> => {
      const open = await readingOf(question.openParts, { ...scope, ...context });
      const finished = undisturbed?.bitmaps
        ? undefined
        : await readingOf(question.finishedParts, { ...scope, ...context });
      const valid = earlier && (!finished || this.holds(earlier.finished, finished)) ? earlier : undefined;
      const [outcome, expiresAt] = await Promise.all([
        this.reuseOrCompute({ scope, earlier, valid, open, finished }),
        valid && undisturbed ? valid.expiresAt : finished?.keys && log.reliableUntil(shard, finished.keys),
      ]);
      return { ...outcome, expiresAt };
    };

    if (!undisturbed?.bitmaps) return queries.inShard(shard, question.stored, signal, answer);
    // Only the lengths of the plain keys can have changed, and asking every kind takes longer than reading a day.
    if (undisturbed.isPlain) {
      const sourcesOf = await plainDays.bind(shard, wantedOf(question.openStored));
      const outcome = await answer({ shard, signal, sourcesOf }).catch(againIfLost);
      if (outcome !== AGAIN) return outcome;
    }
    return queries.inShard(shard, question.openStored, signal, answer);
  }

  private async reuseOrCompute(state: State): Promise<Outcome> {
    const { valid, open, finished } = state;
    const isReused = !!valid && this.holds(valid.open, open) && (!!valid.bitmaps || !this.tools.isEager);
    this.room -= bytesOf(valid?.bitmaps);
    const { counts, bitmaps } = isReused ? valid : await this.compute(state);
    return {
      counts,
      bitmaps,
      isOpen: this.question.openParts.size > 0,
      isPlain: open.isPlain,
      finished: finished?.mark ?? valid!.finished,
      open: open.mark,
      isHit: isReused || (!!valid?.bitmaps && this.question.finishedParts.size > 0),
    };
  }

  /** Counts from the kept bitmaps if there are any; else makes bitmaps to keep, if they are worth it; else only counts. */
  private async compute({ scope, earlier, valid, open, finished }: State): Promise<Computed> {
    const { question, operands } = this;
    const { base, cache, isEager } = this.tools;
    // If the kept answer still holds, only the sets that include today need counting.
    const wanted = (sets: readonly UserSet[]): readonly UserSet[] =>
      valid ? question.openPositions.map((position) => sets[position]!) : sets;
    const merged = (counts: readonly number[]): Float64Array => {
      const all = Float64Array.from(valid?.counts ?? counts);
      if (valid) question.openPositions.forEach((position, index) => (all[position] = counts[index]!));
      return all;
    };
    // The question's sets are made of parts, where the shard's own scope binds whole stored sets.
    const ofParts: Scope = {
      ...scope,
      sourcesOf: (set) => open.sources.get(set) ?? finished!.sources.get(set)!,
    };

    if (valid?.bitmaps) {
      const { bitmaps } = valid;
      const known = new Map(operands.map((set, index) => [set, bitmaps[index]!]));
      return {
        counts: merged(await base.evaluator.count(wanted(question.sets), { ...ofParts, known })),
        bitmaps,
      };
    }

    // Most questions are asked only once, and bitmaps would slow them down and crowd the cache.
    const isWorthIt = (!!earlier || isEager) && operands.length > 0;
    const mostBytes = operands.length * finished!.longestBytes;
    if (isWorthIt && mostBytes <= this.room && cache.hasRoom(mostBytes, earlier?.askedAt)) {
      this.room -= mostBytes;
      const { counts, bitmaps } = await cache.reserve(mostBytes, () =>
        base.evaluator.countAndFetch(wanted(question.sets), operands, ofParts),
      );
      this.room += mostBytes - bytesOf(bitmaps);
      return { counts: merged(counts), bitmaps };
    }

    const counts = await base.evaluator.count(wanted(question.asked), scope);
    return { counts: merged(counts), bitmaps: operands.length === 0 ? [] : undefined };
  }

  /** Whether the same sources are found again, and none of them has changed since. */
  private holds(earlier: ReadMark, { mark, keys }: Reading): boolean {
    return (
      earlier.sources === mark.sources && !!keys && this.tools.log.areUnchangedSince(earlier.readAt, keys)
    );
  }
}
