import type { Scope } from '../../../evaluator/evaluator';
import { Follower } from '../../../evaluator/follower';
import { Formula } from '../../../evaluator/formula';
import type { SourcesOf } from '../../../evaluator/plan';
import { AGAIN } from '../../../retry';
import type { UserSet } from '../../../sets/user-set';
import { performance } from '../../../timers';
import type { Base } from '../../base/base';
import { againIfLost } from '../../base/changes';
import type { Shard } from '../../base/keys';
import type { PlainDays } from '../../kinds/days/plain-days';
import { wantedOf } from '../../kinds/kind';
import type { Queries } from '../query';
import { type AnswerCache, bytesOf, type KeptAnswer, SHARE_OF_CACHE } from './answer-cache';
import type { ChangeLog, Moment } from './change-log';
import { type KeptForm, keptFormOf } from './kept-form';
import type { Question } from './question';
import { isUnchanged, type Reading, readingOf } from './reading';

export interface Tools {
  base: Base;
  cache: AnswerCache;
  log: ChangeLog;
  queries: Queries;
  plainDays: PlainDays;
  /** Whether bitmaps are kept even for a question that was not asked before. */
  isEager: boolean;
}

/** What still holds of the answer that was kept for a shard, and so what must be read. */
type State = { scope: Scope; open: Reading } & (
  | { holds: 'nothing'; finished: Reading; lastAskedAt?: number }
  /** The counts of the sets that today cannot change. */
  | { holds: 'counts'; finished: Reading; kept: KeptAnswer }
  /** Those counts, and bitmaps that stand for all finished days. These were looked up only if something has changed in the shard. */
  | { holds: 'bitmaps'; finished?: Reading; kept: KeptAnswer; bitmaps: readonly Uint8Array[] }
);

type Computed = Pick<KeptAnswer, 'counts' | 'bitmaps' | 'follower'>;

/** As `Computed`, with the counts of just the sets that were wanted. */
type Counted = Omit<Computed, 'counts'> & { counts: readonly number[] };

/** `expiresAt` is undefined if a change to the answer's sources could go unnoticed. */
type Outcome = Omit<KeptAnswer, 'askedAt' | 'expiresAt'> & { expiresAt?: number; isHit: boolean };

/** Counts one question. In each shard it finds out what still holds of the kept answer, computes the rest, and keeps that. */
export class CachedCount {
  /** These are made when the first shard needs them. */
  private form?: Promise<KeptForm>;
  private formula?: Promise<Formula>;
  /** The bytes that this question's bitmaps may still take. */
  private room: number;

  constructor(
    private readonly tools: Tools,
    private readonly question: Question,
    private readonly hash: string,
    private readonly signal: AbortSignal,
  ) {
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
    const [kept, readAt] = [cache.get(this.hash, shard), log.now];
    const isUndisturbed = !!kept && log.isUndisturbed(kept, shard);
    const skipsFinished = isUndisturbed && !!kept.bitmaps;

    const answer = async (scope: Scope): Promise<Outcome> => {
      const state = await this.stateOf(scope, { kept, readAt, skipsFinished });
      const findExpiry = async (): Promise<number | undefined> => {
        if (isUndisturbed && state.holds !== 'nothing') return kept.expiresAt;
        return state.finished?.keys && log.reliableUntil(shard, state.finished.keys);
      };
      const [outcome, expiresAt] = await Promise.all([this.reuseOrCompute(state), findExpiry()]);
      return { ...outcome, expiresAt };
    };

    // Only the lengths of the plain keys can have changed, and asking every kind takes longer than reading a day.
    if (skipsFinished && kept.isPlain) {
      const sourcesOf = await plainDays.bind(shard, wantedOf(question.openStored));
      const outcome = await answer({ shard, signal, sourcesOf }).catch(againIfLost);
      if (outcome !== AGAIN) return outcome;
    }
    return queries.inShard(shard, skipsFinished ? question.openStored : question.stored, signal, answer);
  }

  private async stateOf(
    scope: Scope,
    { kept, readAt, skipsFinished }: { kept?: KeptAnswer; readAt: Moment; skipsFinished: boolean },
  ): Promise<State> {
    const { openParts, finishedParts, today } = this.question;
    const context = { ...scope, readAt, today, log: this.tools.log };
    const open = await readingOf(openParts, context);
    const bitmaps = kept?.bitmaps;
    if (skipsFinished && bitmaps) return { holds: 'bitmaps', scope, open, kept, bitmaps };

    const finished = await readingOf(finishedParts, context);
    if (!kept || !isUnchanged(kept.finished, finished, this.tools.log)) {
      return { holds: 'nothing', scope, open, finished, lastAskedAt: kept?.askedAt };
    }
    return bitmaps
      ? { holds: 'bitmaps', scope, open, finished, kept, bitmaps }
      : { holds: 'counts', scope, open, finished, kept };
  }

