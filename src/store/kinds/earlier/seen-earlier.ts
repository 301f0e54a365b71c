import { Injectable } from '@nestjs/common';
import { type Day, type DayRange, formatDay } from '../../../calendar/day';
import { InputError, quoted } from '../../../errors';
import type { SourcesOf } from '../../../evaluator/plan';
import type { EventDay } from '../../../layout/day.pattern';
import type { ShardKeys } from '../../base/keys';
import { RedisConnection } from '../../../redis/connection';
import { loadScript } from '../../../redis/script';
import type { StoredSet } from '../../../sets/user-set';
import type { Pass } from '../../base/catalog/scanner';
import { Shards } from '../../base/catalog/shards';
import type { Erasure } from '../../base/fence';
import { MovedEvents } from '../../moves/moved.events';
import type { StoredKind, Usage } from '../kind';
import { DroppedDays } from '../../earlier/dropped.days';
import { EarlierCopier } from '../../earlier/earlier.copier';
import { checkKept, FirstKeptDay, SOME_DROPPED_DAY } from './first-kept-day';
import { FirstKeptFinder } from '../../earlier/first.kept.finder';

const ERASE = loadScript<number>(`${__dirname}/../../earlier`, 'erase-earlier');

/** "Seen earlier": for each event, one plain bitmap of everyone who did it on a day that was dropped. */
@Injectable()
export class EarlierKind implements StoredKind {
  constructor(
    readonly copier: EarlierCopier,
    private readonly redis: RedisConnection,
    private readonly firstKeptDay: FirstKeptDay,
    private readonly finder: FirstKeptFinder,
    private readonly droppedDays: DroppedDays,
    private readonly movedEvents: MovedEvents,
    private readonly shards: Shards,
  ) {}

  /** It is part of every history, and refuses a set that would have to tell dropped days apart. */
  async bind(shard: ShardKeys, sets: readonly StoredSet[]): Promise<SourcesOf> {
    const firstKept = await this.firstKeptDay.read();
    if (firstKept === undefined) return () => [];
    const events = new Set<string>();
    for (const set of sets) {
      if (set.kind === 'day') checkKept(set.day, firstKept);
      if (set.kind !== 'history') continue;
      checkKept(set.before, firstKept);
      events.add(set.event);
    }
    const measured = [...events].map(
      async (event) => [event, (await this.measure(shard, event)).bytes] as const,
    );
    const lengths = new Map(await Promise.all(measured));
    return (set) => {
      const bytes = set.kind === 'history' && lengths.get(set.event);
      return bytes ? [{ key: shard.seenEarlier(set.event), bytes }] : [];
    };
  }

  async daysOfUser(shard: ShardKeys, event: string, bit: number): Promise<Day[]> {
    return (await this.redis.run((client) => client.getbit(shard.seenEarlier(event), bit)))
      ? [SOME_DROPPED_DAY]
      : [];
  }

  dayList(shard: ShardKeys, event: string): string {
    return shard.droppedDays(event);
  }

  async removeRecord(_shard: ShardKeys, { day }: EventDay): Promise<void> {
    checkKept(day, await this.firstKeptDay.read());
  }

  async checkRemoval(event: string, { from, to }: DayRange): Promise<void> {
    const firstKept = await this.firstKeptDay.read();
    const dropped = firstKept === undefined ? undefined : await this.droppedDays.spanOf(event);
    if (!dropped || to < dropped.from || from > dropped.to || (from <= dropped.from && to >= dropped.to))
      return;
    throw new InputError(
      `KEEP_DAYS dropped the days of ${quoted(event)} from ${formatDay(dropped.from)} to ${formatDay(dropped.to)}, ` +
        `which can only be deleted all at once; the first day kept is ${formatDay(firstKept!)}`,
    );
  }

  async removeDays(shard: ShardKeys, event: string, range: DayRange): Promise<void> {
    await this.droppedDays.removeIfWithin(shard, event, range);
  }

  async erase(erasure: Erasure): Promise<void> {
    const found = (await erasure.otherKeys()).earlier;
    await this.shards.map((shard) => {
      const events = [...(found.get(shard.index) ?? [])];
      return erasure.sweep(ERASE, shard, events, (some) => ({
        keys: some.flatMap((event) => [shard.seenEarlier(event), shard.droppedDays(event)]),
      }));
    }, erasure.shards);
  }

  async repair({ signal, otherKeys }: Pass): Promise<void> {
    const found = (await otherKeys()).earlier;
    await this.finder.recover();
    const firstKept = await this.finder.find(found);
    if (firstKept === undefined) return;
    await this.movedEvents.forEach(found, signal, (shard, event) =>
      this.droppedDays.relist(shard, event, firstKept),
    );
    if ((await this.firstKeptDay.read()) === undefined) await this.firstKeptDay.raiseTo(firstKept);
  }

  async measure(shard: ShardKeys, event: string): Promise<Usage> {
    return { bytes: await this.redis.run((client) => client.strlen(shard.seenEarlier(event))) };
  }
}
