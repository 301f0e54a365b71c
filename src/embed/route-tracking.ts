import type { HttpServer, MiddlewareConsumer, NestInterceptor } from '@nestjs/common';
import type { ServerResponse } from 'node:http';
import { finished } from 'node:stream';
import { tap } from 'rxjs';
import { eventsOf } from './handlers';
import type { RecordEvents, Tracker } from './tracker';

const TRACKED = Symbol('rollcall:tracked');

/** Express's response has `req`; Fastify's reply has `request`, and Node's response as `raw`. */
interface HostResponse {
  statusCode: number;
  request?: unknown;
  req?: unknown;
  raw?: ServerResponse;
  /** One for each module that tracks the request. */
  [TRACKED]?: RecordEvents[];
}

/**
 * Records each HTTP request that the host's guards let in, before its pipes and handler.
 *
 * Nest's own means for that is a global interceptor, but even an empty one takes two thirds of an empty
 * route's rate on Fastify. A hook at the reply's end comes too late: it would record again a user whom the
 * handler has just erased. Right after the guards, Nest gives the route's status to the HTTP adapter, so
 * this listens to that call and passes it on unchanged.
 */
export function trackRoutes(consumer: MiddlewareConsumer, tracker: Tracker): void {
  // Not through `HttpAdapterHost`: a host on another version of Nest provides another class of that name.
  const adapter = (consumer as unknown as { getHttpAdapter(): HttpServer }).getHttpAdapter();
  const setStatus = adapter.status.bind(adapter);
  adapter.status = (response: HostResponse, status: number): unknown => {
    // An exception filter may set a refusal's status in the same way.
    if (status < 400) {
      (response[TRACKED] ??= []).push(tracker.begin({ requests: () => [response.request ?? response.req] }));
    }
    return setStatus(response, status);
  };
}

/** Records the events of a route's `@TrackEvent`. */
export const routeEventRecorder: NestInterceptor = {
  intercept(context, next) {
    if (context.getType() !== 'http') return next.handle();
    const events = eventsOf(context.getHandler()) ?? eventsOf(context.getClass())!;
    const response = context.switchToHttp().getResponse<HostResponse & ServerResponse>();
    let hasReturned = false;
    const onValue = (): void => {
      if (hasReturned) return;
      hasReturned = true;
      // The status is not final yet: an outer interceptor's commit may fail, or a `@Res()` handler refuse.
      whenAnswered(response.raw ?? response, () => {
        if (response.statusCode < 400) for (const record of response[TRACKED] ?? []) record(events);
      });
    };
    return next.handle().pipe(tap(onValue));
  },
};

/** Calls back once the application has given its reply, even if the client is no longer there to get it. */
function whenAnswered(response: ServerResponse, then: () => void): void {
  finished(response, () => {
    if (response.headersSent || response.writableEnded) return then();
    // The client left first. A closed response emits no more events, so only this call tells of the reply.
    const end = response.end.bind(response);
    response.end = (...args: unknown[]): ServerResponse => {
      response.end = end;
      then();
      return end(...(args as Parameters<typeof end>));
    };
  });
}
