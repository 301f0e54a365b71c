import { Injectable } from '@nestjs/common';
import { Calendar } from '../../../calendar/calendar';
import { bitsOfScan, type ScanReply } from '../../../evaluator/bits';
import type { ShardKeys } from '../../base/keys';
import { sumOf } from '../../../lists';
import { RedisConnection } from '../../../redis/connection';
import { loadScript } from '../../../redis/script';
import { FirstRepair } from '../../base/first-repair';
import { Shards } from '../../base/catalog/shards';
import { checkKept, FirstKeptDay } from '../earlier/first-kept-day';
import { keysOf, windowOf } from '../../rollups/rollup.arguments';
import { type BuildOutcome, RollupBuilder } from '../../rollups/rollup.builder';
import type { Rollup } from '../../../sets/rollups';

const READ = loadScript<[isCurrent: 0 | 1, count: number, computedAt: string | null]>(
  `${__dirname}/../../rollups`,
  'read-rollup',
);
const SCAN = loadScript<ScanReply | null>(`${__dirname}/../../rollups`, 'scan-rollup');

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
    private readonly firstKeptDay: FirstKeptDay,
    private readonly firstRepair: FirstRepair,
    calendar: Calendar,
  ) {
    this.builder = new RollupBuilder(redis, calendar);
  }

  async state(rollup: Rollup): Promise<RollupState> {
    const [parts, mayBeCurrent] = await Promise.all([
      this.shards.map((shard) => this.redis.script(READ, keysOf(shard, rollup), windowOf(rollup))),
      this.mayBeCurrent(rollup),
    ]);
    const times = parts.flatMap(([, , computedAt]) => computedAt ?? []).sort();
    return {
      isCurrent: mayBeCurrent && parts.every(([isCurrent]) => isCurrent),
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
    const [reply, mayBeCurrent] = await Promise.all([
      this.redis.binaryScript(SCAN, keysOf(shard, rollup), [...windowOf(rollup), fromBit, limit]),
      this.mayBeCurrent(rollup),
    ]);
    return reply && mayBeCurrent ? bitsOfScan(reply, fromBit, limit) : undefined;
  }

  /** Builds the rollup in the shards where it is not current, or in all. Returns each shard's outcome. */
  async build(rollup: Rollup, scope: 'stale' | 'all'): Promise<BuildOutcome[]> {
    checkKept(rollup.from, await this.firstKeptDay.read());
    return this.shards.map((shard) => this.builder.build(shard, rollup, scope === 'all'));
  }

  /** A stamp knows neither of dropped days, nor of what other programs wrote before the start. */
  private async mayBeCurrent({ from }: Rollup): Promise<boolean> {
    return !this.firstRepair.isRunning && from >= ((await this.firstKeptDay.read()) ?? from);
  }
}
