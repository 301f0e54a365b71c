import type { UserId } from '../types';

/** Midnight falls on a quarter-hour in every time zone, so the visits of one quarter share a day. */
const QUARTER_HOUR_MS = 15 * 60_000;
const DAY_MS = 24 * 60 * 60_000;
/** No change of the clocks makes a day shorter than this. */
const SHORTEST_DAY_MS = 20 * 60 * 60_000;
/** Bounds the memory of repeats. A visit that is forgotten is just sent again. */
const MAX_REMEMBERED = 250_000;
/** Five times what a store can hold. It bounds the work of choosing among the events that wait. */
export const MAX_EVENTS = 5_000;
/** So many names that begin alike, or were never stored, look like a mistake and not like an application's events. */
const CROWD = 100;

/** The waiting visits of one event. */
export interface Lane {
  readonly event: string | undefined;
  /** Shared by the waiting events whose names begin with the same word or sign. */
  readonly family: { readonly start: string; lanes: number };
  /** The number of the visit that opened it. */
  readonly arrival: number;
  readonly groups: Map<number, VisitGroup>;
  /** The quarters, in order, of each user who waits in more than one. Outside an outage there is hardly any. */
  readonly repeaters: Map<UserId, number[]>;
  /** How much of the queue it takes. */
  places: number;
  /** Whether Rollcall has yet to store a visit of this event for this recorder. */
  isUntried: boolean;
}

/** The waiting visits of one event and quarter-hour, which can share a batch. */
export interface VisitGroup {
  readonly lane: Lane;
  /** When the quarter began, in milliseconds since 1970. */
  readonly quarter: number;
  /** Each user, with the number of their visit. */
  readonly userIds: Map<UserId, number>;
  /** How many of them are ready to be sent. */
  due: number;
  failures: number;
  /** The sender's tick at which a group that failed is tried again. */
  restsUntil: number;
}

/** The visits that are not yet stored, and a memory of this quarter-hour's, to drop repeats. */
export class VisitQueue {
  /** The places taken: one for a user's visits of an event within 24 hours. */
  size = 0;
  /** How many visits were ever queued, which is also the number of the latest. */
  arrivals = 0;
  /** In the order of their turns. */
  readonly lanes = new Map<string | undefined, Lane>();
  private readonly families = new Map<string, Lane['family']>();
  private readonly storedEvents = new Set<string | undefined>();
  private untriedLanes = 0;
  /** The number of the latest visit that stands in for an earlier one. */
  private lastStandIn = 0;
  private readonly seen = new Map<string | undefined, Set<UserId>>();
  private seenCount = 0;
  private quarter = 0;

  constructor(readonly capacity: number) {}

  add(userId: UserId, event: string | undefined, now: number): 'queued' | 'repeat' | 'full' {
    const quarter = Math.floor(now / QUARTER_HOUR_MS) * QUARTER_HOUR_MS;
    if (quarter !== this.quarter || this.seenCount >= MAX_REMEMBERED) this.forget();
    this.quarter = quarter;
    const seen = this.seen.get(event);
    if (seen?.has(userId)) return 'repeat';
    const outcome = this.place(userId, event, quarter);
    if (outcome === 'full') return outcome;
    if (!seen && this.seen.size >= 2 * MAX_EVENTS) this.forget();
    if (seen) seen.add(userId);
    else this.seen.set(event, new Set([userId]));
    this.seenCount++;
    return outcome;
  }

  /** Takes those of the users that are still in the group out of the queue, and returns them. */
  remove(group: VisitGroup, userIds: readonly UserId[]): UserId[] {
    const { lane } = group;
    const removed = userIds.filter((userId) => this.leave(group, userId));
    let freed = removed.length;
    for (const userId of lane.repeaters.size > 0 ? removed : []) {
      const before = lane.repeaters.get(userId);
      if (!before) continue;
      const after = before.filter((quarter) => quarter !== group.quarter);
      freed += placesFor(before) - placesFor(after) - 1;
      if (after.length > 1) lane.repeaters.set(userId, after);
      else lane.repeaters.delete(userId);
    }
    this.resize(lane, -freed);
    if (removed.length > 0 && lane.groups.size === 0) this.close(lane);
    return removed;
  }

  /** As `remove`, for valid visits that are lost: the user's next one is then no repeat. */
  abandon(group: VisitGroup, userIds: readonly UserId[]): UserId[] {
    const seen = this.seen.get(group.lane.event);
    if (seen) for (const userId of userIds) seen.delete(userId);
    return this.remove(group, userIds);
  }

  /** Abandons all the visits of an event, and returns their users. */
  abandonLane(lane: Lane): UserId[] {
    const userIds = new Set<UserId>();
    for (const group of lane.groups.values()) {
      for (const userId of group.userIds.keys()) userIds.add(userId);
      group.userIds.clear();
    }
    lane.groups.clear();
    this.resize(lane, -lane.places);
    this.seen.delete(lane.event);
    this.close(lane);
    return [...userIds];
  }

  /** To be called before a stored batch is removed. */
  noteStored(lane: Lane): void {
    if (this.storedEvents.size >= MAX_EVENTS) this.storedEvents.clear();
    this.storedEvents.add(lane.event);
    if (lane.isUntried && lane.groups.size > 0) this.untriedLanes--;
    lane.isUntried = false;
  }

  /** Puts a group behind the others of its event, and the event behind the others. */
  moveToBack(group: VisitGroup): void {
    const { lane } = group;
    if (group.userIds.size > 0 && lane.groups.delete(group.quarter)) lane.groups.set(group.quarter, group);
    if (lane.groups.size > 0 && this.lanes.delete(lane.event)) this.lanes.set(lane.event, lane);
  }

