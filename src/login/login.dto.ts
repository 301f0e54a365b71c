import { LIMITS } from '../config/limits';
import { EventQuery } from '../operations/common.dto';
import {
  DAY_SPELLINGS,
  Input,
  TimeZoneInput,
  UserIdInput,
  UserIdsInput,
} from '../operations/input.decorators';
import { CountOutput, DayOutput, FlagOutput } from '../operations/output.decorators';

class Occasion extends EventQuery {
  @Input(
    {
      rule: 'a day or an ISO 8601 time',
      isValid: (value) => typeof value === 'string',
      schema: { type: 'string' },
    },
    {
      description:
        `A day, or an ISO 8601 time. Default: now. ${DAY_SPELLINGS} ` +
        'A time with an offset is converted to `timeZone`; one without is already local.',
      example: 'today',
    },
  )
  at?: string;

  @TimeZoneInput('The visit counts on the day that `at` has there.')
  timeZone?: string;
}

export class Login extends Occasion {
  @UserIdInput()
  userId!: unknown;
}

export class LoginBatch extends Occasion {
  @UserIdsInput(LIMITS.batchIds)
  userIds!: unknown[];
}

class Receipt {
  @DayOutput('The day on which it was recorded.')
  day!: string;
}

export class LoginReceipt extends Receipt {
  @FlagOutput("True for exactly one of a user's visits of that event and day, on however many replicas.")
  added!: boolean;
}

export class BatchReceipt extends Receipt {
  @CountOutput('How many ids the batch held, repeats included.')
  received!: number;

  @CountOutput(
    'Present if the store also notes the minute and hour of a visit: for how many hours it keeps them.',
    { required: false },
  )
  recentHours?: number;
}
