import { LIMITS } from '../config/limits';
import { DayInput, EventInput, UserIdsInput } from '../operations/input.decorators';

export class Erasure {
  @UserIdsInput(LIMITS.eraseIds)
  userIds!: unknown[];
}

export class EventPath {
  @EventInput({ description: 'The event.', required: true, example: 'test-import' })
  event!: string;
}

export class DroppedRange {
  @DayInput({ description: 'The first day to drop.', required: true, example: '2020-05-01' })
  from!: string;

  @DayInput({ description: 'The last day to drop.', required: true, example: '2020-05-31' })
  to!: string;
}
