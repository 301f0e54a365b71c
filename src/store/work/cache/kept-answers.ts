import { unlessAborted } from '../../../abort';
import type { Day } from '../../../calendar/day';
import { storedSetsOf, type UserSet } from '../../../sets/user-set';
import { nextTurn } from '../../../timers';
import { forEachInTurns } from '../../../turns';
import type { Base } from '../../base/base';
import type { Shard } from '../../base/keys';
import type { PlainDays } from '../../kinds/days/plain-days';
import type { Queries, QueryOptions } from '../query';
import { AnswerCache } from './answer-cache';
import { CachedCount, type Tools } from './cached-count';
import { CachedWalk, type Walk } from './cached-walk';
import { ChangeLog } from './change-log';
import { hashOf, Question } from './question';

/** For each master. Reading one day is so short that round trips would otherwise take most of the time. */
const QUICK_SHARDS_AT_ONCE = 10;

/** Counts or walks sets over all shards, and reads only what has changed since that was last done. */
export class KeptAnswers {
  private readonly cache: AnswerCache;
  private readonly log: ChangeLog;
  /** The questions that are being computed, by hash. */
  private readonly inFlight = new Map<string, Promise<unknown>>();
  private isEager = false;

  constructor(
    private readonly base: Base,
    private readonly queries: Queries,
    private readonly plainDays: PlainDays,
  ) {
    this.cache = new AnswerCache(base.settings, base.metrics);
    this.log = new ChangeLog(base, this.cache);
  }

  async count(sets: readonly UserSet[], options: QueryOptions): Promise<number[]> {
    const { base, cache, log, queries, tools } = this;
    const [shards, today] = await Promise.all([base.shards.list(), this.catchUp()]);
    if (today === undefined) return this.countUnkept(sets, shards, options);

    const hash = await hashOf(sets, today, options.signal);
    const totals = sets.map(() => 0);
    // Some shards need nothing read, some only their open days, and the rest may need everything.
    const [quick, slow]: [Shard[], Shard[]] = [[], []];
    for (const shard of shards) {
      const answer = cache.get(hash, shard);
      const isUndisturbed = answer && log.isUndisturbed(answer, shard);
      if (isUndisturbed && !answer.isOpen) addTo(totals, answer.counts);
      else (isUndisturbed && answer.bitmaps ? quick : slow).push(shard);
    }
    const missing = quick.length + slow.length;
    base.metrics.cacheHits.inc(shards.length - missing);
    if (missing === 0) return totals;

    await queries.run(sets, missing, options, (signal) =>
      this.afterEqual(hash, signal, async () => {
        const question = await Question.of(sets, today, signal);
        const cached = new CachedCount(tools, question, hash, signal);
        const countIn = async (shard: Shard): Promise<void> => addTo(totals, await cached.countIn(shard));
        await base.shards.map(countIn, quick, QUICK_SHARDS_AT_ONCE);
        await base.shards.map(countIn, slow);
      }),
    );
    return totals;
  }

  async walk<Answer>(walk: Walk<Answer>, options: QueryOptions): Promise<Answer> {
    const { base, queries } = this;
    const [shards, today] = await Promise.all([base.shards.list(), this.catchUp()]);
    const sets = [...walk.sets, ...walk.digits];
    return queries.run(sets, shards.length, options, async (signal) => {
      const addAll = (resultsIn: (shard: Shard) => Promise<readonly Uint8Array[]>): Promise<unknown> =>
        base.shards.map(async (shard) => {
          const results = await resultsIn(shard);
          // Kept results come without a pause.
          await nextTurn();
          await forEachInTurns(results.entries(), signal, ([position, result]) => walk.add(result, position));
        }, shards);

      if (today === undefined) {
        const stored = storedSetsOf(sets);
        base.metrics.cacheMisses.inc(shards.length);
        await addAll((shard) =>
          queries.inShard(shard, stored, signal, (scope) => walk.resultsOf(walk.sets, scope)),
        );
      } else {
        const hash = `${walk.name} ${await hashOf(sets, today, signal)}`;
        const cached = new CachedWalk(this.tools, walk, await Question.of(sets, today, signal), hash, signal);
        await this.afterEqual(hash, signal, () => addAll((shard) => cached.resultsIn(shard)));
      }
      return walk.finish(signal);
    });
  }

  /** See `Reader.warmUp`. */
  async warmUp(work: () => Promise<void>): Promise<void> {
    if ((await this.catchUp()) === undefined) return;
    this.isEager = true;
    await work().finally(() => (this.isEager = false));
  }

  close(): void {
    this.log.close();
  }

  private get tools(): Tools {
    const { base, cache, log, queries, plainDays, isEager } = this;
    return { base, cache, log, queries, plainDays, isEager };
  }

  /** Returns today; undefined if no answer can be kept. */
  private async catchUp(): Promise<Day | undefined> {
    return this.cache.maxBytes > 0 ? this.log.catchUp() : undefined;
  }

  private async countUnkept(
    sets: readonly UserSet[],
    shards: Shard[],
    options: QueryOptions,
  ): Promise<number[]> {
    const { evaluator, metrics } = this.base;
    const [stored, totals] = [storedSetsOf(sets), sets.map(() => 0)];
    await this.queries.run(sets, shards.length, options, (signal) =>
      this.base.shards.map(async (shard) => {
        addTo(
          totals,
          await this.queries.inShard(shard, stored, signal, (scope) => evaluator.count(sets, scope)),
        );
        metrics.cacheMisses.inc();
      }, shards),
    );
    return totals;
  }

  /**
   * Lets an equal question finish first. Its result may lack a write that this caller has seen, so it is not
   * taken over; the work finds it in the cache, and checks it like any other.
   */
  private async afterEqual(hash: string, signal: AbortSignal, work: () => Promise<unknown>): Promise<void> {
    const equal = this.inFlight.get(hash);
    if (equal) await unlessAborted(equal, signal);
    signal.throwIfAborted();
    const done = work();
    const ended = done.catch(() => undefined);
    this.inFlight.set(hash, ended);
    await done.finally(() => this.inFlight.get(hash) === ended && this.inFlight.delete(hash));
  }
}

function addTo(totals: number[], counts: ArrayLike<number>): void {
  for (let index = 0; index < counts.length; index++) totals[index]! += counts[index]!;
}
