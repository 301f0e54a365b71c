import type { BatchClient, EventName, UserId } from '../types';
import { dropped, guarded, type RecordError, throttled } from './record-error';
import { MAX_EVENTS, VisitQueue } from './visit-queue';
import { type RemovedVisits, VisitSender } from './visit-sender';

const DEFAULT_MAX_QUEUED = 100_000;
const DEFAULT_FLUSH_MS = 5_000;
/** No valid id or event is longer. Rollcall checks the rest; this keeps the queue's memory bounded. */
const LONGEST_TEXT = 256;

export interface RecorderOptions {
  /** How many visits may wait to be stored, not counting a day's repeats. Further ones are dropped. Default: 100,000. */
  maxQueued?: number;
  /** Gets what is dropped or refused. Default: a line on the console, at most every ten seconds. */
  onError?: (error: RecordError) => void;
  /** The clock that dates visits, in milliseconds since 1970. Default: the system's. */
  now?: () => number;
}

export interface FlushOptions {
  /** How long to keep trying. Default: 5 seconds. */
  timeoutMs?: number;
}

export interface Recorder {
  /** Notes that a user did an event just now. It returns at once, and never throws. */
  track: (userId: UserId | bigint, event?: EventName) => void;
  /** Resolves once every visit tracked so far is stored, or has gone to `onError` as invalid. */
  flush: (options?: FlushOptions) => Promise<void>;
  /** Makes each user's next visit count as new. For after a removal elsewhere, which a repeat would not undo. */
  forget: () => void;
  /** Flushes, gives what is still left to `onError`, and takes no more visits. It never rejects. */
  close: (options?: FlushOptions) => Promise<void>;
}

/** Apart from `Recorder`, so that a stand-in for one needs no `remove`. */
export interface RemovingRecorder extends Recorder {
  /**
   * Runs a removal, such as an erasure, so that no waiting visit undoes it: those that it covers are held
   * back, and discarded if it succeeds. The signal ends the wait for a batch of them that is under way.
   */
  remove: <Reply>(
    visits: RemovedVisits,
    removal: () => Promise<Reply>,
    signal?: AbortSignal,
  ) => Promise<Reply>;
}

/** Records visits in the background: without repeats, in batches, and on the day they happened. */
export function createRecorder(client: BatchClient, options: RecorderOptions = {}): RemovingRecorder {
  const { now = () => Date.now() } = options;
  const { maxQueued = DEFAULT_MAX_QUEUED, onError = throttled((line) => console.error(line)) } = options;
  if (!Number.isInteger(maxQueued) || maxQueued < 1) {
    throw new RangeError(`maxQueued must be a whole number of 1 or more, not ${String(maxQueued)}`);
  }
  const report = guarded(onError);
  const queue = new VisitQueue(maxQueued);
  const sender = new VisitSender(client, queue, report);
  let isClosed = false;

  /** Returns the reason if the visit cannot be queued. */
  function enqueue(userId: UserId, event: string | undefined): string | undefined {
    if (typeof userId !== 'number' && !isShortText(userId)) {
      return `userId must be a number, or text of up to ${LONGEST_TEXT} bytes`;
    }
    if (event !== undefined && !isShortText(event)) return "event must be an event's name";
    if (isClosed) return 'the recorder is closed';
    let outcome = queue.add(userId, event, now());
    if (outcome === 'full') {
      const displaced = sender.makeRoomFor(event);
      if (displaced.length > 0) outcome = queue.add(userId, event, now());
      displaced.forEach(report);
    }
    if (outcome === 'queued') sender.wake();
    if (outcome !== 'full') return undefined;
    return queue.size < maxQueued
      ? `${MAX_EVENTS} events are waiting already`
      : `${maxQueued} are waiting already (maxQueued)`;
  }

  function track(given: UserId | bigint, event?: string): void {
    const userId = typeof given === 'bigint' ? String(given) : given;
    const objection = enqueue(userId, event);
    if (objection) report(dropped([userId], event, objection));
  }

  async function flush({ timeoutMs = DEFAULT_FLUSH_MS }: FlushOptions = {}): Promise<void> {
    if (queue.size > 0) await sender.flush(timeoutMs);
  }

  async function close(flushOptions?: FlushOptions): Promise<void> {
    isClosed = true;
    await flush(flushOptions).catch(() => undefined);
    await sender.stop();
  }

  return { track, flush, remove: sender.remove.bind(sender), forget: () => queue.forget(), close };
}

function isShortText(value: unknown): boolean {
  return typeof value === 'string' && value.length <= LONGEST_TEXT;
}
