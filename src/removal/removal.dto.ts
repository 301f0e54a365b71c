import { LIMITS } from '../config/limits';
import { ApiProperty } from '../operations/api-property';
import { EventInput, FlagInput, Input, RangeEndInput, UserIdsInput } from '../operations/input.decorators';

export class Erasure {
  @UserIdsInput(LIMITS.eraseIds)
  userIds!: unknown[];
}

export class EventPath {
  @EventInput({ description: 'The event.', required: true, example: 'test-import' })
  event!: string;
}

export class DroppedRange {
  @RangeEndInput('first', {
    description: 'The first day to drop. Without `from` and `to`, all days are dropped.',
    example: '2020-05-01',
  })
  from?: string;

  @RangeEndInput('last', { description: 'The last day to drop.', example: '2020-05-31' })
  to?: string;
}

export class EventPrefix {
  @Input(
    {
      rule: "the first one or more characters of events' names",
      isValid: (value) => typeof value === 'string' && value !== '' && value.isWellFormed(),
      schema: { type: 'string', minLength: 1 },
    },
    {
      description: "What the events' names begin with. It is plain text, in which letter case counts.",
      required: true,
      example: 'test-',
    },
  )
  prefix!: string;

  @FlagInput({ description: 'Gives the same reply, and deletes nothing.' })
  dryRun?: boolean;
}

export class DroppedEvents {
  @ApiProperty({ type: [String], description: 'The names of the deleted events, in order.' })
  events!: string[];
}
