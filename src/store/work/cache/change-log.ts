import type { Day } from '../../../calendar/day';
import { KeyTracker } from '../../../redis/key-tracker';
import { performance } from '../../../timers';
import type { Base } from '../../base/base';
import { familyOf, OWN, startOfSpan, type Shard } from '../../base/keys';
import type { AnswerCache, KeptAnswer } from './answer-cache';

/** When more keys than this have changed, the log starts afresh. */
const MAX_KEYS = 200_000;

/** A place in the order of changes that this process has heard of. */
export type Moment = number;

interface Place {
  /** Undefined for a key that belongs to no shard. */
  shard?: number;
  /** Set for the key of a day, or of a minute or an hour in it. */
  day?: Day;
}

/** Remembers when each key that answers depend on last changed, as Redis reports it. */
export class ChangeLog {
  now: Moment = 0;
  /** The log does not know of changes before this moment. */
  private start: Moment = 0;
  private today?: Day;
  private readonly byKey = new Map<string, Moment>();
  /** Leaves out today's days. The keys that belong to no shard are under undefined. */
  private readonly byShard = new Map<number | undefined, Moment>();
  private readonly tracker: KeyTracker;
  /** Redis reports the keys that begin with one of these. */
  private readonly prefixes: string[];

  constructor(
    private readonly base: Base,
    private readonly cache: AnswerCache,
  ) {
    const { redis, keys, settings } = base;
    const starts = [...new Set([OWN, ...(settings.layout === 'sharded' ? ['{'] : keys.dayNames.starts)])];
    this.prefixes = starts
      .filter((start) => !starts.some((other) => other !== start && start.startsWith(other)))
      .map((start) => settings.keyPrefix + start);
    this.tracker = new KeyTracker(redis, {
      prefixes: this.prefixes,
      steadyKey: keys.of('format'),
      onChange: (key) => this.note(key),
      onReset: () => this.restart(),
    });
  }

  /** Takes in every write acknowledged so far, and returns today. Undefined if changes cannot be known. */
  async catchUp(): Promise<Day | undefined> {
    if (!(await this.tracker.catchUp())) return undefined;
    const today = this.base.calendar.today();
    if (today !== this.today) this.restart();
    return (this.today = today);
  }

  /** Whether an answer's finished days are known to be as they were, without a look at Redis. */
  isUndisturbed({ finished, expiresAt }: KeptAnswer, { index }: Shard): boolean {
    const lastChange = Math.max(this.start, this.byShard.get(index) ?? 0, this.byShard.get(undefined) ?? 0);
    return lastChange <= finished.readAt && performance.now() < expiresAt;
  }

  areUnchangedSince(moment: Moment, keys: readonly string[]): boolean {
    return this.start <= moment && keys.every((key) => (this.byKey.get(key) ?? 0) <= moment);
  }

  /** See `KeyTracker.reliableUntil`. */
  reliableUntil(shard: Shard, keys: readonly string[]): Promise<number | undefined> {
    return this.tracker.reliableUntil([shard.of('seriesList')].concat(keys));
  }

  /** Whether changes are noted for a key that a source names, which is a day's or one of Rollcall's own. */
  covers(key: string): boolean {
    const family = familyOf(this.base.keys.split(key)?.name ?? '');
    return (!family || !!family.isRead) && this.isReported(key);
  }

  /** Undefined for a key whose changes are not noted. */
  placeOf(key: string): Place | undefined {
    if (!this.isReported(key)) return undefined;
    const { keys, settings, calendar } = this.base;
    const { index: shard, name = key.slice(settings.keyPrefix.length) } = keys.split(key) ?? {};
    const family = familyOf(name);
    if (family?.isSpan) return { shard, day: calendar.zone.dayAt(startOfSpan(name)) };
    if (family) return family.isRead ? { shard } : undefined;
    const day = keys.dayNames.parse(name)?.day;
    return day === undefined ? undefined : { shard, day };
  }

  close(): void {
    this.tracker.close();
  }

  private note(key: string): void {
    const place = this.placeOf(key);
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

  private isReported(key: string): boolean {
    return this.prefixes.some((prefix) => key.startsWith(prefix));
  }
}
