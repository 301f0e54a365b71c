import { ApiError } from '../api.error';
import type { Client, UserId } from '../types';
import { RecordError } from './record.error';
import type { VisitGroup, VisitQueue } from './visit.queue';

/** So many of the longest ids, with every character escaped, still fit the limit on a body. */
export const BATCH_IDS = 5_000;
const BATCH_TIMEOUT_MS = 10_000;
/** Sending such a batch again would not help. */
const FINAL_STATUSES = [400, 409];

/** Moves the queue's visits to Rollcall, one batch at a time. */
export class VisitSender {
  private isStopped = false;
  private inFlight?: AbortController;
  private running: Promise<unknown> = Promise.resolve();
  private next?: Promise<RecordError | undefined>;

  constructor(
    private readonly client: Pick<Client, 'recordBatch'>,
    private readonly queue: VisitQueue,
    private readonly report: (error: RecordError) => void,
  ) {}

  /**
   * Sends all that is waiting now. It rejects if visits are left to try again, and gives an error
   * if it dropped valid ones that Rollcall cannot store. Callers share a round that has not begun.
   */
  send(): Promise<RecordError | undefined> {
    this.next ??= this.running.then(() => {
      this.next = undefined;
      return this.sendRound();
    });
    this.running = this.next.catch(() => undefined);
    return this.next;
  }

  /** Ends the request in flight, and drops what is left. */
  stop(): void {
    this.isStopped = true;
    this.inFlight?.abort();
    for (const group of this.queue.groups()) {
      this.drop(group, 0, group.userIds.length, 'the recorder was closed before Rollcall took them');
    }
  }

  private async sendRound(): Promise<RecordError | undefined> {
    // Visits that come later wait for the next round, so that this one ends under steady traffic too.
    const groups = this.queue.groups().map((group) => ({ group, count: group.userIds.length }));
    let conflict: RecordError | undefined;
    for (const { group, count } of groups) conflict = (await this.sendGroup(group, count)) ?? conflict;
    return conflict;
  }

  private async sendGroup(group: VisitGroup, count: number): Promise<RecordError | undefined> {
    for (let left = count, size = BATCH_IDS; left > 0;) {
      const userIds = group.userIds.slice(0, Math.min(left, size));
      const refusal = await this.sendBatch(group, userIds);
      if (!refusal) {
        left -= this.queue.remove(group, 0, userIds.length).length;
        size = Math.min(size * 2, BATCH_IDS);
        continue;
      }
      const [, index, objection] = /^userIds\[(\d+)\] (.*)/s.exec(refusal.message) ?? [];
      if (objection === undefined) {
        const error = this.drop(group, 0, left, refusal.message, refusal);
        return refusal.status === 409 ? error : undefined;
      }
      this.drop(group, Number(index), 1, `userId ${objection}`, refusal);
      left--;
      // A refusal names one id. Where many are bad, small batches find them with less sent again.
      size = Math.ceil(size / 2);
    }
    return undefined;
  }

  /** Gives a final refusal, and throws any other failure. */
  private async sendBatch({ event, at }: VisitGroup, userIds: UserId[]): Promise<ApiError | undefined> {
    if (this.isStopped) throw new Error('The recorder is closed');
    const { signal } = (this.inFlight = new AbortController());
    try {
      await this.client.recordBatch({ userIds, event, at }, { signal, timeoutMs: BATCH_TIMEOUT_MS });
      return undefined;
    } catch (error) {
      if (error instanceof ApiError && FINAL_STATUSES.includes(error.status)) return error;
      throw error;
    }
  }

  private drop(group: VisitGroup, start: number, count: number, why: string, cause?: ApiError): RecordError {
    const userIds = this.queue.remove(group, start, count);
    const visits = userIds.length === 1 ? '1 visit' : `${userIds.length} visits`;
    const error = new RecordError(`Dropped ${visits}: ${why}`, userIds, group.event, cause && { cause });
    this.report(error);
    return error;
  }
}
