import { messageOf, RecordError } from './record.error';
import { needsMending } from './send.schedule';
import type { VisitSender } from './visit.sender';

const RETRY_PAUSE_MS = 250;

/** Sends what is waiting, again and again, until it is stored or the time is up. */
export function flushWithin(sender: VisitSender, timeoutMs: number): Promise<void> {
  return new Promise((resolve, reject) => {
    let lastFailure: unknown;
    let isOver = false;
    const end = (error?: RecordError): void => {
      isOver = true;
      clearTimeout(deadline);
      if (error) reject(error);
      else resolve();
    };
    const giveUp = (): void => {
      const why = lastFailure ? messageOf(lastFailure) : `no answer within ${timeoutMs} ms`;
      end(new RecordError(`Not all visits are stored: ${why}`, [], undefined, { cause: lastFailure }));
    };
    const attempt = (): void => {
      if (isOver) return;
      sender.send().then(end, (error: unknown) => {
        lastFailure = error;
        if (needsMending(error)) giveUp();
        else setTimeout(attempt, RETRY_PAUSE_MS);
      });
    };
    const deadline = setTimeout(giveUp, timeoutMs);
    attempt();
  });
}
