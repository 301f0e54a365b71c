import { Injectable } from '@nestjs/common';
import { Calendar } from '../../calendar/calendar';
import { daysOf } from '../../calendar/day';
import { bitsOfScan, type ScanReply } from '../../layout/bits';
import type { ShardKeys } from '../../layout/keys';
import { sumOf } from '../../lists';
import { RedisConnection } from '../../redis/redis.connection';
import { loadScript } from '../../redis/script';
import { Shards } from '../catalog/shards';
import type { Rollup } from './rollup.definition';

/** `outrun`: the key holds a later window, and was left alone. */
export type BuildOutcome = 'built' | 'current' | 'outrun';

const READ = loadScript<[isCurrent: 0 | 1, count: number, computedAt: string | null]>(
  __dirname,
  'read-rollup',
);
const SCAN = loadScript<ScanReply | null>(__dirname, 'scan-rollup');
const BUILD = loadScript<BuildOutcome>(__dirname, 'build-rollup');

export interface RollupState {
  isCurrent: boolean;
  /** Right only if the rollup is current. */
  count: number;
  computedAt: string | null;
}

const keysOf = (shard: ShardKeys, { name }: Rollup): string[] => [
  shard.rollup(name),
  shard.stamp(name),
  shard.changes,
];
const windowOf = ({ event, from, to }: Rollup): (string | number)[] => [event, from, to];

/** The rollups' keys. Each is trusted only as far as its stamp says. */
@Injectable()
export class RollupStore {
  constructor(
    private readonly redis: RedisConnection,
    private readonly shards: Shards,
    private readonly calendar: Calendar,
  ) {}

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
    const args = [...windowOf(rollup), rollup.operator, this.calendar.timestamp(), scope === 'all' ? 1 : 0];
    return this.shards.map((shard) => {
      const days = daysOf(rollup).map((day) => shard.day(rollup.event, day));
      return this.redis.script(BUILD, [...keysOf(shard, rollup), ...days], args);
    });
  }
}
