import {
  applyDecorators,
  type HttpServer,
  type MiddlewareConsumer,
  type NestInterceptor,
  UseInterceptors,
} from '@nestjs/common';
import type { ServerResponse } from 'node:http';
import { finished } from 'node:stream';
import { tap } from 'rxjs';
import { type Recorder, RecordError, type UserId } from '../client';
import { parseEventName } from '../config/names';
import { messageOf } from '../errors';
import type { TrackOptions } from './options';

const TRACKED = Symbol('rollcall:tracked');
const TRACKED_EVENTS = 'rollcall:tracked-events';

/** Express's response has `req`; Fastify's reply has `request`, and Node's response as `raw`. */
interface HostResponse {
  statusCode: number;
  request?: unknown;
  req?: unknown;
  raw?: ServerResponse;
  [TRACKED]?: TrackedRequest[];
}

/** A link in the chain of erasures. A request holds the open end that it found, so finished ones leave nothing behind. */
interface Erasures {
  isErased?: (userId: UserId | bigint) => boolean;
  next?: Erasures;
}

/** What one module's tracker knew of a request once the guards had let it in. */
interface TrackedRequest {
  tracker: RequestTracker;
  request: unknown;
  userId: UserId | bigint | undefined;
  erasuresSince: Erasures;
}

/**
 * Records the host's HTTP requests for one `RollcallModule`.
 * @internal
 */
export class RequestTracker {
  private nextErasure: Erasures = {};

  constructor(
    private readonly options: TrackOptions,
    private readonly track: Recorder['track'],
    private readonly report: (error: RecordError) => void,
  ) {}

  /** Records the events of a request in each module that tracks it. */
  static recordEvents(response: HostResponse, events: readonly string[]): void {
    for (const { tracker, request, userId: earlyId, erasuresSince } of response[TRACKED] ?? []) {
      // A handler that signs up or signs in has a user only by now.
      const userId = earlyId ?? tracker.userOf(request);
      if (userId === undefined || wasErased(erasuresSince, userId)) continue;
      tracker.track(userId);
      for (const event of events) tracker.track(userId, event);
    }
  }

  /**
   * Records each request that the host's guards let in, before its pipes and handler.
   *
   * Nest's own means for that is a global interceptor, but even an empty one takes two thirds of an empty
   * route's rate on Fastify. A hook at the reply's end comes too late: it would record again a user whom the
   * handler has just erased. Right after the guards, Nest gives the route's status to the HTTP adapter, so
   * this listens to that call and passes it on unchanged.
   */
  listen(consumer: MiddlewareConsumer): void {
    // Not through `HttpAdapterHost`: a host on another version of Nest provides another class of that name.
    const adapter = (consumer as unknown as { getHttpAdapter(): HttpServer }).getHttpAdapter();
    const setStatus = adapter.status.bind(adapter);
    adapter.status = (response: HostResponse, status: number): unknown => {
      // An exception filter may set a refusal's status in the same way.
      if (status < 400) this.recordRequest(response.request ?? response.req, response);
      return setStatus(response, status);
    };
  }

  /** Keeps the requests that are under way, such as the one that erases them, from recording these users again. */
  noteErasure(isErased: Erasures['isErased']): void {
    const next = {};
    Object.assign(this.nextErasure, { isErased, next });
    this.nextErasure = next;
  }

  private recordRequest(request: unknown, response: HostResponse): void {
    const userId = this.userOf(request);
    if (userId !== undefined) this.track(userId);
    (response[TRACKED] ??= []).push({ tracker: this, request, userId, erasuresSince: this.nextErasure });
  }

  private userOf(request: unknown): UserId | bigint | undefined {
    try {
      return this.options.userId(request) ?? undefined;
    } catch (cause) {
      this.report(new RecordError(`track.userId failed: ${messageOf(cause)}`, [], undefined, { cause }));
      return undefined;
    }
  }
}

function wasErased(erasures: Erasures, userId: UserId | bigint): boolean {
  for (let link: Erasures | undefined = erasures; link; link = link.next) {
    if (link.isErased?.(userId)) return true;
  }
  return false;
}

/**
 * Records this event for the request's user when the handler succeeds. On a controller, it applies to
 * each handler that has none of its own. It can be repeated, and needs the module's `track` option.
 */
export function TrackEvent(name: string): ClassDecorator & MethodDecorator {
  const event = parseEventName(name, "@TrackEvent's name");
  return applyDecorators(addEvent(event), UseInterceptors(recordOnSuccess));
}

/** Nest's `SetMetadata` would keep only the last of several. */
const addEvent =
  (event: string) =>
  (target: object, _method?: unknown, descriptor?: PropertyDescriptor): void => {
    const owner = (descriptor?.value ?? target) as object;
    const others = (Reflect.getOwnMetadata(TRACKED_EVENTS, owner) ?? []) as string[];
    Reflect.defineMetadata(TRACKED_EVENTS, [...others, event], owner);
  };

const eventsOf = (target: object): string[] | undefined =>
  Reflect.getMetadata(TRACKED_EVENTS, target) as string[] | undefined;

const recordOnSuccess: NestInterceptor = {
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
        if (response.statusCode < 400) RequestTracker.recordEvents(response, events);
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
