import { LIMITS } from '../../config/limits';
import { grouped } from '../../errors';
import { Input } from '../../operations/input.decorators';
import { CountOutput, ListOutput, TextOutput, USER_ID } from '../../operations/output.decorators';
import { MAX_LISTED_ERRORS } from '../table.dto';

const MESSAGE = {
  type: 'object',
  additionalProperties: true,
  required: ['type'],
  properties: {
    type: { type: 'string', description: '`track`, `page`, `screen` or `identify`. Others are skipped.' },
    userId: USER_ID,
    event: { type: 'string', description: 'The event of a `track`.' },
    timestamp: { type: 'string', description: 'When it happened. Default: `originalTimestamp`, or now.' },
    traits: { type: 'object', additionalProperties: true, description: 'The traits of an `identify`.' },
  },
};

export class TrackerBatch {
  @Input(
    {
      rule: 'a list of messages',
      isValid: Array.isArray,
      schema: { type: 'array', items: MESSAGE, maxItems: LIMITS.trackerMessages },
    },
    { description: `Up to ${grouped(LIMITS.trackerMessages)} messages.`, required: true },
  )
  batch!: unknown[];
}

export class MessageError {
  @CountOutput("The message's place in the batch, from 0.")
  index!: number;

  @TextOutput('What is wrong, and the fix.')
  message!: string;
}

export class TrackerReceipt {
  @CountOutput('The messages that recorded an event or set traits.')
  recorded!: number;

  @CountOutput('The messages of other types, without a `userId`, or with no trait of `IDENTIFY_TRAITS`.')
  skipped!: number;

  @CountOutput('The bad messages. An `identify` with a bad trait is one, although its good traits are set.')
  rejected!: number;

  @ListOutput(MessageError, `The first ${MAX_LISTED_ERRORS} bad messages.`)
  errors!: MessageError[];
}
