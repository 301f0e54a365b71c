import { Logger } from '@nestjs/common';
import type { Clock } from '../calendar/clock';
import { messageOf, RollcallError } from '../errors';

/** How many failures of one route and status are logged, so that an outage does not flood the log. */
const FAILURES_PER_MINUTE = 5;

export interface Outcome {
  method: string;
  route: string;
  status: number;
  requestId: string;
  durationMs: number;
}

/** One line for each request: successes and repeated failures at debug level, other failures above it. */
export class RequestLog {
  private readonly logger = new Logger('Http');
  private readonly failures = new Map<string, number>();
  private minute = 0;

  constructor(private readonly clock: Clock) {}

  write(outcome: Outcome, error: unknown): void {
    const { method, route, status } = outcome;
    const msg = `${method} ${route} ${status}`;
    const level = status < 400 || this.isRepeated(msg) ? 'debug' : levelOf(status);
    // A refusal's message stays out: it quotes the caller's input, and so may hold an id or a key.
    this.logger[level]({ msg, ...outcome, ...(status >= 500 && causeOf(error)) });
  }

  private isRepeated(failure: string): boolean {
    const minute = Math.floor(this.clock.now() / 60_000);
    if (minute !== this.minute) this.failures.clear();
    this.minute = minute;
    const count = (this.failures.get(failure) ?? 0) + 1;
    this.failures.set(failure, count);
    return count > FAILURES_PER_MINUTE;
  }
}

function levelOf(status: number): 'log' | 'warn' | 'error' {
  if (status < 500) return 'log';
  return status === 503 ? 'warn' : 'error';
}

function causeOf(error: unknown): object {
  if (!(error instanceof RollcallError)) return { error: messageOf(error), stack: (error as Error).stack };
  return { error: error.message, cause: error.cause && messageOf(error.cause) };
}
