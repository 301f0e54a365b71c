import { Injectable } from '@nestjs/common';
import type { Day } from '../../../calendar/day';
import type { ShardKeys } from '../../base/keys';
import { chunksOf } from '../../../lists';
import { RedisConnection } from '../../../redis/connection';
import { loadScript } from '../../../redis/script';

const HISTORIES = loadScript<[through: string | null, days: string[]][]>(
  `${__dirname}/../../summaries`,
  'histories',
);
const DROP = loadScript<null>(`${__dirname}/../../summaries`, 'drop-summaries');

/** One summary for this many recorded days adds 3% to their memory. */
export const DAYS_PER_SUMMARY = 30;
const HISTORIES_PER_SCRIPT = 100;

export interface HistoryQuery {
  event: string;
  before: Day;
}

/** An event's users before a day: those of the summary that ends on `through`, and of the later days. */
export interface History extends HistoryQuery {
  through?: Day;
  days: Day[];
}

/**
 * Running unions of each event's days, so that "ever" and "first" read a few keys however long the
 * history is. A change to a day withdraws those that cover it; readers then use the days.
 */
@Injectable()
export class Summaries {
  constructor(private readonly redis: RedisConnection) {}

  async histories(shard: ShardKeys, queries: readonly HistoryQuery[]): Promise<History[]> {
    const histories: History[] = [];
    for (const chunk of chunksOf(queries, HISTORIES_PER_SCRIPT)) {
      const lists = chunk.flatMap(({ event }) => [shard.days(event), shard.summaries(event)]);
      const args = chunk.flatMap(({ event, before }) => [event, before]);
      const replies = await this.redis.script(HISTORIES, [shard.events, ...lists], args);
      replies.forEach(([through, days], index) => {
        histories.push({
          ...chunk[index]!,
          through: through ? Number(through) : undefined,
          days: days.map(Number),
        });
      });
    }
    return histories;
  }

  /** The last day of each listed summary, in order. Withdrawn ones are among them. */
  async endsOf(shard: ShardKeys, event: string): Promise<Day[]> {
    return (await this.redis.run((client) => client.zrange(shard.summaries(event), 0, -1))).map(Number);
  }

  async withdrawAfter(shard: ShardKeys, event: string, day: Day): Promise<void> {
    await this.redis.run((client) => client.zadd(shard.events, 'XX', 'LT', day, event));
  }

  /** Deletes those of the listed summaries that are withdrawn, and those of the `found` ones that are not listed. */
  async dropWithdrawn(shard: ShardKeys, event: string, found: Iterable<Day> = []): Promise<void> {
    const ends = [...new Set([...(await this.endsOf(shard, event)), ...found])];
    if (ends.length === 0) return;
    const lists = [shard.events, shard.days(event), shard.summaries(event)];
    await this.redis.script(
      DROP,
      [...lists, ...ends.map((through) => shard.summary(event, through))],
      [event, ...ends],
    );
  }
}
