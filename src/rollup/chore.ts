import { Logger } from '@nestjs/common';
import { messageOf, StoppingError } from '../errors';

/** Background work that never overlaps itself, logs a lasting failure once, and can be waited for. */
export class Chore {
  private readonly logger = new Logger('Rollups');
  private readonly stopping = new AbortController();
  private running?: Promise<void>;
  private lastFailure?: string;

  constructor(
    private readonly name: string,
    private readonly work: (signal: AbortSignal) => Promise<unknown>,
  ) {}

  /** Fires at `stop`. */
  get signal(): AbortSignal {
    return this.stopping.signal;
  }

  /** Starts the work, or joins the run that is under way. Never rejects. */
  run(): Promise<void> {
    return (this.running ??= this.attempt().finally(() => (this.running = undefined)));
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.running;
  }

  private async attempt(): Promise<void> {
    const { signal } = this;
    try {
      signal.throwIfAborted();
      await this.work(signal);
      this.lastFailure = undefined;
    } catch (error) {
      const failure = `${this.name} failed, and will be tried again: ${messageOf(error)}`;
      const isStopped = signal.aborted || error instanceof StoppingError;
      if (!isStopped && failure !== this.lastFailure) this.logger.error(failure);
      this.lastFailure = failure;
    }
  }
}
