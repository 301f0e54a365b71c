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

/** The default event is `undefined`. */
type EventName = string | undefined;
type Outcome = 'queued' | 'repeat' | 'full';

/** The waiting visits of one event. */
export interface Lane {
  readonly event: EventName;
  /** The first word or sign of the event's name. */
  readonly stem: string;
  readonly groups: Map<number, VisitGroup>;
  /** The quarters, in order, of each user who waits in more than one. Outside an outage there is hardly any. */
  readonly repeaters: Map<UserId, number[]>;
  /** How much of the queue it takes. */
  places: number;
}

/** The waiting visits of one event and quarter-hour, which can share a batch. */
export interface VisitGroup {
  readonly lane: Lane;
  /** When the quarter began, in milliseconds since 1970. */
  readonly quarter: number;
  /** Each user, with the number of their visit, oldest first. */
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
  readonly lanes = new Map<EventName, Lane>();
  /** The number of the latest visit that took the place of an earlier one. */
  private lastReplacement = 0;

  private readonly seen = new Map<EventName, Set<UserId>>();
  private seenCount = 0;
  private quarter = 0;

  private readonly lanesPerStem = new Map<string, number>();
  private readonly storedEvents = new Set<EventName>();
  /** The events that wait, and were never stored. */
  private readonly newEvents = new Set<EventName>();

  constructor(readonly capacity: number) {}

  add(userId: UserId, event: EventName, now: number): Outcome {
    const quarter = Math.floor(now / QUARTER_HOUR_MS) * QUARTER_HOUR_MS;
    const remembersTooMuch = this.seenCount >= MAX_REMEMBERED || this.seen.size > 2 * MAX_EVENTS;
    if (quarter !== this.quarter || remembersTooMuch) this.forget();
    this.quarter = quarter;
    const seen = this.seen.get(event);
    if (seen?.has(userId)) return 'repeat';
    const outcome = this.place(userId, event, quarter);
    if (outcome === 'full') return outcome;
    if (seen) seen.add(userId);
    else this.seen.set(event, new Set([userId]));
    this.seenCount++;
    return outcome;
  }

  /** Takes those of the users that are still in the group out of the queue, and returns them. */
  remove(group: VisitGroup, userIds: readonly UserId[]): UserId[] {
    const { lane } = group;
    const removed = leave(group, userIds);
    let freed = 0;
    for (const userId of removed) freed += freePlaces(lane, userId, group.quarter);
    this.resize(lane, -freed);
    if (removed.length > 0 && lane.groups.size === 0) this.close(lane);
    return removed;
  }

  /** As `remove`, for a batch that Rollcall has taken. */
  removeStored(group: VisitGroup, userIds: readonly UserId[]): void {
    if (this.storedEvents.size >= MAX_EVENTS) this.storedEvents.clear();
    this.storedEvents.add(group.lane.event);
    this.newEvents.delete(group.lane.event);
    this.remove(group, userIds);
  }

  /** As `remove`, for valid visits that are lost: the user's next one is then no repeat. */
  abandon(group: VisitGroup, userIds: readonly UserId[]): UserId[] {
    const seen = this.seen.get(group.lane.event);
    for (const userId of userIds) seen?.delete(userId);
    return this.remove(group, userIds);
  }

  /** Abandons all the visits of an event, and returns their users. */
  abandonLane({ groups }: Lane): UserId[] {
    const userIds = [...groups.values()].flatMap((group) => this.abandon(group, [...group.userIds.keys()]));
    return [...new Set(userIds)];
  }

  /** From now on, no visit counts as a repeat of one that is stored. */
  forget(): void {
    this.seen.clear();
    this.seenCount = 0;
  }

  /** In the order of their turns. */
  *groups(): Generator<VisitGroup> {
    for (const { groups } of this.lanes.values()) yield* groups.values();
  }

  /** Puts a group behind the others of its event, and the event behind the others. */
  moveToBack(group: VisitGroup): void {
    const { lane } = group;
    if (group.userIds.size > 0 && lane.groups.delete(group.quarter)) lane.groups.set(group.quarter, group);
    if (lane.groups.size > 0 && this.lanes.delete(lane.event)) this.lanes.set(lane.event, lane);
  }

  /** Whether a visit with this number or a lower one still waits, or one that may have taken its place. */
  holdsAnyUpTo(arrival: number): boolean {
    const last = Math.max(arrival, this.lastReplacement);
    for (const { userIds } of this.groups()) if (userIds.values().next().value! <= last) return true;
    return false;
  }

  /**
   * How much an event looks like a mistake, such as a name made from a URL: the number of waiting events
   * that begin as it does, plus, if it was never stored, the number of those that never were.
   */
  doubtOf({ event, stem }: Pick<Lane, 'event' | 'stem'>): number {
    if (event === undefined) return 0;
    return (this.lanesPerStem.get(stem) ?? 0) + (this.storedEvents.has(event) ? 0 : this.newEvents.size);
  }

