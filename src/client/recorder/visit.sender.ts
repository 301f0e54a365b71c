import { ApiError } from '../api.error';
import type { Client, UserId } from '../types';
import { dropped, messageOf, RecordError } from './record.error';
import type { VisitGroup, VisitQueue } from './visit.queue';

/** So many of the longest ids, with every character escaped, still fit the limit on a body. */
const BATCH_IDS = 5_000;
const BATCH_TIMEOUT_MS = 10_000;
/** Sending such a batch again would not help. */
const FINAL_STATUSES = [400, 409];
const REQUESTS_PER_TURN = 16;

/** Visits gather for one tick. All waits are counted in ticks, so that no jump of the clock changes them. */
const TICK_MS = 250;
const LONGEST_REST_TICKS = 16;
const LASTING_FAILURE_TICKS = 64;
/** Requests go one at a time, but one that takes this long is overtaken, by a few at most. */
const SLOW_TICKS = 4;
const MAX_TURNS_AT_ONCE = 4;
/** After so many failures in a row, Rollcall seems to be away, and gets one request a tick. */
const OUTAGE_FAILURES = 4;
/** How long the sender may work before the application gets its turn. */
const SLICE_MS = 10;
/** Taken at the import, so that a flush does not wait for a timer that a test has faked since. */
const setRealTimeout = setTimeout;

/** The visits that a removal takes away: those that pass every test that is given. */
export interface RemovedVisits {
  userId?: (userId: UserId) => boolean;
  /** The default event is `undefined`. */
  event?: (event: string | undefined) => boolean;
  /** Gets the start of the visit's quarter-hour, in milliseconds since 1970. */
  time?: (time: number) => boolean;
}

/** In a browser it is a mere number. */
type Timer = ReturnType<typeof setTimeout> & { ref?: () => void; unref?: () => void };

/** The sending of one group's visits, a batch at a time. */
interface Turn {
  readonly since: number;
  request?: { userIds: UserId[]; abort: AbortController; ended: Promise<unknown> };
}

interface Flush {
  /** The number of the last visit that it waits for. */
  readonly upTo: number;
  readonly end: (error?: RecordError) => void;
  failure?: unknown;
  /** Valid visits that Rollcall cannot store. */
  conflict?: RecordError;
}

/** Moves the queue's visits to Rollcall. Groups take turns, so one that fails or is junk holds up no other. */
export class VisitSender {
  private readonly turns = new Map<VisitGroup, Turn>();
  private readonly flushes = new Set<Flush>();
  private readonly removals = new Set<RemovedVisits>();
  private timer?: Timer;
  private ticks = 0;
  private turnsTaken = 0;
  private arrivalsMadeDue = 0;
  private failuresInARow = 0;
  /** Set from a failure until no group that failed is left. */
  private trouble?: { since: number; isTold: boolean };
  private slice = { since: 0, steps: 0 };
  private isStopped = false;

  constructor(
    private readonly client: Pick<Client, 'recordBatch'>,
    private readonly queue: VisitQueue,
    private readonly report: (error: RecordError) => void,
  ) {}

  /** To be called when the queue has grown. It sends at the next tick, or at once for a full batch. */
  wake(): void {
    const { arrivals, capacity } = this.queue;
    // A Node program that has nothing else to do waits for a visit's first try, but not for every retry.
    this.keepTicking().ref?.();
    if (this.failuresInARow > 0 || arrivals - this.arrivalsMadeDue < Math.min(BATCH_IDS, capacity / 2))
      return;
    this.arrivalsMadeDue = arrivals;
    this.sendSoon();
  }

  /** Sends what is waiting, again and again, until it is stored or the time is up. */
  flush(timeoutMs: number): Promise<void> {
    return new Promise((resolve, reject) => {
      const end = (error?: RecordError): void => {
        this.flushes.delete(flush);
        clearTimeout(deadline);
        if (error) reject(error);
        else resolve();
      };
      const flush: Flush = { upTo: this.queue.arrivals, end };
      const deadline = setTimeout(() => giveUp(flush, `no answer within ${timeoutMs} ms`), timeoutMs);
      this.flushes.add(flush);
      this.sendSoon();
    });
  }

  /** Holds these visits back while a removal runs, and discards them if it succeeds. */
  async remove<Reply>(
    visits: RemovedVisits,
    removal: () => Promise<Reply>,
    signal?: AbortSignal,
  ): Promise<Reply> {
    const held = { ...visits };
    this.removals.add(held);
    try {
      // A request that has left cannot be called back, and could land after the removal.
      const requests = [...this.turns].flatMap(([group, { request }]) =>
        request && coversGroup(held, group) && request.userIds.some(held.userId ?? always)
          ? request.ended
          : [],
      );
      await unlessAborted(Promise.allSettled(requests), signal);
      const reply = await removal();
      await this.discard(held);
      return reply;
    } finally {
      this.removals.delete(held);
      this.queue.forget();
      this.endFlushes();
    }
  }

