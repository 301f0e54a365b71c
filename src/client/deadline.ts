import { clearTimeout, setTimeout } from './timers';
import type { CallOptions } from './types';

/** A little over the service's own deadline for a query, so that its refusal arrives first. */
const DEFAULT_TIMEOUT_MS = 35_000;
/** A timer with a longer delay fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Runs a call with one signal, which fires with the caller's or when the time is up. */
export async function withDeadline<Result>(
  { signal, timeoutMs = DEFAULT_TIMEOUT_MS }: CallOptions,
  call: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const deadline = new AbortController();
  const expire = (): void =>
    deadline.abort(new DOMException(`Rollcall did not answer within ${timeoutMs} ms`, 'TimeoutError'));
  // The timer ends with the call, so it cannot cut a file that is still being read.
  const timer = timeoutMs > 0 ? setTimeout(expire, Math.min(timeoutMs, LONGEST_TIMER_MS)) : undefined;
  try {
    return await call(signal ? AbortSignal.any([signal, deadline.signal]) : deadline.signal);
  } finally {
    clearTimeout(timer);
  }
}

export function unlessAborted<Result>(work: Promise<Result>, signal?: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal!.reason as Error);
    if (signal?.aborted) abort();
    signal?.addEventListener('abort', abort);
    void work.then(resolve, reject).finally(() => signal?.removeEventListener('abort', abort));
  });
}