  /** The events that must leave a full queue to this one, the most doubtful first. Many go at once, to sort seldom. */
  *givingWayTo(event: EventName): Generator<Lane> {
    const crowd = Math.max(Math.min(CROWD, this.capacity / 2), 3);
    const newcomer = { event, stem: stemOf(event) };
    const givesWay = (lane: Lane): boolean =>
      lane.event !== event && this.doubtOf(lane) >= Math.max(crowd, this.doubtOf(newcomer));
    const doubtful = [...this.lanes.values()].filter(givesWay);
    doubtful.sort((a, b) => this.doubtOf(b) - this.doubtOf(a) || a.places - b.places);
    // Each one that leaves makes the rest less doubtful.
    for (const lane of doubtful.slice(0, CROWD)) if (givesWay(lane)) yield lane;
  }

  private place(userId: UserId, event: EventName, quarter: number): Outcome {
    let lane = this.lanes.get(event);
    const waiting = lane && quartersOf(lane, userId);
    if (waiting) return this.placeAgain(lane!, userId, quarter, waiting);
    if (this.size >= this.capacity || (!lane && this.lanes.size >= MAX_EVENTS)) return 'full';
    lane ??= this.open(event);
    this.resize(lane, 1);
    groupOf(lane, quarter).userIds.set(userId, ++this.arrivals);
    return 'queued';
  }

  /** Places the visit of a user who is waiting already, and takes out those that it makes needless. */
  private placeAgain(lane: Lane, userId: UserId, quarter: number, before: number[]): Outcome {
    if (before.includes(quarter)) return 'repeat';
    const after = thinned([...before, quarter].sort((a, b) => a - b));
    const places = placesFor(after) - placesFor(before);
    if (this.size + places > this.capacity) return 'full';
    this.resize(lane, places);
    this.arrivals++;
    lane.repeaters.set(userId, after);
    if (after.includes(quarter)) groupOf(lane, quarter).userIds.set(userId, this.arrivals);
    for (const needless of before.filter((earlier) => !after.includes(earlier))) {
      leave(groupOf(lane, needless), [userId]);
      this.lastReplacement = this.arrivals;
    }
    return 'queued';
  }

  private resize(lane: Lane, places: number): void {
    lane.places += places;
    this.size += places;
  }

  private open(event: EventName): Lane {
    const lane: Lane = { event, stem: stemOf(event), groups: new Map(), repeaters: new Map(), places: 0 };
    this.lanes.set(event, lane);
    this.lanesPerStem.set(lane.stem, (this.lanesPerStem.get(lane.stem) ?? 0) + 1);
    if (event !== undefined && !this.storedEvents.has(event)) this.newEvents.add(event);
    return lane;
  }

  private close({ event, stem }: Lane): void {
    const others = this.lanesPerStem.get(stem)! - 1;
    if (others > 0) this.lanesPerStem.set(stem, others);
    else this.lanesPerStem.delete(stem);
    this.newEvents.delete(event);
    this.lanes.delete(event);
  }
}

function stemOf(event = ''): string {
  return /^(\p{L}+|.)/su.exec(event)?.[0] ?? '';
}

function groupOf(lane: Lane, quarter: number): VisitGroup {
  let group = lane.groups.get(quarter);
  if (!group) {
    group = { lane, quarter, userIds: new Map(), due: 0, failures: 0, restsUntil: 0 };
    lane.groups.set(quarter, group);
  }
  return group;
}

/** Takes the users out of a group, and an empty group out of its lane. Returns those who were in it. */
function leave(group: VisitGroup, userIds: readonly UserId[]): UserId[] {
  const removed = userIds.filter((userId) => group.userIds.delete(userId));
  if (removed.length > 0 && group.userIds.size === 0) group.lane.groups.delete(group.quarter);
  return removed;
}

/** The quarters in which a user's visits wait, if any does. */
function quartersOf({ repeaters, groups }: Lane, userId: UserId): number[] | undefined {
  if (repeaters.size > 0 && repeaters.has(userId)) return repeaters.get(userId);
  for (const { quarter, userIds } of groups.values()) if (userIds.has(userId)) return [quarter];
  return undefined;
}

/** Notes that a user no longer waits in a quarter, and gives the number of places that this frees. */
function freePlaces({ repeaters }: Lane, userId: UserId, quarter: number): number {
  const before = repeaters.size > 0 && repeaters.get(userId);
  if (!before) return 1;
  const after = before.filter((other) => other !== quarter);
  if (after.length > 1) repeaters.set(userId, after);
  else repeaters.delete(userId);
  return placesFor(before) - placesFor(after);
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
