import { TraitValue, ValueLimitInput, ValuePage } from '../analytics/accounts/account.dto';
import { CursorInput } from '../analytics/paging';
import { NAME, NameInput, TRAIT, TraitInput } from '../analytics/question.dto';
import { LIMITS } from '../config/limits';
import { EVENT_NAME_RULE } from '../config/names';
import { InputError } from '../errors';
import { ImportWarnings, MAX_LISTED_ERRORS, RowError, TableQuery } from '../import/table.dto';
import { ApiProperty, IntersectionType } from '../operations/api-property';
import { clientType, Input, TextInput, UserIdsInput } from '../operations/input.decorators';
import { CountOutput, ErrorReply, ListOutput, TextOutput } from '../operations/output.decorators';

const VALUE = { nullable: true, oneOf: [{ type: 'string' }, { type: 'number' }, { type: 'boolean' }] };

export class TraitPath {
  @TraitInput({ description: "The trait's name.", required: true, example: 'plan' })
  name!: string;
}

export const TraitChangesInput = (whom: string): PropertyDecorator =>
  Input(
    {
      rule: 'an object of names and values, such as {"plan": "pro"}',
      isValid: (value) => typeof value === 'object' && value !== null && !Array.isArray(value),
      schema: {
        type: 'object',
        additionalProperties: VALUE,
        maxProperties: LIMITS.traits,
        ...clientType('TraitChanges'),
      },
    },
    {
      description:
        `The values to give ${whom}; null clears one. A name or a value is ${EVENT_NAME_RULE}. ` +
        'A number or a boolean is stored as its JSON text.',
      required: true,
    },
  );

/** The names and values of such an input. */
export function entriesOfTraits(traits: Record<string, unknown>): [string, unknown][] {
  const given = Object.entries(traits).filter(([, value]) => value !== undefined);
  if (given.length > LIMITS.traits)
    throw new InputError(`traits is past the limit of ${LIMITS.traits} traits`);
  return given;
}

export class TraitUpdate {
  @UserIdsInput(LIMITS.batchIds)
  userIds!: unknown[];

  @TraitChangesInput('all these users')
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

export const DEFAULT_TRAIT_VALUES = 1_000;

export class TraitValuesQuery {
  @TextInput({ description: 'Lists only the values that hold this text, in any letter case.' })
  search?: string;

  @ValueLimitInput(DEFAULT_TRAIT_VALUES)
  limit?: number;

  @CursorInput()
  cursor?: string;
}

export class TraitValues extends ValuePage {
  @TextOutput("The trait's name.")
  name!: string;

  @ListOutput(TraitValue, 'The values that somebody has, largest first. Ties go by value.')
  values!: TraitValue[];
}

export class TraitImportQuery extends TableQuery {
  @Input(
    {
      rule: `a list of 1 to ${LIMITS.traits} names, each of ${NAME.rule}`,
      isValid: (value) =>
        Array.isArray(value) &&
        value.length > 0 &&
        value.length <= LIMITS.traits &&
        value.every(NAME.isValid),
      isList: true,
      schema: { type: 'array', items: TRAIT.schema, minItems: 1, maxItems: LIMITS.traits },
    },
    {
      description: 'The columns to store, each as the trait of that name. No other column is stored.',
      example: ['plan'],
    },
  )
  columns?: string[];

  @TraitInput({ description: 'In place of `columns`, for a list of ids: the trait that all of them get.' })
  trait?: string;

  @NameInput({ description: 'The value that they get for `trait`.' })
  value?: string;
}

class TraitColumns {
  @TextOutput('The column of the ids.')
  user!: string;

  @ApiProperty({ type: [String], description: 'The columns of the values; none for a list of ids.' })
  values!: string[];
}

export class Shortfall {
  @TextOutput("The trait's name.")
  trait!: string;

  @CountOutput('The rows whose value found no room. Their users lose the trait, and get their other values.')
  rows!: number;

  @TextOutput('The limit, and the fix.')
  message!: string;
}

export class TraitImportReceipt {
  @CountOutput('The rows of data: neither titles, the header nor empty rows.')
  rows!: number;

  @CountOutput('The rows that were recorded, repeats included.')
  recorded!: number;

  @CountOutput('The bad rows. None of their values is stored.')
  rejected!: number;

  @CountOutput('The cells of the recorded rows that set a value, whether or not the user had it already.')
  set!: number;

  @CountOutput('Their empty cells, which clear a trait, whether or not the user had it.')
  cleared!: number;

  @ApiProperty({ description: 'The columns that were read, as the file names them.' })
  columns!: TraitColumns;

  @ApiProperty({ type: [String], description: 'The traits under which the values are stored.' })
  traits!: string[];

  @ListOutput(RowError, `The first ${MAX_LISTED_ERRORS} bad rows.`)
  errors!: RowError[];

  @ListOutput(Shortfall, 'The traits that have more new values than a limit leaves room for.')
  shortfalls!: Shortfall[];

  @ImportWarnings()
  warnings?: string[];
}

export class TraitImportRejections extends IntersectionType(ErrorReply, TraitImportReceipt) {}
