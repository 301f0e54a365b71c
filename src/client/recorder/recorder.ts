import type { Client, UserId } from '../types';
import { flushWithin } from './flush';
import { guarded, RecordError, throttled } from './record.error';
import { SendSchedule } from './send.schedule';
import { VisitQueue } from './visit.queue';
import { VisitSender } from './visit.sender';

const DEFAULT_MAX_QUEUED = 100_000;
const DEFAULT_FLUSH_MS = 5_000;
/** No valid id or event is longer. Rollcall checks the rest; this keeps the queue's memory bounded. */
const LONGEST_TEXT = 256;

export interface RecorderOptions {
  /** How many visits may wait to be stored. Further ones are dropped. Default: 100,000. */
  maxQueued?: number;
  /** Gets what is dropped or refused. Default: a line on the console, at most every ten seconds. */
  onError?: (error: RecordError) => void;
}

export interface FlushOptions {
  /** How long to keep trying. Default: 5 seconds. */
  timeoutMs?: number;
}

export interface Recorder {
  /** Notes that a user did an event just now. It returns at once, and never throws. */
  track: (userId: UserId | bigint, event?: string) => void;
  /** Resolves once every visit tracked so far is stored, or has gone to `onError` as invalid. */
  flush: (options?: FlushOptions) => Promise<void>;
  /** Makes each user's next visit count as new. For after a removal, which a repeat would not undo. */
  forget: () => void;
  /** Flushes, gives what is still left to `onError`, and takes no more visits. It never rejects. */
  close: (options?: FlushOptions) => Promise<void>;
}

/** Records visits in the background: without repeats, in batches, and on the day they happened. */
export function createRecorder(client: Pick<Client, 'recordBatch'>, options: RecorderOptions = {}): Recorder {
  const { maxQueued = DEFAULT_MAX_QUEUED, onError = throttled((line) => console.error(line)) } = options;
  if (!Number.isInteger(maxQueued) || maxQueued < 1) {
    throw new RangeError(`maxQueued must be a whole number of 1 or more, not ${String(maxQueued)}`);
  }
  const report = guarded(onError);
  const queue = new VisitQueue(maxQueued);
  const sender = new VisitSender(client, queue, report);
  const schedule = new SendSchedule(queue, sender, report);
  let isClosed = false;

  /** Returns the reason if the visit cannot be queued. */
  function enqueue(userId: UserId, event: string | undefined): string | undefined {
    if (typeof userId !== 'number' && !isShortText(userId)) {
      return `userId must be a number, or text of up to ${LONGEST_TEXT} bytes`;
    }
    if (event !== undefined && !isShortText(event)) return "event must be an event's name";
    if (isClosed) return 'the recorder is closed';
    const outcome = queue.add(userId, event, Date.now());
    if (outcome === 'queued') schedule.wake();
    return outcome === 'full' ? `${maxQueued} are waiting already (maxQueued)` : undefined;
  }

  function track(given: UserId | bigint, event?: string): void {
    const userId = typeof given === 'bigint' ? String(given) : given;
    const objection = enqueue(userId, event);
    if (objection) report(new RecordError(`Dropped 1 visit: ${objection}`, [userId], event));
  }

  async function flush({ timeoutMs = DEFAULT_FLUSH_MS }: FlushOptions = {}): Promise<void> {
    if (queue.size > 0) await flushWithin(sender, timeoutMs);
  }

  async function close(flushOptions?: FlushOptions): Promise<void> {
    isClosed = true;
    await flush(flushOptions).catch(() => undefined);
    sender.stop();
    schedule.cancel();
  }

  return { track, flush, forget: () => queue.forget(), close };
}

function isShortText(value: unknown): boolean {
  return typeof value === 'string' && value.length <= LONGEST_TEXT;
}
