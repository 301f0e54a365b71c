import { Inject, Injectable } from '@nestjs/common';
import type { Day, DayRange } from '../../calendar/day';
import type { ShardKeys } from '../base/keys';
import { chunksOf, groupBy } from '../../lists';
import { RedisConnection } from '../../redis/connection';
import { loadScript } from '../../redis/script';
import { END_OF_TIME } from '../../sets/user-set';
import { STORED_KINDS, type StoredKind } from '../kinds/kind';
import { Catalog } from '../base/catalog/catalog';
import { Shards } from '../base/catalog/shards';

const SPANS = loadScript<([Day, Day] | null)[]>(`${__dirname}/../catalog`, 'spans');
const FORGET = loadScript<null>(`${__dirname}/../catalog`, 'forget-event');

const SPANS_PER_SCRIPT = 200;

export interface EventSpan {
  event: string;
  /** Its first and last day; undefined once it has none. */
  days?: DayRange;
}

/** The days that events have, of whatever kind. One script reads all kinds' lists, since days move between them. */
@Injectable()
export class EventDays {
  constructor(
    private readonly redis: RedisConnection,
    private readonly catalog: Catalog,
    private readonly shards: Shards,
    @Inject(STORED_KINDS) private readonly kinds: StoredKind[],
  ) {}

  /** In no order. */
  async daysIn(shard: ShardKeys, event: string, range: DayRange): Promise<Set<Day>> {
    return new Set(await this.catalog.daysInLists(this.listsOf(shard, event), range));
  }

  async spansIn(shard: ShardKeys, events: readonly string[], from = -END_OF_TIME): Promise<EventSpan[]> {
    const found: EventSpan[] = [];
    for (const some of chunksOf(events, SPANS_PER_SCRIPT)) {
      const lists = some.flatMap((event) => this.listsOf(shard, event));
      const spans = await this.redis.script(SPANS, lists, [lists.length / some.length, from]);
      found.push(
        ...spans.map((span, index) => ({
          event: some[index]!,
          days: span ? { from: span[0], to: span[1] } : undefined,
        })),
      );
    }
    return found;
  }

  /** The first and last day of each event that has any from `from` on. */
  async spans(from?: Day): Promise<Map<string, DayRange>> {
    const perShard = await this.shards.map(async (shard) =>
      this.spansIn(shard, await this.catalog.eventsIn(shard), from),
    );
    const spans = perShard.flat().filter(({ days }) => days);
    const widest = (parts: EventSpan[]): DayRange => ({
      from: Math.min(...parts.map(({ days }) => days!.from)),
      to: Math.max(...parts.map(({ days }) => days!.to)),
    });
    return new Map([...groupBy(spans, ({ event }) => event)].map(([event, parts]) => [event, widest(parts)]));
  }

  async forgetIfEmpty(shard: ShardKeys, event: string): Promise<void> {
    const keys = [shard.events, shard.summaries(event), ...this.listsOf(shard, event)];
    await this.redis.script(FORGET, keys, [event]);
  }

  private listsOf(shard: ShardKeys, event: string): string[] {
    return this.kinds.flatMap((kind) => kind.dayList?.(shard, event) ?? []);
  }
}
