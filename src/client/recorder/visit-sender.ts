import { ApiError } from '../api-error';
import { clearTimeout, setTimeout } from '../timers';
import type { BatchClient, EventName, Reply, UserId } from '../types';
import { dropped, messageOf, RecordError } from './record-error';
import type { VisitGroup, VisitQueue } from './visit-queue';

/** So many of the longest ids, with every character escaped, still fit the limit on a body. */
const BATCH_IDS = 5_000;
const BATCH_TIMEOUT_MS = 10_000;
/** Sending such a batch again would not help. */
const FINAL_STATUSES = [400, 409];
const BATCHES_PER_TURN = 16;
const LOST_HOURS =
  'So many visits waited (maxQueued) that only their days were kept. The counts of those hours are too low';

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

/** The visits that a removal takes away: those that pass every test that is given. */
export interface RemovedVisits {
  userId?: (userId: UserId) => boolean;
  /** The default event is `undefined`. */
  event?: (event: EventName | undefined) => boolean;
  /** Gets a time in the visit's quarter-hour, in milliseconds since 1970. */
  time?: (time: number) => boolean;
}

/** In a browser it is a mere number. */
type Timer = ReturnType<typeof setTimeout> & { ref?: () => void; unref?: () => void };

/** The sending of one group's visits, a batch at a time. */
interface Turn {
  readonly group: VisitGroup;
  /** The tick at which it began. */
  readonly since: number;
  batchSize: number;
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
  private readonly removals = new Set<Required<RemovedVisits>>();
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
    private readonly client: BatchClient,
    private readonly queue: VisitQueue,
    private readonly report: (error: RecordError) => void,
  ) {}

  /** To be called when the queue has grown. It sends at the next tick, or at once for a full batch. */
  wake(): void {
    const { arrivals, capacity } = this.queue;
    // A Node program that has nothing else to do waits for a visit's first try, but not for every retry.
    this.keepTicking().ref?.();
    const hasFullBatch = arrivals - this.arrivalsMadeDue >= Math.min(BATCH_IDS, capacity / 2);
    if (!hasFullBatch || this.failuresInARow > 0) return;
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
    { userId = always, event = always, time = always }: RemovedVisits,
    removal: () => Promise<Reply>,
    signal?: AbortSignal,
  ): Promise<Reply> {
    const held = { userId, event, time };
    this.removals.add(held);
    try {
      // A request that has left cannot be called back, and could land after the removal.
      const requests = [...this.turns.values()]
        .filter(({ group, request }) => covers(held, group) && request?.userIds.some(userId))
        .map(({ request }) => request!.ended);
      await unlessAborted(Promise.allSettled(requests), signal);
      const reply = await removal();
      for (const group of [...this.queue.groups()].filter((group) => covers(held, group))) {
        this.queue.remove(group, [...group.userIds.keys()].filter(userId));
        await this.pace();
      }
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
    for (const group of this.queue.groups()) {
      if (group.restsUntil <= this.ticks || this.flushes.size > 0) group.due = group.userIds.size;
      hasFailures ||= group.failures > 0;
    }
    if (!hasFailures) this.trouble = undefined;
    this.arrivalsMadeDue = this.queue.arrivals;
    this.endFlushes();
    this.startTurn();
  }

  private startTurn(): void {
    if (this.isStopped || this.turns.size >= MAX_TURNS_AT_ONCE) return;
    if ([...this.turns.values()].some(({ since }) => this.ticks - since < SLOW_TICKS)) return;
    const group = this.nextGroup();
    if (group) void this.takeTurn({ group, since: this.ticks, batchSize: BATCH_IDS });
  }

  /** In alternation, the group that looks least like junk, and the first in line, so that none starves. */
  private nextGroup(): VisitGroup | undefined {
    let best: VisitGroup | undefined;
    let leastDoubt = Infinity;
    // This runs for each request, and `queue.groups()` would take twice as long.
    for (const { groups } of this.queue.lanes.values()) {
      for (const group of groups.values()) {
        if (group.due <= 0 || this.turns.has(group)) continue;
        if (this.turnsTaken % 2 === 1) return group;
        const doubt = group.failures > 0 ? Infinity : this.queue.doubtOf(group.lane);
        // Of equals the last goes first, since the first has the next turn anyway.
        if (doubt <= leastDoubt) [best, leastDoubt] = [group, doubt];
      }
    }
    return best;
  }

  private async takeTurn(turn: Turn): Promise<void> {
    const { group } = turn;
    this.turns.set(group, turn);
    this.turnsTaken++;
    await this.sendBatches(turn).catch((error: unknown) => this.noteFailure(group, error));
    this.turns.delete(group);
    if (this.isStopped) return;
    this.queue.moveToBack(group);
    this.endFlushes();
    const seemsAway = this.failuresInARow >= OUTAGE_FAILURES;
    if (!seemsAway) this.startTurn();
    if (!seemsAway && this.turns.size > 0) return;
    // All that could be tried has been, and waiting would not mend a wrong key.
    for (const flush of this.flushes) if (needsMending(flush.failure)) giveUp(flush, 'refused');
  }

  private async sendBatches(turn: Turn): Promise<void> {
    for (let batch = 0; batch < BATCHES_PER_TURN && turn.group.due > 0; batch++) {
      await this.pace();
      const userIds = this.nextBatch(turn);
      if (userIds.length === 0) {
        turn.group.due = 0;
        return;
      }
      const badId = await this.send(turn, userIds);
      if (batch > 0 || badId === undefined || isNumeric(badId)) continue;
      // Each text that a store of integer ids refuses costs a request, so the numbers go ahead of the rest.
      const numbers = this.nextBatch(turn, isNumeric);
      if (numbers.length > 0) await this.send(turn, numbers);
    }
  }

  /** The group's first users, without those whom a removal holds back. */
  private nextBatch({ group, batchSize }: Turn, isWanted: (userId: UserId) => boolean = always): UserId[] {
    const count = this.isStopped ? 0 : Math.min(group.due, batchSize);
    const holds = [...this.removals].filter((removal) => covers(removal, group));
    const userIds: UserId[] = [];
    for (const id of group.userIds.keys()) {
      if (userIds.length >= count) break;
      if (isWanted(id) && !holds.some(({ userId }) => userId(id))) userIds.push(id);
    }
    return userIds;
  }

  /** Sends a batch, and takes what is stored or refused out of the queue. Gives the id that Rollcall refused, if any. */
  private async send(turn: Turn, userIds: UserId[]): Promise<UserId | undefined> {
    const { group } = turn;
    const refusal = await this.request(turn, userIds);
    this.failuresInARow = group.failures = group.restsUntil = 0;
    const [, index, objection] = /^userIds\[(\d+)\] (.*)/s.exec(refusal?.message ?? '') ?? [];
    const badId = userIds[Number(index)];
    group.due -= badId === undefined ? userIds.length : 1;
    if (!refusal) {
      this.queue.removeStored(group, userIds);
      turn.batchSize = Math.min(turn.batchSize * 2, BATCH_IDS);
    } else if (badId === undefined) {
      this.reportRefusal(this.queue.abandon(group, userIds), group, refusal.message, refusal);
    } else {
      this.reportRefusal(this.queue.remove(group, [badId]), group, `userId ${objection}`, refusal);
      // A refusal names one id. Where many are bad, small batches find them with less sent again.
      turn.batchSize = Math.ceil(userIds.length / 2);
    }
    return badId;
  }

  /** Gives a final refusal, and throws any other failure. */
  private async request(turn: Turn, userIds: UserId[]): Promise<ApiError | undefined> {
    const { lane, time } = turn.group;
    const abort = new AbortController();
    const batch = { userIds, event: lane.event, at: new Date(time).toISOString() };
    try {
      const ended = this.client.recordBatch(batch, { signal: abort.signal, timeoutMs: BATCH_TIMEOUT_MS });
      turn.request = { userIds, abort, ended };
      // A stand-in for the client may give no receipt.
      const receipt = (await ended) as Reply<'recordBatch'> | undefined;
      this.queue.isTimed = receipt?.recentHours !== undefined;
      if (this.queue.takeLostHours() && this.queue.isTimed) this.report(new RecordError(LOST_HOURS));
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
    const isLasting = this.ticks - trouble.since >= LASTING_FAILURE_TICKS || needsMending(cause);
    if (trouble.isTold || !isLasting) return;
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

  /** Lets the application run. In process, a refusal needs no I/O, so a run of them would never yield by itself. */
  private async pace(): Promise<void> {
    // A few steps always pass, or each request that waited for the network would pause as well.
    if (++this.slice.steps < 8 || performance.now() - this.slice.since < SLICE_MS) return;
    await new Promise((resolve) => setTimeout(resolve));
    this.slice = { since: performance.now(), steps: 0 };
  }
}

const always = (): boolean => true;
const isNumeric = (userId: UserId): boolean => typeof userId === 'number' || /^\d+$/.test(userId);

function covers({ event, time }: Required<RemovedVisits>, group: VisitGroup): boolean {
  return event(group.lane.event) && time(group.time);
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
