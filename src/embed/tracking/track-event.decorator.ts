import { applyDecorators, type NestInterceptor, UseInterceptors } from '@nestjs/common';
import type { ServerResponse } from 'node:http';
import { finished } from 'node:stream';
import { tap } from 'rxjs';
import { parseEventName } from '../../config/names';
import { RequestTracker } from '../tracking';
import type { HostResponse } from './after-guards';

const TRACKED_EVENTS = 'rollcall:tracked-events';

const eventsOf = (target: object): string[] | undefined =>
  Reflect.getMetadata(TRACKED_EVENTS, target) as string[] | undefined;

/** Nest's `SetMetadata` would keep only the last of several. */
const addEvent =
  (event: string) =>
  (target: object, _method?: unknown, descriptor?: PropertyDescriptor): void => {
    const owner = (descriptor?.value ?? target) as object;
    const others = (Reflect.getOwnMetadata(TRACKED_EVENTS, owner) ?? []) as string[];
    Reflect.defineMetadata(TRACKED_EVENTS, [...others, event], owner);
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

/**
 * Records this event for the request's user when the handler succeeds. On a controller, it applies to
 * each handler that has none of its own. It can be repeated, and needs the module's `track` option.
 */
export function TrackEvent(name: string): ClassDecorator & MethodDecorator {
  const event = parseEventName(name, "@TrackEvent's name");
  return applyDecorators(addEvent(event), UseInterceptors(recordOnSuccess));
}
