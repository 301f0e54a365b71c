import type { ServerResponse } from 'node:http';
import type { HttpServer, MiddlewareConsumer } from '@nestjs/common';

/** Express's response has `req`; Fastify's reply has `request`, and Node's response as `raw`. */
export interface HostResponse {
  statusCode: number;
  request?: unknown;
  req?: unknown;
  raw?: ServerResponse;
}

/**
 * Calls the listener for each request that the host's guards let in, before its pipes and handler.
 *
 * Nest's own means for that is a global interceptor, but even an empty one takes two thirds of an empty
 * route's rate on Fastify. A hook at the reply's end comes too late: it would record again a user whom the
 * handler has just erased. Right after the guards, Nest gives the route's status to the HTTP adapter, so
 * this listens to that call and passes it on unchanged.
 */
export function afterGuards(
  consumer: MiddlewareConsumer,
  listener: (request: unknown, response: HostResponse) => void,
): void {
  // Not through `HttpAdapterHost`: a host on another version of Nest provides another class of that name.
  const adapter = (consumer as unknown as { getHttpAdapter(): HttpServer }).getHttpAdapter();
  const setStatus = adapter.status.bind(adapter);
  adapter.status = (response: HostResponse, status: number): unknown => {
    // An exception filter may set a refusal's status in the same way.
    if (status < 400) listener(response.request ?? response.req, response);
    return setStatus(response, status);
  };
}
