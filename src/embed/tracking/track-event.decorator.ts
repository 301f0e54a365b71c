import type { ServerResponse } from 'node:http';
import { finished } from 'node:stream';
import { applyDecorators, type NestInterceptor, SetMetadata, UseInterceptors } from '@nestjs/common';
import { tap } from 'rxjs';
import { parseEventName } from '../../config/event-name';
import type { HostResponse } from './after-guards';
import { RequestTracker } from './request.tracker';

const TRACKED_EVENT = 'rollcall:tracked-event';

const eventOf = (target: object): string | undefined =>
  Reflect.getMetadata(TRACKED_EVENT, target) as string | undefined;

const recordOnSuccess: NestInterceptor = {
  intercept(context, next) {
    if (context.getType() !== 'http') return next.handle();
    const event = eventOf(context.getHandler()) ?? eventOf(context.getClass())!;
    const response = context.switchToHttp().getResponse<HostResponse & ServerResponse>();
    let hasReturned = false;
    const onValue = (): void => {
      if (hasReturned) return;
      hasReturned = true;
      // The status is final only when the reply ends: an outer interceptor's commit may yet fail.
      finished(response.raw ?? response, () => {
        if (response.statusCode < 400) RequestTracker.recordEvent(response, event);
      });
    };
    return next.handle().pipe(tap(onValue));
  },
};

/**
 * Records this event for the request's user when the handler succeeds. On a controller, it applies to
 * each handler that has none of its own. It needs the module's `track` option.
 */
export function TrackEvent(name: string): ClassDecorator & MethodDecorator {
  const event = parseEventName(name, "@TrackEvent's name");
  return applyDecorators(SetMetadata(TRACKED_EVENT, event), UseInterceptors(recordOnSuccess));
}
