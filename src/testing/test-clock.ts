import { AsyncLocalStorage } from 'node:async_hooks';
import { Clock } from '../calendar/clock';
import { quoted } from '../errors';

/** The system's clock, until a test sets it. */
export class TestClock extends Clock {
  override readonly isCertain = true;
  private time?: number;
  private readonly timeOfWork = new AsyncLocalStorage<number>();

  override now(): number {
    return this.timeOfWork.getStore() ?? this.time ?? super.now();
  }

  set(time: Date | number | string): void {
    const given = new Date(time).getTime();
    if (Number.isNaN(given)) throw new RangeError(`setTime needs a valid time, not ${quoted(String(time))}`);
    this.time = given;
  }

  /** Runs some work, for which alone the clock shows this time. */
  at<Result>(time: number, work: () => Result): Result {
    return this.timeOfWork.run(time, work);
  }
}
