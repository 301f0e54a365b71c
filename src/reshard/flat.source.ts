import { Injectable } from '@nestjs/common';
import { Settings } from '../config/settings';
import { Keys, type ShardKeys } from '../layout/keys';
import { RedisConnection } from '../redis/redis.connection';
import { Catalog } from '../store/catalog/catalog';
import { FormatRecord } from '../store/catalog/format.record';
import type { EventDay } from '../store/days/day.keys';
import { NOBODY, type Part, SHARD_BYTES, type Slice } from './contents';
import { DictionaryCopier } from './dictionary.copier';

/** Reads flat data from its day keys, since other programs' SETBITs leave no other trace. */
@Injectable()
export class FlatSource {
  private readonly shard: ShardKeys;

  constructor(
    private readonly redis: RedisConnection,
    private readonly keys: Keys,
    private readonly catalog: Catalog,
    private readonly format: FormatRecord,
    private readonly dictionary: DictionaryCopier,
    private readonly settings: Settings,
  ) {
    this.shard = keys.shard(0);
  }

  /** Refuses settings other than those that the data was stored with. */
  checkFormat(): Promise<void> {
    return this.format.checkAtStart();
  }

  /** The latest come last, so that the days most likely to change are the last to be checked. */
  async days(): Promise<EventDay[]> {
    const events = new Set([...this.settings.adoptedEvents, ...(await this.catalog.eventsIn(this.shard))]);
    const days = new Map<string, EventDay>();
    for await (const key of this.redis.scan(this.keys.flatDayPattern, 'string')) {
      const found = this.keys.parseFlatDay(key);
      if (found && !found.isPadded && events.has(found.event)) days.set(key, found);
    }
    return [...days.values()].sort((a, b) => a.day - b.day || (a.event < b.event ? -1 : 1));
  }

  /** Calls `onDay` after each day. */
  async *parts(days: readonly EventDay[], onDay: () => void): AsyncGenerator<Part> {
    yield* this.dictionary.read();
    for (const day of days) {
      yield* this.slicesOf(day);
      onDay();
    }
  }

  /** Another value after each write of Rollcall's. */
  async lastChange(): Promise<string> {
    return String(await this.redis.run((client) => client.zrange(this.shard.changes, -1, -1, 'WITHSCORES')));
  }

  async countExpiring(days: readonly EventDay[]): Promise<number> {
    let count = 0;
    for (const { event, day } of days) {
      if ((await this.redis.run((client) => client.pttl(this.shard.day(event, day)))) >= 0) count++;
    }
    return count;
  }

  private async *slicesOf({ event, day }: EventDay): AsyncGenerator<Slice> {
    const key = this.shard.day(event, day);
    for (let shard = 0, isLast = false; !isLast; shard++) {
      const start = shard * SHARD_BYTES;
      const read = await this.redis.run((client) =>
        client.getrangeBuffer(key, start, start + SHARD_BYTES - 1),
      );
      isLast = read.length < SHARD_BYTES;
      const bytes = Buffer.concat([read], SHARD_BYTES);
      if (!bytes.equals(NOBODY)) yield { event, day, shard, bytes };
    }
  }
}
