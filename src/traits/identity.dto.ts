import { LIMITS } from '../config/limits';
import { grouped } from '../errors';
import { ApiProperty } from '../operations/api-property';
import { Input, UserIdInput } from '../operations/input.decorators';
import { CountOutput, ListOutput, TextOutput } from '../operations/output.decorators';
import { TraitChangesInput } from './trait.dto';

export class Identity {
  @UserIdInput()
  userId!: unknown;

  @TraitChangesInput('this user')
  traits!: Record<string, unknown>;
}

export class IdentityBatch {
  @Input(
    {
      rule: 'a list such as [{"userId": 7, "traits": {"plan": "pro"}}]',
      isValid: Array.isArray,
      schema: { type: [Identity], maxItems: LIMITS.identifiedUsers },
    },
    {
      description:
        `Up to ${grouped(LIMITS.identifiedUsers)} users, with ${grouped(LIMITS.identifiedValues)} values in all. ` +
        "A user's last value of a trait wins.",
      required: true,
    },
  )
  users!: unknown[];
}

export class TraitRefusal {
  @CountOutput("The user's place in `users`, from 0.")
  index!: number;

  @TextOutput("The trait that was refused. Absent if all of the user's were, as for a bad id.", {
    required: false,
  })
  trait?: string;

  @ApiProperty({
    type: 'integer',
    description:
      'What a request for this alone would get: 400, or 409 if what Redis holds stands in the way.',
  })
  status!: number;

  @TextOutput('What is wrong, and the fix.')
  message!: string;
}

export class IdentityReceipt {
  @CountOutput('How many users the request held, repeats included.')
  received!: number;

  @ListOutput(TraitRefusal, 'Every refusal, in the order of `users`. All else is stored.')
  errors!: TraitRefusal[];
}
