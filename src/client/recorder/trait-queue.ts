import type { UserId } from '../types';
import type { Group, Queue } from './sender';
import { MAX_REMEMBERED, type Outcome, QUARTER_HOUR_MS } from './visit-queue';

/** What a store can hold. */
export const MAX_TRAITS = 100;

export type TraitValue = string | number | boolean | null;

/** One trait of one user, on its way to Rollcall. */
export interface Change {
  readonly userId: UserId;
  /** See `keyOf`. */
  readonly key: string;
  readonly name: string;
  readonly value: TraitValue;
  /** The number of its call. */
  readonly arrival: number;
  /** It also stands for the unsent calls that it replaced, of which none has a lower number than this. */
  since: number;
}

/** Some traits of some users, who are given by their keys. A part that is left out does not narrow it. */
export interface Scope {
  readonly keys?: ReadonlySet<string>;
  readonly names?: ReadonlySet<string>;
}

/** The same for all ids that may be one user's. Only the store knows whether `007` is user 7. */
export function keyOf(userId: UserId | bigint): string {
  return String(userId)
    .trim()
    .replace(/^0+(?=\d)/, '');
}

export function isIn({ keys, names }: Scope, { key, name }: Change): boolean {
  return (keys?.has(key) ?? true) && (names?.has(name) ?? true);
}

/**
 * The traits that are not yet stored, and a memory of the latest, to drop repeats. Only a trait's latest value waits.
 * All users are one group, so no request overtakes another, and the latest call wins.
 */
export class TraitQueue implements Queue<Group>, Group {
  /** Each user's changes by name. The id is text, since 7 and "7" are one user. */
  readonly userIds = new Map<string, Map<string, Change>>();
  arrivals = 0;
  due = 0;
  failures = 0;
  restsUntil = 0;

  /** For each trait, the latest change of each user's key, waiting or stored. */
  private readonly latest = new Map<string, Map<string, Change>>();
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
    const [id, key] = [String(userId), keyOf(userId)];
    const latest = this.latest.get(name) ?? new Map<string, Change>();
    const last = latest.get(key);
    if (last?.value === value && String(last.userId) === id) return 'repeat';

    const waiting = this.userIds.get(id) ?? new Map<string, Change>();
    const hasRoom =
      waiting.size > 0 ? waiting.size < MAX_TRAITS || waiting.has(name) : this.size < this.capacity;
    if (!hasRoom) return 'full';
    const arrival = ++this.arrivals;
    const change = { userId, key, name, value, arrival, since: waiting.get(name)?.since ?? arrival };
    this.userIds.set(id, waiting.set(name, change));
    this.latest.set(name, latest.set(key, change));
    if (!last) this.remembered++;
    return 'queued';
  }

  filter(isWanted: (change: Change) => boolean): Change[] {
    const wanted: Change[] = [];
    for (const waiting of this.userIds.values()) {
      for (const change of waiting.values()) if (isWanted(change)) wanted.push(change);
    }
    return wanted;
  }

  /** Whether a change is still waiting, and no newer one has replaced it. */
  holds(change: Change): boolean {
    return this.userIds.get(String(change.userId))?.get(change.name) === change;
  }

  /** Takes out changes that are answered or discarded. Newer ones that have replaced them stay. */
  remove(changes: readonly Change[]): void {
    for (const { userId, name, arrival } of changes) {
      const id = String(userId);
      const waiting = this.userIds.get(id);
      const current = waiting?.get(name);
      if (!waiting || !current) continue;
      if (current.arrival === arrival) waiting.delete(name);
      else current.since = arrival + 1;
      // A user whose traits never rest goes to the back, and holds up neither the others nor a flush.
      this.userIds.delete(id);
      if (waiting.size > 0) this.userIds.set(id, waiting);
    }
  }

  /** The next call for any of these is then no repeat. */
  forgetSome({ keys, names }: Scope): void {
    for (const [name, latest] of this.latest) {
      if (names && !names.has(name)) continue;
      this.remembered -= latest.size;
      if (keys) for (const key of keys) latest.delete(key);
      else latest.clear();
      this.remembered += latest.size;
    }
  }

  forget(): void {
    this.latest.clear();
    this.remembered = 0;
  }

  groups(): Group[] {
    return this.size > 0 ? [this] : [];
  }

  holdsAnyUpTo(arrival: number): boolean {
    for (const waiting of this.userIds.values()) {
      for (const { since } of waiting.values()) if (since <= arrival) return true;
    }
    return false;
  }
}
