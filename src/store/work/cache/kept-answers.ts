import { Injectable } from '@nestjs/common';
import { once } from 'node:events';
import { Evaluator } from '../../../evaluator/evaluator';
import type { ShardKeys } from '../../base/keys';
import { Metrics } from '../../../metrics/metrics';
import { storedSetsOf, type UserSet } from '../../../sets/user-set';
import { Shards } from '../../base/catalog/shards';
import type { QueryGate } from '../../query/query.gate';
import { QueryRunner } from '../query';
import { AnswerCache } from './answer-cache';
import { Asking } from '../../kept/asking';
import { ChangeLog } from './change-log';
import { hashOf, Question } from './question';
import { ShardCounter } from './cached-count';
import { TrackedKeys } from '../../kept/tracked.keys';

/** What `KeptAnswers` needs beside it in a module. */
export const KEPT_PARTS = [AnswerCache, ChangeLog, ShardCounter, TrackedKeys];

/** For each master. Reading one day is so short that round trips would otherwise take most of the time. */
const QUICK_SHARDS_AT_ONCE = 10;

function addTo(totals: number[], counts: ArrayLike<number>): void {
  for (let index = 0; index < counts.length; index++) totals[index]! += counts[index]!;
}

/** Counts sets over all shards, and reads only what has changed since they were last counted. */
@Injectable()
export class KeptAnswers {
  /** The questions that are being computed, by hash. */
  private readonly inFlight = new Map<string, Promise<unknown>>();

  constructor(
    private readonly shards: Shards,
    private readonly queries: QueryRunner,
    private readonly log: ChangeLog,
    private readonly cache: AnswerCache,
    private readonly counter: ShardCounter,
    private readonly evaluator: Evaluator,
    private readonly metrics: Metrics,
  ) {}

  get isOn(): boolean {
    return this.cache.maxBytes > 0;
  }

  async count(sets: readonly UserSet[], caller?: AbortSignal, gate?: QueryGate): Promise<number[]> {
    const [shards, today] = await Promise.all([
      this.shards.list(),
      this.isOn ? this.log.catchUp() : undefined,
    ]);
    const totals = sets.map(() => 0);
    if (today === undefined) return this.countUnkept(sets, shards, totals, caller, gate);

    const hash = await hashOf(sets, today, caller);
    // Some shards need nothing read, some only their open days, and the rest may need everything.
    const [quick, slow]: [ShardKeys[], ShardKeys[]] = [[], []];
    for (const shard of shards) {
      const answer = this.counter.undisturbed(hash, shard);
      if (answer && !answer.isOpen) addTo(totals, answer.counts);
      else (answer?.bitmaps ? quick : slow).push(shard);
    }
    const missing = quick.length + slow.length;
    this.metrics.cacheHits.inc(shards.length - missing);
    if (missing === 0) return totals;

    const countMissing = async (signal: AbortSignal): Promise<void> => {
      const asking = new Asking(await Question.of(sets, today, signal), this.evaluator, this.cache);
      const countIn = async (shard: ShardKeys): Promise<void> =>
        addTo(totals, await this.counter.count(hash, shard, asking, signal));
      await this.shards.map(countIn, quick, QUICK_SHARDS_AT_ONCE);
      await this.shards.map(countIn, slow);
    };
    await this.queries.run(
      sets,
      missing,
      caller,
      (signal) => this.afterEqual(hash, signal, countMissing),
      gate,
    );
    return totals;
  }

  /** During the work, a question's bitmaps are kept at its first asking. It is left out if nothing can be kept. */
  async eagerly(work: () => Promise<void>): Promise<void> {
    if ((await this.log.catchUp()) === undefined) return;
    this.counter.isEager = true;
    await work().finally(() => (this.counter.isEager = false));
  }

  private async countUnkept(
    sets: readonly UserSet[],
    shards: ShardKeys[],
    totals: number[],
    caller?: AbortSignal,
    gate?: QueryGate,
  ): Promise<number[]> {
    const stored = storedSetsOf(sets);
    await this.queries.run(
      sets,
      shards.length,
      caller,
      (signal) =>
        this.shards.map(async (shard) => {
          addTo(
            totals,
            await this.queries.inShard(shard, stored, signal, (scope) => this.evaluator.count(sets, scope)),
          );
          this.metrics.cacheMisses.inc();
        }, shards),
      gate,
    );
    return totals;
  }

  /**
   * Lets an equal question finish first. Its result may lack a write that this caller has seen, so it is not
   * taken over; the work finds it in the cache, and checks it like any other.
   */
  private async afterEqual(
    hash: string,
    signal: AbortSignal,
    work: (signal: AbortSignal) => Promise<void>,
  ): Promise<void> {
    const equal = this.inFlight.get(hash);
    if (equal) await Promise.race([equal, signal.aborted || once(signal, 'abort')]);
    signal.throwIfAborted();
    const done = work(signal);
    const ended = done.catch(() => undefined);
    this.inFlight.set(hash, ended);
    await done.finally(() => this.inFlight.get(hash) === ended && this.inFlight.delete(hash));
  }
}
