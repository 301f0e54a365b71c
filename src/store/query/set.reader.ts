import { Injectable } from '@nestjs/common';
import { LIMITS } from '../../config/limits';
import { UnavailableError } from '../../errors';
import { Evaluator, type Scope } from '../../evaluator/evaluator';
import { SourceLostError } from '../../evaluator/plan';
import { collectBits } from '../../layout/bits';
import { Keys, type ShardKeys } from '../../layout/keys';
import { Layout } from '../../layout/layout';
import { groupBy, sumOf } from '../../lists';
import { Metrics } from '../../observability/metrics';
import { RedisConnection } from '../../redis/redis.connection';
import { type StoredSet, storedSetsOf, type UserSet } from '../../sets/user-set';
import { Shards } from '../catalog/shards';
import { DAYS_PER_SUMMARY } from '../summaries/summaries';
import { QueryGate } from './query.gate';
import { SourceBinder } from './source.binder';

/** A single set over at most this many keys does not wait behind reports. */
const MAX_LIGHT_KEYS = 64;
const MAX_ATTEMPTS = 3;

export interface ListOptions {
  fromOffset: number;
  limit: number;
  signal?: AbortSignal;
  /** Lists a shard from a key that already holds the set; undefined if there is none to trust. */
  shortcut?: (shard: ShardKeys, fromBit: number, limit: number) => Promise<number[] | undefined>;
}

/** Evaluates a set in one shard. */
type InShard = <Result>(shard: ShardKeys, evaluate: (scope: Scope) => Promise<Result>) => Promise<Result>;

/** Answers questions about sets over all shards. */
@Injectable()
export class SetReader {
  private readonly light: QueryGate;
  private readonly heavy: QueryGate;

  constructor(
    private readonly redis: RedisConnection,
    private readonly shards: Shards,
    private readonly binder: SourceBinder,
    private readonly evaluator: Evaluator,
    private readonly layout: Layout,
    private readonly keys: Keys,
    metrics: Metrics,
  ) {
    this.light = new QueryGate(LIMITS.lightQueries, metrics);
    this.heavy = new QueryGate(LIMITS.heavyQueries, metrics);
  }

  async count(sets: readonly UserSet[], signal?: AbortSignal, gate?: QueryGate): Promise<number[]> {
    const shards = await this.shards.list();
    const totals = sets.map(() => 0);
    await this.query(
      sets,
      shards.length,
      signal,
      (inShard) =>
        this.shards.map(async (shard) => {
          const counts = await inShard(shard, (scope) => this.evaluator.count(sets, scope));
          counts.forEach((count, index) => (totals[index]! += count));
        }, shards),
      gate,
    );
    return totals;
  }

  /**
   * For each set, whether each of the offsets is in it; an undefined offset is in none. It reads
   * those users' bits alone, so it waits in no queue.
   */
  async contains(
    sets: readonly UserSet[],
    offsets: readonly (number | undefined)[],
    signal = new AbortController().signal,
  ): Promise<boolean[][]> {
    const { interruptions } = this.redis;
    const stored = storedSetsOf(sets);
    const answers = sets.map(() => offsets.map(() => false));
    const known = [...offsets.keys()].filter((position) => offsets[position] !== undefined);
    const byShard = groupBy(known, (position) => this.layout.shardOf(offsets[position]!));
    const shards = [...byShard.keys()].map((index) => this.keys.shard(index));
    await this.shards.map(async (shard) => {
      const positions = byShard.get(shard.index)!;
      const bits = positions.map((position) => this.layout.bitOf(offsets[position]!));
      const found = await this.inShard(shard, stored, signal, (scope) =>
        this.evaluator.contains(sets, bits, scope),
      );
      found.forEach((row, set) => row.forEach((isIn, index) => (answers[set]![positions[index]!] = isIn)));
    }, shards);
    this.redis.checkUninterrupted(interruptions);
    return answers;
  }

  /** The first offsets of a set, in ascending order. */
  async list(set: UserSet, { fromOffset, limit, signal, shortcut }: ListOptions): Promise<number[]> {
    const firstShard = this.layout.shardOf(fromOffset);
    const shards = (await this.shards.list()).filter(({ index }) => index >= firstShard);
    // Shards are read one at a time, and most pages end in the first.
    return this.query([set], 1, signal, async (inShard) => {
      const offsets: number[] = [];
      for (const shard of shards) {
        const fromBit = shard.index === firstShard ? this.layout.bitOf(fromOffset) : 0;
        const wanted = limit - offsets.length;
        const bits =
          (await shortcut?.(shard, fromBit, wanted)) ??
          (await inShard(shard, (scope) => this.evaluator.list(set, fromBit, wanted, scope)));
        for (const bit of bits) offsets.push(this.layout.offsetOf(shard.index, bit));
        if (offsets.length === limit) break;
      }
      return offsets;
    });
  }

  /** Every offset of a set, in batches. A slow reader holds one shard's bitmap, and no place in the queue. */
  async *stream(set: UserSet, signal?: AbortSignal): AsyncGenerator<number[]> {
    const interruptions = this.redis.interruptions;
    let batch: number[] = [];
    for (const shard of await this.shards.list()) {
      const stretches = await this.query([set], 1, signal, (inShard) =>
        inShard(shard, (scope) => this.evaluator.fetch(set, scope)),
      );
      this.redis.checkUninterrupted(interruptions);
      for (const stretch of stretches) {
        for (let fromBit = 0; ; batch = []) {
          const bits: number[] = [];
          collectBits(stretch, fromBit, LIMITS.pageIds - batch.length, bits);
          for (const bit of bits) batch.push(this.layout.offsetOf(shard.index, bit));
          if (batch.length < LIMITS.pageIds) break;
          fromBit = bits.at(-1)! + 1;
          yield* this.handOver(batch, interruptions);
        }
      }
    }
    if (batch.length > 0) yield* this.handOver(batch, interruptions);
  }

  /** The reader looks the offsets up, and after an interruption they may be other users'. */
  private *handOver(batch: number[], interruptions: number): Generator<number[]> {
    yield batch;
    this.redis.checkUninterrupted(interruptions);
  }

  private query<Result>(
    sets: readonly UserSet[],
    shardCount: number,
    caller: AbortSignal | undefined,
    work: (inShard: InShard) => Promise<Result>,
    ownGate?: QueryGate,
  ): Promise<Result> {
    const stored = storedSetsOf(sets);
    const keys =
      shardCount *
      sumOf(stored.map(({ kind }) => (kind === 'day' || kind === 'digit' ? 1 : DAYS_PER_SUMMARY)));
    const gate = ownGate ?? (sets.length === 1 && keys <= MAX_LIGHT_KEYS ? this.light : this.heavy);
    return gate.run(caller, async (signal) => {
      const interruptions = this.redis.interruptions;
      const result = await work((shard, evaluate) => this.inShard(shard, stored, signal, evaluate));
      this.redis.checkUninterrupted(interruptions);
      return result;
    });
  }

  private async inShard<Result>(
    shard: ShardKeys,
    stored: readonly StoredSet[],
    signal: AbortSignal,
    evaluate: (scope: Scope) => Promise<Result>,
  ): Promise<Result> {
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      signal.throwIfAborted();
      try {
        return await evaluate({ shard, signal, sourcesOf: await this.binder.bind(shard, stored) });
      } catch (error) {
        if (!(error instanceof SourceLostError)) throw error;
      }
    }
    throw new UnavailableError('Keys were deleted while the query read them; try again shortly');
  }
}
