import type { Gauge } from 'prom-client';
import { grouped, UnavailableError } from './errors';

export interface QueueLimits {
  /** The queue's label in the metrics. */
  kind: string;
  running: number;
  waiting: number;
}

/** Lets a few jobs run at a time, in order of arrival. Unlike p-limit's queue, this one can be left early. */
export class Queue {
  private running = 0;
  /** Starts each waiting job, oldest first. */
  private readonly waiting = new Set<() => void>();

  /** `jobs` names them in a refusal: "heavy queries". */
  constructor(
    private readonly jobs: string,
    private readonly limits: QueueLimits,
    private readonly gauge: Gauge,
  ) {
    this.advance();
  }

  /** Waits for a turn, unless the signal fires first. The caller ends its turn with `leave`. */
  async enter(signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    const { running, waiting } = this.limits;
    if (this.running + this.waiting.size >= running + waiting) {
      throw new UnavailableError(
        `Too many ${this.jobs}: the limit is ${running} running and ${grouped(waiting)} waiting; try again shortly`,
      );
    }
    return new Promise((start, giveUp) => {
      signal.addEventListener('abort', () => {
        this.waiting.delete(start);
        this.advance();
        giveUp(signal.reason as Error);
      });
      this.waiting.add(start);
      this.advance();
    });
  }

  leave(): void {
    this.running--;
    this.advance();
  }

  private advance(): void {
    const { kind, running } = this.limits;
    const [start] = this.waiting;
    if (start && this.running < running) {
      this.waiting.delete(start);
      this.running++;
      start();
    }
    this.gauge.set({ kind, state: 'running' }, this.running);
    this.gauge.set({ kind, state: 'waiting' }, this.waiting.size);
  }
}
