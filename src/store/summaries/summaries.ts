import { Injectable } from '@nestjs/common';
import type { Day } from '../../calendar/day';
import type { ShardKeys } from '../../layout/keys';
import { chunksOf } from '../../lists';
import { RedisConnection } from '../../redis/redis.connection';
import { loadScript } from '../../redis/script';
import { Catalog } from '../catalog/catalog';
import { Shards } from '../catalog/shards';

const HISTORIES = loadScript<[through: string | null, days: string[]][]>(__dirname, 'histories');
const BUILD = loadScript<1 | null>(__dirname, 'build-summary');
const DROP = loadScript<null>(__dirname, 'drop-summaries');

/** One summary for this many recorded days adds 3% to their memory. */
export const DAYS_PER_SUMMARY = 30;
/** Most late writes are for recent days, and would withdraw a summary that covered them. */
const UNSETTLED_DAYS = 7;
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
  constructor(
    private readonly redis: RedisConnection,
    private readonly catalog: Catalog,
    private readonly shards: Shards,
  ) {}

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

  /** Builds the summaries that are due. Replicas may do so at once: each step checks what it builds on. */
  async refresh(today: Day, signal: AbortSignal): Promise<void> {
    for (const shard of await this.shards.list()) {
      signal.throwIfAborted();
      const before = today - UNSETTLED_DAYS;
      const queries = (await this.catalog.eventsIn(shard)).map((event) => ({ event, before }));
      for (const history of await this.histories(shard, queries)) {
        if (history.days.length >= DAYS_PER_SUMMARY) await this.extend(shard, history, signal);
      }
    }
  }

  async dropWithdrawn(shard: ShardKeys, event: string): Promise<void> {
    const list = shard.summaries(event);
    const ends = (await this.redis.run((client) => client.zrange(list, 0, -1))).map(Number);
    if (ends.length === 0) return;
    const summaries = ends.map((through) => shard.summary(event, through));
    await this.redis.script(DROP, [shard.events, list, ...summaries], [event, ...ends]);
  }

  private async extend(
    shard: ShardKeys,
    { event, through, days }: History,
    signal: AbortSignal,
  ): Promise<void> {
    await this.dropWithdrawn(shard, event);
    let earlier = through;
    for (const block of chunksOf(days, DAYS_PER_SUMMARY)) {
      signal.throwIfAborted();
      if (block.length < DAYS_PER_SUMMARY) return;
      const last = block.at(-1)!;
      const keys = [
        shard.events,
        shard.days(event),
        shard.summaries(event),
        shard.summary(event, last),
        ...(earlier === undefined ? [] : [shard.summary(event, earlier)]),
        ...block.map((day) => shard.day(event, day)),
      ];
      if (!(await this.redis.script(BUILD, keys, [event, last, earlier ?? '', block.join()]))) return;
      earlier = last;
    }
  }
}