  private async reuseOrCompute(state: State): Promise<Outcome> {
    const { openParts, finishedParts } = this.question;
    const marks = {
      isOpen: openParts.size > 0,
      isPlain: state.open.isPlain,
      open: state.open.mark,
      finished:
        state.holds === 'bitmaps' ? (state.finished?.mark ?? state.kept.finished) : state.finished.mark,
    };
    if (state.holds === 'bitmaps') this.room -= bytesOf(state.kept);

    const mayReuse = state.holds === 'bitmaps' || (state.holds === 'counts' && !this.tools.isEager);
    if (mayReuse && isUnchanged(state.kept.open, state.open, this.tools.log)) {
      const { counts, bitmaps, follower } = state.kept;
      return { ...marks, counts, bitmaps, follower, isHit: true };
    }
    return {
      ...marks,
      ...(await this.compute(state)),
      isHit: state.holds === 'bitmaps' && finishedParts.size > 0,
    };
  }

  /** Counts from the kept bitmaps if there are any; else makes bitmaps to keep, if they are worth it; else only counts. */
  private async compute(state: State): Promise<Computed> {
    const { question } = this;
    const { base, cache, isEager } = this.tools;
    const kept = state.holds === 'nothing' ? undefined : state.kept;
    // If the kept counts still hold, only the sets that include today need counting.
    const wanted = (sets: readonly UserSet[]): readonly UserSet[] =>
      kept ? question.openPositions.map((position) => sets[position]!) : sets;
    const merged = ({ counts, ...rest }: Counted): Computed => {
      const all = new Float64Array(kept?.counts ?? counts);
      if (kept) question.openPositions.forEach((position, index) => (all[position] = counts[index]!));
      return { ...rest, counts: all };
    };
    // The question's sets are made of parts, where the shard's own scope binds whole stored sets.
    // A finished part is asked for only if no kept bitmap stands for it, and then it was looked up.
    const sourcesOf: SourcesOf = (set) => state.open.sources.get(set) ?? state.finished!.sources.get(set)!;
    const scope = { ...state.scope, sourcesOf };
    if (state.holds === 'bitmaps') return merged(await this.countFromBitmaps(state, scope));

    // Most questions are asked only once, and bitmaps would slow them down and crowd the cache.
    const lastAskedAt = state.holds === 'nothing' ? state.lastAskedAt : state.kept.askedAt;
    if (question.isMixed && (lastAskedAt !== undefined || isEager)) {
      const { finished, followed } = await this.keptForm();
      // Today's bitmaps are likely to grow as long as the others.
      const { longestBytes } = state.finished;
      const mostBytes =
        finished.length * longestBytes + followed.length * Math.max(longestBytes, state.open.longestBytes);
      if (mostBytes <= this.room && cache.hasRoom(mostBytes, lastAskedAt)) {
        this.room -= mostBytes;
        const { counts, bitmaps } = await cache.reserve(mostBytes, () =>
          base.evaluator.countAndFetch(wanted(question.sets), [...finished, ...followed], scope),
        );
        const computed = merged({ counts, bitmaps: bitmaps.slice(0, finished.length) });
        if (followed.length > 0) {
          const open = question.openPositions.map((position) => computed.counts[position]!);
          computed.follower = new Follower(bitmaps.slice(finished.length), open);
        }
        this.room += mostBytes - bytesOf(computed);
        return computed;
      }
    }

    const counts = await base.evaluator.count(wanted(question.asked), state.scope);
    return merged({ counts, bitmaps: question.isMixed ? undefined : [] });
  }

  /** Counts the open sets, and reads only their open parts. */
  private async countFromBitmaps(
    { kept, bitmaps, open }: Extract<State, { holds: 'bitmaps' }>,
    scope: Scope,
  ): Promise<Counted> {
    const { base, cache } = this.tools;
    const [{ signal }, { follower }] = [this, kept];
    const { sets, finished, followed } = await this.keptForm();
    // A day that is yet to come has no key, and needs no copy.
    const lengths = followed.map((part) => (open.sources.get(part)!.length > 0 ? open.longestBytes : 0));
    // One high id can make today's bitmap longer than the whole cache.
    const growth = follower?.growthTo(lengths) ?? 0;
    const fits = growth <= Math.max(0, this.room);
    if (follower && fits) {
      const formula = await (this.formula ??= Formula.of(sets, [...finished, ...followed], signal));
      if (!follower.isUpdating) {
        this.room -= growth;
        const stretches = base.evaluator.scan(followed, scope);
        const update = { formula, fixed: bitmaps, stretches, lengths, signal };
        return { counts: await cache.reserve(growth, () => follower.update(update)), bitmaps, follower };
      }
    }
    // There is no follower, another asker is using it, or it has no room to grow.
    const known = new Map(finished.map((set, index) => [set, bitmaps[index]!]));
    const counts = await base.evaluator.count(sets, { ...scope, known });
    return fits ? { counts, bitmaps, follower } : { counts };
  }

  private keptForm(): Promise<KeptForm> {
    return (this.form ??= keptFormOf(this.question, this.signal));
  }
}
