import { Injectable } from '@nestjs/common';
import { Calendar } from '../../calendar/calendar';
import { bitsOfScan, type ScanReply } from '../../layout/bits';
import type { ShardKeys } from '../../layout/keys';
import { sumOf } from '../../lists';
import { RedisConnection } from '../../redis/redis.connection';
import { loadScript } from '../../redis/script';
import { Shards } from '../catalog/shards';
import { keysOf, windowOf } from './rollup.arguments';
import { type BuildOutcome, RollupBuilder } from './rollup.builder';
import type { Rollup } from './rollup.definition';

const READ = loadScript<[isCurrent: 0 | 1, count: number, computedAt: string | null]>(
  __dirname,
  'read-rollup',
);
const SCAN = loadScript<ScanReply | null>(__dirname, 'scan-rollup');

export interface RollupState {
  isCurrent: boolean;
  /** Right only if the rollup is current. */
  count: number;
  computedAt: string | null;
}

/** The rollups' keys. A key counts only while its stamp matches its window and the days' counters. */
@Injectable()
export class RollupStore {
  private readonly builder: RollupBuilder;

  constructor(
    private readonly redis: RedisConnection,
    private readonly shards: Shards,
    calendar: Calendar,
  ) {
    this.builder = new RollupBuilder(redis, calendar);
  }

  async state(rollup: Rollup): Promise<RollupState> {
    const parts = await this.shards.map((shard) =>
      this.redis.script(READ, keysOf(shard, rollup), windowOf(rollup)),
    );
    const times = parts.flatMap(([, , computedAt]) => computedAt ?? []).sort();
    return {
      isCurrent: parts.every(([isCurrent]) => isCurrent),
      count: sumOf(parts.map(([, count]) => count)),
      computedAt: times.at(-1) ?? null,
    };
  }

  /** The first bits of a rollup in one shard; undefined if its key is not current there. */
  async scan(
    rollup: Rollup,
    shard: ShardKeys,
    fromBit: number,
    limit: number,
  ): Promise<number[] | undefined> {
    const reply = await this.redis.binaryScript(SCAN, keysOf(shard, rollup), [
      ...windowOf(rollup),
      fromBit,
      limit,
    ]);
    return reply ? bitsOfScan(reply, fromBit, limit) : undefined;
  }

  /** Builds the rollup in the shards where it is not current, or in all. Returns each shard's outcome. */
  build(rollup: Rollup, scope: 'stale' | 'all'): Promise<BuildOutcome[]> {
    return this.shards.map((shard) => this.builder.build(shard, rollup, scope === 'all'));
  }
}
