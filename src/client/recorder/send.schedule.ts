import { ApiError } from '../api.error';
import { messageOf, RecordError } from './record.error';
import type { VisitQueue } from './visit.queue';
import { BATCH_IDS, type VisitSender } from './visit.sender';

const GATHER_MS = 250;
const LONGEST_PAUSE_MS = 4_000;
/** With the pauses between them, these take about 20 seconds. */
const FAILURES_WORTH_TELLING = 8;

/** Decides when to send: soon after a visit, at once for a full batch, and less often while sending fails. */
export class SendSchedule {
  private timer?: ReturnType<typeof setTimeout>;
  private isSending = false;
  private failures = 0;
  private hasTold = false;

  constructor(
    private readonly queue: VisitQueue,
    private readonly sender: VisitSender,
    private readonly report: (error: RecordError) => void,
  ) {}

  /** To be called when the queue has grown. */
  wake(): void {
    const { size, capacity } = this.queue;
    if (this.isSending || size === 0) return;
    if (this.failures === 0 && size >= Math.min(BATCH_IDS, capacity / 2)) {
      void this.send();
    } else if (!this.timer) {
      const pauseMs = Math.min(GATHER_MS * 2 ** this.failures, LONGEST_PAUSE_MS);
      this.timer = setTimeout(() => void this.send(), pauseMs);
      // A Node program that has nothing else to do waits for the first try, but not for every retry.
      if (this.failures > 0) (this.timer as { unref?: () => void }).unref?.();
    }
  }

  cancel(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  private async send(): Promise<void> {
    this.cancel();
    this.isSending = true;
    try {
      await this.sender.send();
      this.failures = 0;
      this.hasTold = false;
    } catch (error) {
      this.noteFailure(error);
    }
    this.isSending = false;
    this.wake();
  }

  /** Reports a lasting outage once, and a refusal such as a wrong key at once. */
  private noteFailure(cause: unknown): void {
    const isLasting = ++this.failures >= FAILURES_WORTH_TELLING || needsMending(cause);
    if (!isLasting || this.hasTold) return;
    this.hasTold = true;
    const message = `Visits are waiting, and will be sent again: ${messageOf(cause)}`;
    this.report(new RecordError(message, [], undefined, { cause }));
  }
}

/** Whether a failure will last until somebody changes the key or the address. */
export function needsMending(error: unknown): boolean {
  return error instanceof ApiError && error.status < 500 && ![408, 429].includes(error.status);
}
