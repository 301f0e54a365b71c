import { once } from 'node:events';
import { Injectable } from '@nestjs/common';
import { Evaluator } from '../../evaluator/evaluator';
import type { ShardKeys } from '../../layout/keys';
import { Metrics } from '../../observability/metrics';
import { storedSetsOf, type UserSet } from '../../sets/user-set';
import { Shards } from '../catalog/shards';
import type { QueryGate } from '../query/query.gate';
import { QueryRunner } from '../query/query.runner';
import { AnswerCache } from './answer.cache';
import { Asking } from './asking';
import { ChangeLog } from './change.log';
import { hashOf, Question } from './question';
import { ShardCounter } from './shard.counter';
import { TrackedKeys } from './tracked.keys';

/** What `KeptAnswers` needs beside it in a module. */
export const KEPT_PARTS = [AnswerCache, ChangeLog, ShardCounter, TrackedKeys];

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
    const missing: ShardKeys[] = [];
    for (const shard of shards) {
      const counts = this.counter.recall(hash, shard);
      if (counts) addTo(totals, counts);
      else missing.push(shard);
    }
    this.metrics.cacheHits.inc(shards.length - missing.length);
    if (missing.length === 0) return totals;

    await this.queries.run(
      sets,
      missing.length,
      caller,
      (signal) =>
        this.afterEqual(hash, signal, async () => {
          const asking = new Asking(await Question.of(sets, today, signal), this.evaluator, this.cache);
          await this.shards.map(async (shard) => {
            addTo(totals, await this.counter.count(hash, shard, asking, signal));
          }, missing);
        }),
      gate,
    );
    return totals;
  }

  /** During the work, a question's bitmaps are kept the first time that it is asked. */
  async eagerly(work: () => Promise<void>): Promise<void> {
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
  private async afterEqual(hash: string, signal: AbortSignal, work: () => Promise<void>): Promise<void> {
    const equal = this.inFlight.get(hash);
    if (equal) await Promise.race([equal, signal.aborted || once(signal, 'abort')]);
    signal.throwIfAborted();
    const done = work();
    const ended = done.catch(() => undefined);
    this.inFlight.set(hash, ended);
    await done.finally(() => this.inFlight.get(hash) === ended && this.inFlight.delete(hash));
  }
}
