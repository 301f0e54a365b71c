import type { UserId } from '../types';
import type { Group, Queue } from './sender';
import { MAX_REMEMBERED, type Outcome, QUARTER_HOUR_MS } from './visit-queue';

/** What a store can hold. */
export const MAX_TRAITS = 100;

export type TraitValue = string | number | boolean | null;

/** One user's traits, on their way to Rollcall. */
export interface Changes {
  readonly userId: UserId;
  readonly traits: Map<string, TraitValue>;
}

interface Waiting extends Changes {
  /** No call that these traits stand for has a lower number. */
  since: number;
}

/**
 * The traits that are not yet stored, and a memory of the latest, to drop repeats. Only a trait's latest value waits.
 * All users are one group, so no request overtakes another, and the latest call wins.
 */
export class TraitQueue implements Queue<Group>, Group {
  /** By the id as text, since 7 and "7" are one user. */
  readonly userIds = new Map<string, Waiting>();
  arrivals = 0;
  due = 0;
  failures = 0;
  restsUntil = 0;

  /** For each trait, the latest value of each user, waiting or stored. */
  private readonly latest = new Map<string, Map<string, TraitValue>>();
  private remembered = 0;
  private remembersSince = 0;

  constructor(readonly capacity: number) {}

  get size(): number {
    return this.userIds.size;
  }

  has(userId: UserId): boolean {
    return this.userIds.has(String(userId));
  }

  add(userId: UserId, name: string, value: TraitValue, now: number): Outcome {
    // Another replica, an import or a removal may have changed the stored value, so the memory must lapse.
    const isOld = Math.abs(now - this.remembersSince) >= QUARTER_HOUR_MS;
    if (isOld || this.remembered >= MAX_REMEMBERED || this.latest.size > 2 * MAX_TRAITS) this.forget();
    if (this.remembered === 0) this.remembersSince = now;
    const key = String(userId);
    let latest = this.latest.get(name);
    if (latest?.get(key) === value) return 'repeat';

    let waiting = this.userIds.get(key);
    const hasRoom = waiting
      ? waiting.traits.size < MAX_TRAITS || waiting.traits.has(name)
      : this.size < this.capacity;
    if (!hasRoom) return 'full';
    this.arrivals++;
    if (!waiting) this.userIds.set(key, (waiting = { userId, traits: new Map(), since: this.arrivals }));
    waiting.traits.set(name, value);
    if (!latest) this.latest.set(name, (latest = new Map<string, TraitValue>()));
    if (!latest.has(key)) this.remembered++;
    latest.set(key, value);
    return 'queued';
  }

  /** Takes out the values that Rollcall has answered, of a batch that was made after this call. Newer ones stay. */
  removeSent(batch: readonly Changes[], arrival: number): void {
    for (const { userId, traits: sent } of batch) {
      const key = String(userId);
      const waiting = this.userIds.get(key);
      if (!waiting) continue;
      for (const [name, value] of sent) if (waiting.traits.get(name) === value) waiting.traits.delete(name);
      // A user whose traits never rest goes to the back, and holds up neither the others nor a flush.
      this.userIds.delete(key);
      if (waiting.traits.size > 0) this.userIds.set(key, { ...waiting, since: arrival + 1 });
    }
  }

  remove(isRemoved: (userId: UserId, name: string) => boolean): void {
    for (const [key, { userId, traits }] of this.userIds) {
      for (const name of traits.keys()) if (isRemoved(userId, name)) traits.delete(name);
      if (traits.size === 0) this.userIds.delete(key);
    }
  }

  /** For valid values that are lost: the user's next call is then no repeat. */
  forgetSome(userIds: readonly UserId[], names: readonly string[]): void {
    for (const name of names) for (const userId of userIds) this.latest.get(name)?.delete(String(userId));
  }

  forget(): void {
    this.latest.clear();
    this.remembered = 0;
  }

  groups(): Group[] {
    return this.size > 0 ? [this] : [];
  }

  holdsAnyUpTo(arrival: number): boolean {
    for (const { since } of this.userIds.values()) if (since <= arrival) return true;
    return false;
  }
}