  /** Drops the visits of junk names to make room for this event. */
  makeRoomFor(event: string | undefined): RecordError[] {
    const errors: RecordError[] = [];
    for (const lane of this.queue.givingWayTo(event)) {
      if ([...this.turns.keys()].some((group) => group.lane === lane)) continue;
      const why = 'the queue is full, and holds so many event names that this one looks like a mistake';
      errors.push(dropped(this.queue.abandonLane(lane), lane.event, why));
    }
    return errors;
  }

  /** Ends the requests in flight, and drops what is left. */
  async stop(): Promise<void> {
    const why = 'the recorder was closed before Rollcall took them';
    this.isStopped = true;
    clearTimeout(this.timer);
    for (const { request } of this.turns.values()) request?.abort.abort();
    for (const flush of this.flushes) giveUp(flush, why);
    for (const lane of this.queue.lanes.values()) {
      this.report(dropped(this.queue.abandonLane(lane), lane.event, why));
      await this.pace();
    }
  }

  private keepTicking(): Timer {
    return (this.timer ??= setTimeout(() => this.tick(), TICK_MS));
  }

  private tick(): void {
    this.timer = undefined;
    this.ticks++;
    this.sendWaiting();
    if (this.queue.size === 0) return;
    const timer = this.keepTicking();
    if (this.trouble) timer.unref?.();
  }

  /** Once the caller's code has run. A test's fake timers would stop `queueMicrotask`. */
  private sendSoon(): void {
    void Promise.resolve().then(() => this.sendWaiting());
  }

  /** Visits that come later wait for the next tick, so that steady traffic goes in batches too. */
  private sendWaiting(): void {
    let hasFailures = false;
    for (const { groups } of this.queue.lanes.values()) {
      for (const group of groups.values()) {
        if (group.restsUntil <= this.ticks || this.flushes.size > 0) group.due = group.userIds.size;
        hasFailures ||= group.failures > 0;
      }
    }
    if (!hasFailures) this.trouble = undefined;
    this.arrivalsMadeDue = this.queue.arrivals;
    this.endFlushes();
    this.startTurn();
  }

  /** Says whether a turn is under way. */
  private startTurn(): boolean {
    if (this.isStopped) return false;
    const areSlow = [...this.turns.values()].every(({ since }) => this.ticks - since >= SLOW_TICKS);
    const group = areSlow && this.turns.size < MAX_TURNS_AT_ONCE && this.nextGroup();
    if (group) void this.takeTurn(group);
    return this.turns.size > 0;
  }

  /** By turns, the event that looks least like junk, and the one that has waited longest, so that none starves. */
  private nextGroup(): VisitGroup | undefined {
    const takesLongestWaiting = this.turnsTaken % 2 === 1;
    let best: VisitGroup | undefined;
    for (const { groups } of this.queue.lanes.values()) {
      for (const group of groups.values()) {
        if (group.due <= 0 || this.turns.has(group)) continue;
        if (takesLongestWaiting) return group;
        if (!best || this.goesBefore(group, best)) best = group;
        break;
      }
    }
    return best;
  }

  /** Of equals the newer goes first, since the older is near its other turn. */
  private goesBefore(a: VisitGroup, b: VisitGroup): boolean {
    const order =
      Math.sign(a.failures) - Math.sign(b.failures) ||
      this.queue.doubtOf(a.lane) - this.queue.doubtOf(b.lane) ||
      b.lane.arrival - a.lane.arrival;
    return order < 0;
  }

  private async takeTurn(group: VisitGroup): Promise<void> {
    const turn: Turn = { since: this.ticks };
    this.turns.set(group, turn);
    this.turnsTaken++;
    await this.sendGroup(group, turn).catch((error: unknown) => this.noteFailure(group, error));
    this.turns.delete(group);
    if (this.isStopped) return;
    this.queue.moveToBack(group);
    this.endFlushes();
    if (this.failuresInARow < OUTAGE_FAILURES && this.startTurn()) return;
    // All that could be tried has been, and waiting would not mend a wrong key.
    for (const flush of this.flushes) if (needsMending(flush.failure)) giveUp(flush, 'refused');
  }

  private async sendGroup(group: VisitGroup, turn: Turn): Promise<void> {
    const { lane } = group;
    // Each text that a store of integer ids refuses costs a request, so after one, the numbers go ahead.
    let numbers: 'in order' | 'ahead' | 'gone' = 'in order';
    for (let requests = 0, size = BATCH_IDS; requests < REQUESTS_PER_TURN && group.due > 0; requests++) {
      await this.pace();
      const count = Math.min(group.due, size);
      let userIds = this.sendable(group, count, numbers === 'ahead' ? isNumeric : always);
      if (userIds.length === 0 && numbers === 'ahead')
        [userIds, numbers] = [this.sendable(group, count, always), 'gone'];
      if (userIds.length === 0 || this.isStopped) return void (group.due = 0);
      const refusal = await this.sendBatch(group, userIds, turn);
      this.failuresInARow = group.failures = group.restsUntil = 0;
      const [, index, objection] = /^userIds\[(\d+)\] (.*)/s.exec(refusal?.message ?? '') ?? [];
      const badId = userIds[Number(index)];
      if (!refusal) {
        this.queue.noteStored(lane);
        this.queue.remove(group, userIds);
        size = Math.min(size * 2, BATCH_IDS);
      } else if (badId !== undefined) {
        this.reportRefusal(this.queue.remove(group, [badId]), group, `userId ${objection}`, refusal);
        // A refusal names one id. Where many are bad, small batches find them with less sent again.
        size = Math.ceil(userIds.length / 2);
        if (numbers === 'in order' && !isNumeric(badId)) numbers = 'ahead';
      } else {
        this.reportRefusal(this.queue.abandon(group, userIds), group, refusal.message, refusal);
      }
      group.due -= badId === undefined ? userIds.length : 1;
    }
  }

