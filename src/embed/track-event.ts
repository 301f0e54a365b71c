import { applyDecorators, UseInterceptors } from '@nestjs/common';
import type { EventName } from '../client';
import { parseEventName } from '../config/names';
import { addEvent } from './handlers';
import { routeEventRecorder } from './route-tracking';

/**
 * Records this event for the caller when the handler succeeds: a route, a resolver or a message's handler. On a class,
 * it applies to each handler that has none of its own. It can be repeated, and needs the module's `track` option.
 */
export function TrackEvent(name: EventName): ClassDecorator & MethodDecorator {
  const event = parseEventName(name, "@TrackEvent's name");
  const mark = (target: object, _method?: unknown, descriptor?: PropertyDescriptor): void =>
    addEvent((descriptor?.value ?? target) as object, event);
  return applyDecorators(mark, UseInterceptors(routeEventRecorder));
}
