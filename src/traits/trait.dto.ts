import { NameInput } from '../analytics/names.dto';
import { Warned } from '../analytics/warnings/warnings.dto';
import { EVENT_NAME_RULE } from '../config/event-name';
import { LIMITS } from '../config/limits';
import { Input, UserIdsInput } from '../operations/input.decorators';
import { CountOutput, ListOutput, TextOutput } from '../operations/output.decorators';

const VALUE = { nullable: true, oneOf: [{ type: 'string' }, { type: 'number' }, { type: 'boolean' }] };

export class TraitPath {
  @NameInput({ description: "The trait's name.", required: true, example: 'plan' })
  name!: string;
}

export class TraitUpdate {
  @UserIdsInput(LIMITS.batchIds)
  userIds!: unknown[];

  @Input(
    {
      rule: 'an object of names and values, such as {"plan": "pro"}',
      isValid: (value) => typeof value === 'object' && value !== null && !Array.isArray(value),
      schema: { type: 'object', additionalProperties: VALUE, maxProperties: LIMITS.traits },
    },
    {
      description:
        `The values to give all these users; null clears one. A name or a value is ${EVENT_NAME_RULE}. ` +
        'A number or a boolean is stored as its JSON text.',
      required: true,
    },
  )
  traits!: Record<string, unknown>;
}

export class TraitReceipt {
  @CountOutput('How many ids the request held, repeats included.')
  received!: number;
}

class TraitName {
  @TextOutput("The trait's name.")
  name!: string;
}

export class TraitList {
  @ListOutput(TraitName, 'Sorted by name.')
  traits!: TraitName[];
}

class TraitValue {
  @TextOutput('The value.')
  value!: string;

  @CountOutput('How many users have it.')
  count!: number;
}

export class TraitValues extends Warned {
  @TextOutput("The trait's name.")
  name!: string;

  @ListOutput(TraitValue, 'The values that somebody has, largest first. Ties go by value.')
  values!: TraitValue[];
}