  /** The group's first users, without those whom a removal holds back. */
  private sendable(group: VisitGroup, count: number, isWanted: (userId: UserId) => boolean): UserId[] {
    const holds = [...this.removals].filter((removal) => coversGroup(removal, group));
    const userIds: UserId[] = [];
    for (const id of group.userIds.keys()) {
      if (!isWanted(id) || holds.some(({ userId = always }) => userId(id))) continue;
      if (userIds.push(id) === count) break;
    }
    return userIds;
  }

  /** Gives a final refusal, and throws any other failure. */
  private async sendBatch(group: VisitGroup, userIds: UserId[], turn: Turn): Promise<ApiError | undefined> {
    const abort = new AbortController();
    const batch = { userIds, event: group.lane.event, at: new Date(group.quarter).toISOString() };
    try {
      const ended = this.client.recordBatch(batch, { signal: abort.signal, timeoutMs: BATCH_TIMEOUT_MS });
      turn.request = { userIds, abort, ended };
      await ended;
      return undefined;
    } catch (error) {
      if (error instanceof ApiError && FINAL_STATUSES.includes(error.status)) return error;
      throw error;
    }
  }

  private reportRefusal(userIds: UserId[], { lane }: VisitGroup, why: string, refusal: ApiError): void {
    if (userIds.length === 0) return;
    const error = dropped(userIds, lane.event, why, refusal);
    if (refusal.status === 409) for (const flush of this.flushes) flush.conflict = error;
    this.report(error);
  }

  /** Reports a lasting failure once, and a refusal such as a wrong key at once. */
  private noteFailure(group: VisitGroup, cause: unknown): void {
    if (this.isStopped) return;
    this.failuresInARow++;
    group.due = 0;
    group.restsUntil = this.ticks + Math.min(2 ** ++group.failures, LONGEST_REST_TICKS);
    for (const flush of this.flushes) flush.failure = cause;
    const trouble = (this.trouble ??= { since: this.ticks, isTold: false });
    if (trouble.isTold || (this.ticks - trouble.since < LASTING_FAILURE_TICKS && !needsMending(cause)))
      return;
    trouble.isTold = true;
    const message = `Visits are waiting, and will be sent again: ${messageOf(cause)}`;
    this.report(new RecordError(message, [], undefined, { cause }));
  }

  private endFlushes(): void {
    for (const flush of this.flushes) {
      if (this.queue.holdsAnyUpTo(flush.upTo)) return;
      flush.end(flush.conflict);
    }
  }

  private async discard(removal: RemovedVisits): Promise<void> {
    for (const { groups } of [...this.queue.lanes.values()]) {
      for (const group of [...groups.values()].filter((group) => coversGroup(removal, group))) {
        const userIds = [...group.userIds.keys()];
        for (let start = 0; start < userIds.length; start += BATCH_IDS) {
          this.queue.remove(group, userIds.slice(start, start + BATCH_IDS).filter(removal.userId ?? always));
          await this.pace();
        }
      }
    }
  }

  /** Lets the application run. In process, a refusal needs no I/O, so a run of them would never yield by itself. */
  private async pace(): Promise<void> {
    // A few steps always pass, or each request that waited for the network would pause as well.
    if (++this.slice.steps < 8 || performance.now() - this.slice.since < SLICE_MS) return;
    await new Promise((resolve) => setRealTimeout(resolve));
    this.slice = { since: performance.now(), steps: 0 };
  }
}

const always = (): boolean => true;
const isNumeric = (userId: UserId): boolean => typeof userId === 'number' || /^\d+$/.test(userId);

function coversGroup({ event = always, time = always }: RemovedVisits, group: VisitGroup): boolean {
  return event(group.lane.event) && time(group.quarter);
}

function giveUp({ end, failure }: Flush, otherwise: string): void {
  const why = failure ? messageOf(failure) : otherwise;
  end(new RecordError(`Not all visits are stored: ${why}`, [], undefined, { cause: failure }));
}

/** Whether a failure will last until somebody changes the key or the address. */
function needsMending(error: unknown): boolean {
  return error instanceof ApiError && error.status < 500 && ![408, 429].includes(error.status);
}

function unlessAborted(work: Promise<unknown>, signal?: AbortSignal): Promise<unknown> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = (): void => reject(signal!.reason as Error);
    signal?.addEventListener('abort', abort);
    void work.then(resolve).finally(() => signal?.removeEventListener('abort', abort));
  });
}
