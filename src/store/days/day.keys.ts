import { Injectable } from '@nestjs/common';
import type { Day } from '../../calendar/day';
import { Settings } from '../../config/settings';
import type { ShardKeys } from '../../layout/keys';
import { chunksOf } from '../../lists';
import { type Argument, RedisConnection } from '../../redis/redis.connection';
import { loadScript, type Script } from '../../redis/script';

const PROBE = loadScript<number[]>(__dirname, 'probe-days');
const ADOPT = loadScript<null>(__dirname, 'adopt-days');
const DROP = loadScript<null>(__dirname, 'drop-days');
const CLEAR = loadScript<null>(__dirname, 'clear-days');

const PROBES_PER_SCRIPT = 1_000;
const DAYS_PER_SCRIPT = 200;
const CLEARED_BITS_PER_SCRIPT = 10_000;

export interface EventDay {
  event: string;
  day: Day;
}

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
    private readonly settings: Settings,
  ) {}

  lengths(shard: ShardKeys, keys: readonly EventKey[]): Promise<number[]> {
    return this.probe(shard, keys, -1);
  }

  async adopt(shard: ShardKeys, days: readonly EventDay[]): Promise<void> {
    for (const chunk of chunksOf(days, DAYS_PER_SCRIPT)) await this.run(ADOPT, shard, chunk);
  }

  async drop(shard: ShardKeys, days: readonly EventDay[]): Promise<void> {
    for (const chunk of chunksOf(days, DAYS_PER_SCRIPT)) await this.run(DROP, shard, chunk);
  }

  async clear(shard: ShardKeys, days: readonly EventDay[], bits: readonly number[]): Promise<void> {
    for (const chunk of chunksOf(days, daysPerClearing(bits))) {
      await this.run(CLEAR, shard, chunk, [], [JSON.stringify(bits)]);
    }
  }

  /** Runs a script that begins with lua/own-days.lua. */
  run<Reply>(
    script: Script<Reply>,
    shard: ShardKeys,
    days: readonly EventDay[],
    moreKeys: readonly string[] = [],
    moreArgs: readonly Argument[] = [],
  ): Promise<Reply> {
    const dayKeys = days.flatMap(({ event, day }) => [shard.days(event), shard.day(event, day)]);
    const named = days.map(({ event, day }) => ({ event, day, isAdopted: this.isAdopted(event) }));
    const keys = [shard.events, shard.changes, ...dayKeys, ...moreKeys];
    return this.redis.script(script, keys, [JSON.stringify(named), ...moreArgs]);
  }

  private async probe(shard: ShardKeys, keys: readonly EventKey[], bit: number): Promise<number[]> {
    const values: number[] = [];
    for (const chunk of chunksOf(keys, PROBES_PER_SCRIPT)) {
      const names = [shard.events, ...chunk.map(({ key }) => key)];
      const events = chunk.map(({ event }) => (this.isAdopted(event) ? '' : event));
      values.push(...(await this.redis.script(PROBE, names, [bit, ...events])));
    }
    return values;
  }

  private isAdopted(event: string): boolean {
    return this.settings.adoptedEvents.includes(event);
  }
}

export function daysPerClearing(bits: readonly number[]): number {
  return Math.min(DAYS_PER_SCRIPT, Math.ceil(CLEARED_BITS_PER_SCRIPT / bits.length));
}
