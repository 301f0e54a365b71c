import { Injectable } from '@nestjs/common';
import type { Day } from '../../calendar/day';
import type { EventDay } from '../../layout/day.pattern';
import type { ShardKeys } from '../base/keys';
import { chunksOf } from '../../lists';
import { type Argument, RedisConnection } from '../../redis/connection';
import { loadScript, type Script } from '../../redis/script';
import { Catalog } from '../base/catalog/catalog';
import type { Erasure } from '../base/fence';

const MEASURE = loadScript<number[]>(__dirname, 'measure-days');
const RELIST = loadScript<null>(__dirname, 'relist-days');
const DROP = loadScript<null>(__dirname, 'drop-days');
const CLEAR = loadScript<null>(__dirname, 'clear-bit');
const ERASE = loadScript<number>(__dirname, 'erase-days');
const PROBE = loadScript<string>(__dirname, 'probe-days');
const COUNTED = loadScript<0 | 1>(__dirname, 'counted-days');

const READ_PER_SCRIPT = 500;
const DAYS_PER_SCRIPT = 100;

/** A key to read, and the event that must be Rollcall's own for it to count. */
export interface EventKey {
  event: string;
  key: string;
}

/** See lua/named-days.lua. */
interface NamedDays {
  event: string;
  /** Whether the event is known to be Rollcall's. Otherwise the script looks that up. */
  isOwn: boolean;
  days: readonly Day[];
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
    for (const chunk of chunksOf(days, READ_PER_SCRIPT)) {
      const events = JSON.stringify(chunk.map(({ event }) => this.unlessOwn(event)));
      lengths.push(
        ...(await this.redis.script(MEASURE, [shard.events, ...chunk.map(({ key }) => key)], [events])),
      );
    }
    return lengths;
  }

  /** Those of the days whose key has a bit set. */
  async having(shard: ShardKeys, event: string, days: readonly Day[], bit: number): Promise<Day[]> {
    let digits = '';
    for (const chunk of chunksOf(days, READ_PER_SCRIPT)) {
      const keys = [shard.events, ...chunk.map((day) => shard.day(event, day))];
      digits += (await this.redis.script(PROBE, keys, [bit, this.unlessOwn(event)])).padEnd(
        chunk.length,
        '0',
      );
    }
    return days.filter((_, index) => digits[index] === '1');
  }

  /** Makes the bookkeeping of one of Rollcall's events true to the days that a scan has found. It looks only at those that differ. */
  async relist(shard: ShardKeys, event: string, found: ReadonlySet<Day>): Promise<void> {
    const [listed, isCounted] = await Promise.all([
      this.catalog.daysIn(shard, event).then((days) => new Set(days)),
      this.redis.script(COUNTED, [shard.events, shard.changes, shard.days(event)], [event]),
    ]);
    const doubtful = [...new Set([...listed, ...found])].filter(
      (day) => !isCounted || listed.has(day) !== found.has(day),
    );
    await this.run(RELIST, shard, { event, isOwn: true, days: doubtful });
  }

  drop(shard: ShardKeys, event: string, days: readonly Day[]): Promise<void> {
    return this.run(DROP, shard, { event, isOwn: this.catalog.isAlwaysOwn(event), days });
  }

  clear(shard: ShardKeys, { event, day }: EventDay, bit: number): Promise<void> {
    return this.run(CLEAR, shard, { event, isOwn: this.catalog.isAlwaysOwn(event), days: [day] }, [bit]);
  }

  /** The event must be Rollcall's. */
  erase(erasure: Erasure, shard: ShardKeys, event: string, all: readonly Day[]): Promise<void> {
    return erasure.sweep(ERASE, shard, all, (days) => callOf(shard, { event, isOwn: true, days }));
  }

  private async run(
    script: Script<null>,
    shard: ShardKeys,
    named: NamedDays,
    moreArgs: readonly Argument[] = [],
  ): Promise<void> {
    for (const days of chunksOf(named.days, DAYS_PER_SCRIPT)) {
      const { keys, args } = callOf(shard, { ...named, days });
      await this.redis.script(script, keys, [...args, ...moreArgs]);
    }
  }

  private unlessOwn(event: string): string {
    return this.catalog.isAlwaysOwn(event) ? '' : event;
  }
}

function callOf(shard: ShardKeys, named: NamedDays): { keys: string[]; args: string[] } {
  const { event, days } = named;
  return {
    keys: [shard.events, shard.changes, shard.days(event), ...days.map((day) => shard.day(event, day))],
    args: [JSON.stringify(named)],
  };
}
