import type { UserId } from '../types';

/** Midnight falls on a quarter-hour in every time zone, so the visits of one quarter share a day. */
const QUARTER_HOUR_MS = 15 * 60_000;
/** Bounds the memory of repeats. A visit that is forgotten is just sent again. */
const MAX_REMEMBERED = 250_000;

/** The waiting visits of one event and quarter-hour. */
export interface VisitGroup {
  readonly key: string;
  readonly event: string | undefined;
  /** When the quarter began, in ISO 8601. */
  readonly at: string;
  readonly userIds: UserId[];
}

/** The visits that are not yet stored, and a memory of this quarter-hour's, to drop repeats. */
export class VisitQueue {
  size = 0;
  private readonly waiting = new Map<string, VisitGroup>();
  private readonly seen = new Map<string | undefined, { userIds: Set<UserId>; group: VisitGroup }>();
  private seenCount = 0;
  private quarter = 0;

  constructor(readonly capacity: number) {}

  add(userId: UserId, event: string | undefined, now: number): 'queued' | 'repeat' | 'full' {
    const quarter = Math.floor(now / QUARTER_HOUR_MS);
    if (quarter !== this.quarter || this.seenCount >= MAX_REMEMBERED) this.forget();
    this.quarter = quarter;
    let seen = this.seen.get(event);
    if (seen?.userIds.has(userId)) return 'repeat';
    if (this.size >= this.capacity) return 'full';
    if (!seen) this.seen.set(event, (seen = { userIds: new Set(), group: this.groupOf(event) }));
    const { userIds, group } = seen;
    userIds.add(userId);
    this.seenCount++;
    if (group.userIds.push(userId) === 1) this.waiting.set(group.key, group);
    this.size++;
    return 'queued';
  }

  /** Oldest first. */
  groups(): VisitGroup[] {
    return [...this.waiting.values()];
  }

  remove(group: VisitGroup, start: number, count: number): UserId[] {
    const removed = group.userIds.splice(start, count);
    this.size -= removed.length;
    if (group.userIds.length === 0) this.waiting.delete(group.key);
    return removed;
  }

  /** From now on, no visit counts as a repeat of an earlier one. */
  forget(): void {
    this.seen.clear();
    this.seenCount = 0;
  }

  private groupOf(event: string | undefined): VisitGroup {
    const at = new Date(this.quarter * QUARTER_HOUR_MS).toISOString();
    const key = event === undefined ? at : `${at} ${event}`;
    return this.waiting.get(key) ?? { key, event, at, userIds: [] };
  }
}
