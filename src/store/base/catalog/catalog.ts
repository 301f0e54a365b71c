import { Injectable } from '@nestjs/common';
import pMap from 'p-map';
import type { Day, DayRange } from '../../../calendar/day';
import { LIMITS } from '../../../config/limits';
import { Settings } from '../../../config/settings';
import { grouped, InputError, quoted } from '../../../errors';
import { Keys, type ShardKeys } from '../keys';
import { RedisConnection } from '../../../redis/connection';
import { loadScript } from '../../../redis/script';
import { ALL_DAYS } from '../../../sets/user-set';
import { ADD_MEMBERS, Shards } from './shards';

const ADMIT = loadScript<1 | null>(`${__dirname}/../../catalog`, 'admit-event');
const LIST = loadScript<string>(`${__dirname}/../../catalog`, 'list-days');

/** Enough that Redis and this process work side by side, and few enough that a login never queues for long. */
const EVENTS_AT_ONCE = 4;

export async function forEachEvent(
  events: Iterable<string>,
  signal: AbortSignal | undefined,
  work: (event: string) => Promise<unknown>,
  concurrency = EVENTS_AT_ONCE,
): Promise<void> {
  const workOn = (event: string): Promise<unknown> => {
    signal?.throwIfAborted();
    return work(event);
  };
  await pMap(new Set(events), workOn, { concurrency });
}

/** Which events and days exist. Each shard keeps its own lists; the common one only enforces the limit. */
@Injectable()
export class Catalog {
  constructor(
    private readonly redis: RedisConnection,
    private readonly keys: Keys,
    private readonly shards: Shards,
    private readonly settings: Settings,
  ) {}

  /** Whether an event's day keys are Rollcall's even if it has never recorded the event. */
  isAlwaysOwn(event: string): boolean {
    return this.settings.layout === 'sharded' || this.settings.adoptedEvents.includes(event);
  }

  /** Makes room for an event before its first bit, or refuses it. */
  async admit(event: string): Promise<void> {
    const limit = this.settings.adoptedEvents.includes(event) ? Number.MAX_SAFE_INTEGER : LIMITS.events;
    if (!(await this.redis.script(ADMIT, [this.keys.knownEvents], [event, limit])))
      throw tooManyEvents(event);
  }

  /** The events that count toward the limit. */
  admitted(): Promise<string[]> {
    return this.redis.run((client) => client.smembers(this.keys.knownEvents));
  }

  eventsIn(shard: ShardKeys): Promise<string[]> {
    return this.redis.run((client) => client.zrange(shard.events, 0, -1));
  }

  /** The days that have a plain key. `EventDays` knows those of every kind. */
  async daysIn(shard: ShardKeys, event: string, range = ALL_DAYS): Promise<Day[]> {
    return this.daysInLists([shard.days(event)], range);
  }

  /** Each list's days, read in one step. */
  async daysInLists(lists: readonly string[], { from, to }: DayRange): Promise<Day[]> {
    const members = await this.redis.script(LIST, lists, [from, to]);
    return members ? members.split(' ').map((member) => parseInt(member, 10)) : [];
  }

  /** The events that `*` stands for in a shard. */
  async anyEventsIn(shard: ShardKeys): Promise<string[]> {
    return [...new Set([...(await this.eventsIn(shard)), ...this.settings.adoptedEvents])];
  }

  /**
   * Whether a question about so many days of all events reads an event's days that are in no list, as when another
   * program has just written them. A long one does so only for adopted events, so that its work follows the keys that exist.
   */
  readsUnlisted(event: string, eventDays: number): boolean {
    return eventDays <= LIMITS.unlistedDays || this.settings.adoptedEvents.includes(event);
  }

  /** Brings the common list in line with the shards. */
  async recount(): Promise<void> {
    const admitted = new Set(await this.admitted());
    let present = await this.eventsInAnyShard();
    const gone = [...admitted].filter((event) => !present.has(event));
    if (gone.length > 0) {
      await this.redis.run((client) => client.srem(this.keys.knownEvents, gone));
      for (const event of gone) admitted.delete(event);
      // One of them may have got its first bit meanwhile.
      present = await this.eventsInAnyShard();
    }
    const missing = [...present].filter((event) => !admitted.has(event));
    if (missing.length > 0) await this.redis.script(ADD_MEMBERS, [this.keys.knownEvents], missing);
  }

  private async eventsInAnyShard(): Promise<Set<string>> {
    return new Set((await this.shards.map((shard) => this.eventsIn(shard))).flat());
  }
}

export function tooManyEvents(event: string): InputError {
  return new InputError(
    `event ${quoted(event)} is new, and the limit is ${grouped(LIMITS.events)} events; ` +
      'delete one with DELETE /v1/events/{event}, or many with DELETE /v1/events?prefix={prefix}',
  );
}