  /** Whether a visit with this number or a lower one still waits, or one that may stand in for it. */
  holdsAnyUpTo(arrival: number): boolean {
    const last = Math.max(arrival, this.lastStandIn);
    for (const { groups } of this.lanes.values()) {
      for (const { userIds } of groups.values()) if (userIds.values().next().value! <= last) return true;
    }
    return false;
  }

  /**
   * How much an event looks like a mistake, such as a name made from a URL: the number of waiting events
   * that begin as it does, and if it was never stored, of the others that never were.
   */
  doubtOf({ event, family, isUntried }: Pick<Lane, 'event' | 'family' | 'isUntried'>): number {
    return event === undefined ? 0 : family.lanes + (isUntried ? this.untriedLanes : 0);
  }

  /** The events that must leave a full queue to this one, the most doubtful first. Many go at once, to sort seldom. */
  *givingWayTo(event: string | undefined): Generator<Lane> {
    const least = Math.max(Math.min(CROWD, this.capacity / 2), 3);
    const newcomer = this.lanes.get(event) ?? this.newLane(event);
    const givesWay = (lane: Lane): boolean =>
      lane !== newcomer && this.doubtOf(lane) >= Math.max(least, this.doubtOf(newcomer));
    const doubtful = [...this.lanes.values()].filter(givesWay);
    doubtful.sort((a, b) => this.doubtOf(b) - this.doubtOf(a) || a.places - b.places);
    for (const lane of doubtful.slice(0, CROWD)) if (givesWay(lane)) yield lane;
  }

  /** From now on, no visit counts as a repeat of one that is stored. */
  forget(): void {
    this.seen.clear();
    this.seenCount = 0;
  }

  private place(userId: UserId, event: string | undefined, quarter: number): 'queued' | 'repeat' | 'full' {
    let lane = this.lanes.get(event);
    const before = lane && quartersOf(lane, userId);
    if (before?.includes(quarter)) return 'repeat';
    const after = before && thinned([...before, quarter].sort((a, b) => a - b));
    const places = after ? placesFor(after) - placesFor(before) : 1;
    if (this.size + places > this.capacity || (!lane && this.lanes.size >= MAX_EVENTS)) return 'full';
    lane ??= this.open(event);
    this.resize(lane, places);
    this.arrivals++;
    if (!after || after.includes(quarter)) groupOf(lane, quarter).userIds.set(userId, this.arrivals);
    if (!after) return 'queued';
    lane.repeaters.set(userId, after);
    for (const needless of before.filter((earlier) => !after.includes(earlier))) {
      this.leave(groupOf(lane, needless), userId);
      this.lastStandIn = this.arrivals;
    }
    return 'queued';
  }

  private resize(lane: Lane, places: number): void {
    lane.places += places;
    this.size += places;
  }

  private leave({ lane, quarter, userIds }: VisitGroup, userId: UserId): boolean {
    if (!userIds.delete(userId)) return false;
    if (userIds.size === 0) lane.groups.delete(quarter);
    return true;
  }

  private newLane(event: string | undefined): Lane {
    const start = /^(\p{L}+|.)/su.exec(event ?? '')?.[0] ?? '';
    return {
      event,
      family: this.families.get(start) ?? { start, lanes: 0 },
      arrival: this.arrivals,
      groups: new Map(),
      repeaters: new Map(),
      places: 0,
      isUntried: event !== undefined && !this.storedEvents.has(event),
    };
  }

  private open(event: string | undefined): Lane {
    const lane = this.newLane(event);
    this.lanes.set(event, lane);
    if (lane.family.lanes++ === 0) this.families.set(lane.family.start, lane.family);
    if (lane.isUntried) this.untriedLanes++;
    return lane;
  }

  private close({ event, family, isUntried }: Lane): void {
    this.lanes.delete(event);
    if (--family.lanes === 0) this.families.delete(family.start);
    if (isUntried) this.untriedLanes--;
  }
}

/** The quarters in which a user's visits wait, if any does. */
function quartersOf({ repeaters, groups }: Lane, userId: UserId): number[] | undefined {
  if (repeaters.has(userId)) return repeaters.get(userId);
  for (const { quarter, userIds } of groups.values()) if (userIds.has(userId)) return [quarter];
  return undefined;
}

function groupOf(lane: Lane, quarter: number): VisitGroup {
  let group = lane.groups.get(quarter);
  if (!group) {
    group = { lane, quarter, userIds: new Map(), due: 0, failures: 0, restsUntil: 0 };
    lane.groups.set(quarter, group);
  }
  return group;
}

/**
 * Leaves out the quarters that add no day in any time zone. If no whole day fits between two visits,
 * then one that lies between them is on the day of the first or of the second.
 */
function thinned(quarters: readonly number[]): number[] {
  const kept: number[] = [];
  for (const quarter of quarters) {
    if (kept.length >= 2 && quarter - kept.at(-2)! <= SHORTEST_DAY_MS) kept.pop();
    kept.push(quarter);
  }
  return kept;
}

/** How many spans of 24 hours it takes to cover these quarters. */
function placesFor(quarters: readonly number[]): number {
  let places = 0;
  let coveredUntil = -Infinity;
  for (const quarter of quarters) {
    if (quarter < coveredUntil) continue;
    places++;
    coveredUntil = quarter + DAY_MS;
  }
  return places;
}
