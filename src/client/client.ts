import { type Call, callOf, type Fields, type Route } from './call';
import { withDeadline } from './deadline';
import { ROUTES } from './generated/routes';
import { type HttpOptions, httpTransport } from './http-transport';
import type { CallOptions, Client, OperationId } from './types';

export interface ClientOptions extends HttpOptions {
  /** How long a call waits for its reply; 0 for no limit. Default: 35 seconds. Files may take any time. */
  timeoutMs?: number;
}

/** Carries a call to Rollcall and gives its reply, which for a file is a `Response` not yet read. */
export type Transport = (call: Call, signal: AbortSignal) => Promise<unknown>;

export function createClient({ timeoutMs, ...http }: ClientOptions): Client {
  return clientOver(httpTransport(http), timeoutMs);
}

export function clientOver(transport: Transport, usualTimeoutMs?: number): Client {
  async function run(id: OperationId, input: Fields = {}, options: CallOptions = {}): Promise<unknown> {
    const route: Route = ROUTES[id];
    const { signal, timeoutMs = route.sends === 'file' ? 0 : usualTimeoutMs } = options;
    return withDeadline({ signal, timeoutMs }, (deadline) => transport(callOf(id, route, input), deadline));
  }

  const ids = Object.keys(ROUTES) as OperationId[];
  return Object.fromEntries(ids.map((id) => [id, run.bind(null, id)])) as unknown as Client;
}
