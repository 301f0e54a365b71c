import { type Call, callOf, type Fields, type Route } from './call';
import { ROUTES } from './generated/routes';
import { type HttpOptions, httpTransport } from './http-transport';
import { clearTimeout, setTimeout } from './timers';
import type { CallOptions, Client, OperationId } from './types';

/** A little over the service's own deadline for a query, so that its refusal arrives first. */
const DEFAULT_TIMEOUT_MS = 35_000;
/** A timer with a longer delay fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface ClientOptions extends HttpOptions {
  /** How long a call waits for its reply; 0 for no limit. Default: 35 seconds. Files may take any time. */
  timeoutMs?: number;
}

/** Carries a call to Rollcall and gives its reply, which for a file is a `Response` not yet read. */
export type Transport = (call: Call, signal: AbortSignal) => Promise<unknown>;

export function createClient({ timeoutMs, ...http }: ClientOptions): Client {
  return clientOver(httpTransport(http), timeoutMs);
}

export function clientOver(transport: Transport, usualTimeoutMs = DEFAULT_TIMEOUT_MS): Client {
  async function run(id: OperationId, input: Fields = {}, options: CallOptions = {}): Promise<unknown> {
    const route: Route = ROUTES[id];
    const { signal, timeoutMs = route.sends === 'file' ? 0 : usualTimeoutMs } = options;
    const deadline = new AbortController();
    const expire = (): void =>
      deadline.abort(new DOMException(`Rollcall did not answer within ${timeoutMs} ms`, 'TimeoutError'));
    // The timer ends with the call, so it cannot cut a file that is still being read.
    const timer = timeoutMs > 0 ? setTimeout(expire, Math.min(timeoutMs, LONGEST_TIMER_MS)) : undefined;
    try {
      const either = signal ? AbortSignal.any([signal, deadline.signal]) : deadline.signal;
      return await transport(callOf(id, route, input), either);
    } finally {
      clearTimeout(timer);
    }
  }

  const ids = Object.keys(ROUTES) as OperationId[];
  return Object.fromEntries(ids.map((id) => [id, run.bind(null, id)])) as unknown as Client;
}
