import { Injectable } from '@nestjs/common';
import type { Day, DayRange } from '../../calendar/day';
import type { ShardKeys } from '../base/keys';
import { RedisConnection } from '../../redis/connection';
import { loadScript } from '../../redis/script';
import { Shards } from '../base/catalog/shards';

const RELIST = loadScript<unknown>(__dirname, 'relist-earlier');
const REMOVE = loadScript<null>(__dirname, 'remove-earlier');

/** The days that an event's "seen earlier" stands for. */
@Injectable()
export class DroppedDays {
  constructor(
    private readonly redis: RedisConnection,
    private readonly shards: Shards,
  ) {}

  /** The first and the last of them, over all shards; undefined if there is none. */
  async spanOf(event: string): Promise<DayRange | undefined> {
    const lists = await this.shards.map((shard) =>
      this.redis.run((client) => client.zrange(shard.droppedDays(event), 0, -1)),
    );
    const days = lists
      .flat()
      .map(Number)
      .sort((a, b) => a - b);
    return days.length > 0 ? { from: days[0]!, to: days.at(-1)! } : undefined;
  }

  /** Deletes the event's "seen earlier" if all its days lie in the range. */
  async removeIfWithin(shard: ShardKeys, event: string, { from, to }: DayRange): Promise<void> {
    await this.redis.script(REMOVE, [shard.droppedDays(event), shard.seenEarlier(event)], [from, to]);
  }

  async relist(shard: ShardKeys, event: string, firstKept: Day): Promise<void> {
    const keys = [shard.events, shard.droppedDays(event), shard.seenEarlier(event)];
    await this.redis.script(RELIST, keys, [event, firstKept - 1]);
  }
}
