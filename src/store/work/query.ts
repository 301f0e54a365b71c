import { Injectable } from '@nestjs/common';
import { LIMITS } from '../../config/limits';
import { UnavailableError } from '../../errors';
import type { Scope } from '../../evaluator/evaluator';
import { SourceLostError } from '../../evaluator/plan';
import type { ShardKeys } from '../base/keys';
import { sumOf } from '../../lists';
import { Metrics } from '../../metrics/metrics';
import { RedisConnection } from '../../redis/connection';
import { type StoredSet, storedSetsOf, type UserSet } from '../../sets/user-set';
import { FirstRepair } from '../base/first-repair';
import { Moves } from '../base/changes';
import { DAYS_PER_SUMMARY } from '../kinds/derived/summaries';
import { QueryGate } from '../query/query.gate';
import { SourceBinder } from '../query/source.binder';

/** A single set over at most this many keys does not wait behind reports. */
const MAX_LIGHT_KEYS = 64;
const MAX_ATTEMPTS = 3;

const keysBehind = (sets: readonly UserSet[]): number =>
  sumOf(storedSetsOf(sets).map(({ kind }) => (kind === 'day' || kind === 'digit' ? 1 : DAYS_PER_SUMMARY)));

/** Gives a query its turn, its deadline and its sources. */
@Injectable()
export class QueryRunner {
  private readonly light: QueryGate;
  private readonly heavy: QueryGate;

  constructor(
    private readonly redis: RedisConnection,
    private readonly moves: Moves,
    private readonly binder: SourceBinder,
    private readonly firstRepair: FirstRepair,
    metrics: Metrics,
  ) {
    this.light = new QueryGate(LIMITS.lightQueries, metrics);
    this.heavy = new QueryGate(LIMITS.heavyQueries, metrics);
  }

  /** Runs the work on some sets in its turn. It fails if the connection to Redis was lost meanwhile. */
  run<Result>(
    sets: readonly UserSet[],
    shardCount: number,
    caller: AbortSignal | undefined,
    work: (signal: AbortSignal) => Promise<Result>,
    ownGate?: QueryGate,
  ): Promise<Result> {
    const isLight = sets.length === 1 && shardCount * keysBehind(sets) <= MAX_LIGHT_KEYS;
    const query = async (signal: AbortSignal): Promise<Result> => {
      const interruptions = this.redis.interruptions;
      const result = await work(signal);
      this.redis.checkUninterrupted(interruptions);
      return result;
    };
    return (ownGate ?? (isLight ? this.light : this.heavy)).run(caller, query, () =>
      this.untilReady(sets, caller),
    );
  }

  /** After a start, sets over all history wait for the repair. */
  async untilReady(sets: readonly UserSet[], caller?: AbortSignal): Promise<void> {
    if (!this.firstRepair.isRunning) return;
    if (storedSetsOf(sets).some(({ kind }) => kind === 'history' || kind === 'anyone'))
      await this.firstRepair.wait(caller);
  }

  /** Binds stored sets in one shard and works on them. It starts again if a source is lost. */
  async inShard<Result>(
    shard: ShardKeys,
    stored: readonly StoredSet[],
    signal: AbortSignal,
    evaluate: (scope: Scope) => Promise<Result>,
  ): Promise<Result> {
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      try {
        return await this.moves.steadily(shard, stored, async () => {
          signal.throwIfAborted();
          return evaluate({ shard, signal, sourcesOf: await this.binder.bind(shard, stored) });
        });
      } catch (error) {
        if (!(error instanceof SourceLostError)) throw error;
      }
    }
    throw new UnavailableError('Keys were deleted while the query read them; try again shortly');
  }
}
