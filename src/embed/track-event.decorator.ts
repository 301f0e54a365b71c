import { type CustomDecorator, SetMetadata } from '@nestjs/common';
import { parseEventName } from '../config/event-name';

export const TRACKED_EVENT = 'rollcall:tracked-event';

/**
 * Records this event for the request's user when the handler succeeds. On a controller, it applies to
 * each handler that has none of its own. It needs the module's `track` option.
 */
export function TrackEvent(event: string): CustomDecorator {
  return SetMetadata(TRACKED_EVENT, parseEventName(event, "@TrackEvent's name"));
}
