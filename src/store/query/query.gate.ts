import { UnavailableError } from '../../errors';
import type { Metrics } from '../../metrics/metrics';
import { Queue, type QueueLimits } from '../../queue';

export interface GateLimits extends QueueLimits {
  /** From arrival, waiting included. */
  deadlineMs: number;
}

/** Lets a few queries run at a time, so that a rush of them cannot starve logins or exhaust memory. */
export class QueryGate {
  private readonly queue: Queue;

  constructor(
    private readonly limits: GateLimits,
    private readonly metrics: Metrics,
  ) {
    this.queue = new Queue(`${limits.kind} queries`, limits, metrics.queries);
  }

  /** The query's own signal fires when the caller's does, at the deadline, and once it has failed. It takes no place in the queue until it is `ready`. */
  async run<Result>(
    caller: AbortSignal | undefined,
    query: (signal: AbortSignal) => Promise<Result>,
    ready?: () => Promise<void>,
  ): Promise<Result> {
    caller?.throwIfAborted();
    const { deadlineMs } = this.limits;
    const stop = new AbortController();
    const follow = (): void => stop.abort(caller?.reason);
    caller?.addEventListener('abort', follow);
    const deadline = setTimeout(() => stop.abort(tooSlow(deadlineMs)), deadlineMs);
    try {
      if (ready) await ready();
      await this.queue.enter(stop.signal);
      return await this.inTurn(stop.signal, query);
    } catch (error) {
      stop.abort(error);
      throw error;
    } finally {
      clearTimeout(deadline);
      caller?.removeEventListener('abort', follow);
    }
  }

  private async inTurn<Result>(
    signal: AbortSignal,
    query: (signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    const stopTimer = this.metrics.querySeconds.startTimer({ kind: this.limits.kind });
    try {
      signal.throwIfAborted();
      return await query(signal);
    } finally {
      stopTimer();
      this.queue.leave();
    }
  }
}

function tooSlow(deadlineMs: number): UnavailableError {
  return new UnavailableError(
    `The query passed its limit of ${deadlineMs / 1000} seconds; ask for fewer days, or again later`,
  );
}
