import pLimit, { type Limit } from 'p-limit';
import { UnavailableError } from '../errors';

export interface GateLimits {
  running: number;
  waiting: number;
  /** From arrival, waiting included. */
  deadlineMs: number;
}

/** Lets a few queries run at a time, so that a rush of them cannot starve logins or exhaust memory. */
export class QueryGate {
  private readonly turns: Limit;
  private admitted = 0;

  constructor(private readonly limits: GateLimits) {
    this.turns = pLimit(limits.running);
  }

  /** The query's own signal fires when the caller's does, at the deadline, and once it has failed. */
  async run<Result>(
    caller: AbortSignal | undefined,
    query: (signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    caller?.throwIfAborted();
    const { running, waiting, deadlineMs } = this.limits;
    if (this.admitted >= running + waiting) {
      throw new UnavailableError(`Too many queries: the limit is ${running} running and ${waiting} waiting`);
    }
    const stop = new AbortController();
    const follow = (): void => stop.abort(caller?.reason);
    caller?.addEventListener('abort', follow);
    const deadline = setTimeout(() => {
      const advice = 'ask for fewer days, or again later';
      stop.abort(
        new UnavailableError(`The query passed its limit of ${deadlineMs / 1000} seconds; ${advice}`),
      );
    }, deadlineMs);

    this.admitted++;
    try {
      return await this.turns(() => {
        stop.signal.throwIfAborted();
        return query(stop.signal);
      });
    } catch (error) {
      stop.abort(error);
      throw error;
    } finally {
      this.admitted--;
      clearTimeout(deadline);
      caller?.removeEventListener('abort', follow);
    }
  }
}
