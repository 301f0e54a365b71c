import { unlessAborted } from '../../abort';
import { LIMITS } from '../../config/limits';
import { StoppingError, UnavailableError } from '../../errors';
import { clearTimeout, setTimeout } from '../../timers';

/**
 * The repair that follows a start. Visits and questions that name their days go on beside it. Those over all
 * history wait for it, since until then the lists may lack what other programs wrote.
 */
export class FirstRepair {
  private end?: Promise<void>;

  get isRunning(): boolean {
    return this.end !== undefined;
  }

  /** `repair` must not reject. If `stop` has fired by its end, those who wait are refused. */
  begin(repair: Promise<void>, stop: AbortSignal): void {
    this.end = repair.then(() => {
      if (stop.aborted) throw new StoppingError('Rollcall is stopping; try again shortly');
      this.end = undefined;
    });
    this.end.catch(() => undefined);
  }

  /** Waits as long as a query may take, unless the caller's signal fires first. */
  async wait(caller?: AbortSignal): Promise<void> {
    const { end } = this;
    if (!end) return;
    const late = new AbortController();
    const giveUp = (): void =>
      late.abort(
        new UnavailableError('Rollcall has just started, and is still checking its keys; try again shortly'),
      );
    const deadline = setTimeout(giveUp, LIMITS.heavyQueries.deadlineMs);
    await unlessAborted(unlessAborted(end, late.signal), caller).finally(() => clearTimeout(deadline));
  }
}
