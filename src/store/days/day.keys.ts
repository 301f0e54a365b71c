import { Injectable } from '@nestjs/common';
import type { EventDay } from '../../layout/day.pattern';
import type { ShardKeys } from '../../layout/keys';
import { chunksOf } from '../../lists';
import { type Argument, RedisConnection } from '../../redis/redis.connection';
import { loadScript, type Script } from '../../redis/script';
import { Catalog } from '../catalog/catalog';
import type { Erasure } from '../erasure/erasure';

const MEASURE = loadScript<number[]>(__dirname, 'measure-days');
const RELIST = loadScript<null>(__dirname, 'relist-days');
const DROP = loadScript<null>(__dirname, 'drop-days');
const CLEAR = loadScript<null>(__dirname, 'clear-bit');
const ERASE = loadScript<number>(__dirname, 'erase-days');

const MEASURED_PER_SCRIPT = 1_000;
const DAYS_PER_SCRIPT = 100;

/** A key to read, and the event that must be Rollcall's own for it to count. */
export interface EventKey {
  event: string;
  key: string;
}

/** Works on many days of a shard, in short scripts that leave other programs' events alone. */
@Injectable()
export class DayKeys {
  constructor(
    private readonly redis: RedisConnection,
    private readonly catalog: Catalog,
  ) {}

  /** The length of each day's key; 0 if there is none. */
  async lengths(shard: ShardKeys, days: readonly EventKey[]): Promise<number[]> {
    const lengths: number[] = [];
    for (const chunk of chunksOf(days, MEASURED_PER_SCRIPT)) {
      const events = chunk.map(({ event }) => (this.catalog.isAlwaysOwn(event) ? '' : event));
      lengths.push(
        ...(await this.redis.script(MEASURE, [shard.events, ...chunk.map(({ key }) => key)], events)),
      );
    }
    return lengths;
  }

  /** Lists the days that have a key, and unlists those that have none. The events must be Rollcall's. */
  async relist(shard: ShardKeys, days: readonly EventDay[]): Promise<void> {
    await this.run(RELIST, shard, days);
  }

  async drop(shard: ShardKeys, days: readonly EventDay[]): Promise<void> {
    await this.run(DROP, shard, days);
  }

  async clear(shard: ShardKeys, day: EventDay, bit: number): Promise<void> {
    await this.run(CLEAR, shard, [day], [bit]);
  }

  /** The events must be Rollcall's. */
  erase(erasure: Erasure, shard: ShardKeys, days: readonly EventDay[]): Promise<void> {
    return erasure.sweep(ERASE, shard, days, (some) => this.naming(shard, some));
  }

  private async run(
    script: Script<null>,
    shard: ShardKeys,
    days: readonly EventDay[],
    moreArgs: readonly Argument[] = [],
  ): Promise<void> {
    for (const chunk of chunksOf(days, DAYS_PER_SCRIPT)) {
      const { keys, args } = this.naming(shard, chunk);
      await this.redis.script(script, keys, [...args, ...moreArgs]);
    }
  }

  /** Names days to a script, as lua/named-days.lua reads them. */
  private naming(shard: ShardKeys, days: readonly EventDay[]): { keys: string[]; args: string[] } {
    const keys = days.flatMap(({ event, day }) => [shard.days(event), shard.day(event, day)]);
    const named = days.map(({ event, day }) => ({ event, day, isOwn: this.catalog.isAlwaysOwn(event) }));
    return { keys: [shard.events, shard.changes, ...keys], args: [JSON.stringify(named)] };
  }
}
