import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { Calendar } from '../../../calendar/calendar';
import type { Day } from '../../../calendar/day';
import type { ShardKeys } from '../../base/keys';
import { RedisConnection } from '../../../redis/connection';
import { KeyTracker } from '../../../redis/key-tracker';
import { AnswerCache } from './answer-cache';
import { TrackedKeys } from '../../kept/tracked.keys';

/** When more keys than this have changed, the log starts afresh. */
const MAX_KEYS = 200_000;

/** A place in the order of changes that this process has heard of. */
export type Moment = number;

/** Remembers when each key that answers depend on last changed, as Redis reports it. */
@Injectable()
export class ChangeLog implements OnApplicationShutdown {
  now: Moment = 0;
  /** The log does not know of changes before this moment. */
  private start: Moment = 0;
  private today?: Day;
  private readonly byKey = new Map<string, Moment>();
  /** Leaves out today's days. The keys that belong to no shard are under undefined. */
  private readonly byShard = new Map<number | undefined, Moment>();
  private readonly tracker: KeyTracker;

  constructor(
    redis: RedisConnection,
    private readonly keys: TrackedKeys,
    private readonly calendar: Calendar,
    private readonly cache: AnswerCache,
  ) {
    this.tracker = new KeyTracker(redis, {
      prefixes: keys.prefixes,
      steadyKey: keys.steadyKey,
      onChange: (key) => this.note(key),
      onReset: () => this.restart(),
    });
  }

  /** Takes in every write acknowledged so far, and returns today. Undefined if changes cannot be known. */
  async catchUp(): Promise<Day | undefined> {
    if (!(await this.tracker.catchUp())) return undefined;
    const today = this.calendar.today();
    if (today !== this.today) this.restart();
    return (this.today = today);
  }

  /** Whether nothing has changed in a shard, other than the days from today on. */
  isQuietSince(moment: Moment, { index }: ShardKeys): boolean {
    return Math.max(this.start, this.byShard.get(index) ?? 0, this.byShard.get(undefined) ?? 0) <= moment;
  }

  areUnchangedSince(moment: Moment, keys: readonly string[]): boolean {
    return this.start <= moment && keys.every((key) => (this.byKey.get(key) ?? 0) <= moment);
  }

  /** See `KeyTracker.reliableUntil`. */
  reliableUntil(shard: ShardKeys, keys: readonly string[]): Promise<number | undefined> {
    return this.tracker.reliableUntil([shard.events].concat(keys));
  }

  onApplicationShutdown(): void {
    this.tracker.close();
  }

  private note(key: string): void {
    const place = this.keys.placeOf(key);
    if (!place) return;
    this.byKey.set(key, ++this.now);
    if (place.day === undefined || place.day < (this.today ?? Infinity))
      this.byShard.set(place.shard, this.now);
    if (this.byKey.size > MAX_KEYS) this.restart();
  }

  private restart(): void {
    this.start = ++this.now;
    this.byKey.clear();
    this.byShard.clear();
    this.cache.clear();
  }
}
