import { grouped, UnavailableError } from '../../errors';
import type { Metrics } from '../../observability/metrics';

export interface GateLimits {
  /** Names the gate in messages and metrics. */
  kind: string;
  running: number;
  waiting: number;
  /** From arrival, waiting included. */
  deadlineMs: number;
}

/** Lets a few queries run at a time, so that a rush of them cannot starve logins or exhaust memory. */
export class QueryGate {
  private running = 0;
  /** Starts each waiting query, oldest first. Unlike p-limit's queue, this one can be left early. */
  private readonly waiting = new Set<() => void>();

  constructor(
    private readonly limits: GateLimits,
    private readonly metrics: Metrics,
  ) {
    this.publish();
  }

  /** The query's own signal fires when the caller's does, at the deadline, and once it has failed. */
  async run<Result>(
    caller: AbortSignal | undefined,
    query: (signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    caller?.throwIfAborted();
    const { kind, running, waiting, deadlineMs } = this.limits;
    if (this.running + this.waiting.size >= running + waiting) {
      throw new UnavailableError(
        `Too many ${kind} queries: the limit is ${running} running and ${grouped(waiting)} waiting; try again shortly`,
      );
    }
    const stop = new AbortController();
    const follow = (): void => stop.abort(caller?.reason);
    caller?.addEventListener('abort', follow);
    const deadline = setTimeout(() => stop.abort(tooSlow(deadlineMs)), deadlineMs);
    try {
      await this.turn(stop.signal);
      return await this.inTurn(stop.signal, query);
    } catch (error) {
      stop.abort(error);
      throw error;
    } finally {
      clearTimeout(deadline);
      caller?.removeEventListener('abort', follow);
    }
  }

  private turn(signal: AbortSignal): Promise<void> {
    return new Promise((start, giveUp) => {
      signal.addEventListener('abort', () => {
        this.waiting.delete(start);
        this.publish();
        giveUp(signal.reason as Error);
      });
      this.waiting.add(start);
      this.advance();
    });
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
      this.running--;
      this.advance();
    }
  }

  private advance(): void {
    const [start] = this.waiting;
    if (start && this.running < this.limits.running) {
      this.waiting.delete(start);
      this.running++;
      start();
    }
    this.publish();
  }

  private publish(): void {
    const { kind } = this.limits;
    this.metrics.queries.set({ kind, state: 'running' }, this.running);
    this.metrics.queries.set({ kind, state: 'waiting' }, this.waiting.size);
  }
}

function tooSlow(deadlineMs: number): UnavailableError {
  return new UnavailableError(
    `The query passed its limit of ${deadlineMs / 1000} seconds; ask for fewer days, or again later`,
  );
}
