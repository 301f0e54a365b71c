import { EVENT_NAME, EVENT_NAME_RULE, ZONE_NAME_RULE } from '../config/names';
import { grouped } from '../errors';
import { ApiProperty } from './api-property';
import { readFlag } from './flag';
import { USER_ID } from './output.decorators';

export interface InputOptions {
  description: string;
  required?: boolean;
  example?: unknown;
  default?: unknown;
}

/** One kind of input: how it is checked, read from a URL and documented. */
export interface InputKind {
  /** Completes "limit must be …". */
  rule: string;
  isValid: (value: unknown) => boolean;
  /** Converts a value of the query string, where everything is text. What it cannot read stays text. */
  fromText?: (text: string) => unknown;
  /** Whether a URL gives it as a repeated parameter. */
  isList?: boolean;
  schema: object;
}

interface InputField extends InputKind {
  required: boolean;
}

const INPUTS = 'rollcall:inputs';

/** The fields of an input class, those it inherits included. */
export function inputsOf(type: object): ReadonlyMap<string, InputField> {
  return (Reflect.getMetadata(INPUTS, type) as Map<string, InputField> | undefined) ?? new Map();
}

export function Input(kind: InputKind, { required = false, ...docs }: InputOptions): PropertyDecorator {
  return (target, property) => {
    const kinds = new Map(inputsOf(target.constructor)).set(String(property), { ...kind, required });
    Reflect.defineMetadata(INPUTS, kinds, target.constructor);
    ApiProperty({ ...kind.schema, ...docs, required })(target, property);
  };
}

/** For a schema: gives the field a type of src/client/vocabulary.ts, which an application can narrow to its own names. */
export const clientType = (
  name:
    'EventName' | 'AskedEvent' | 'TraitName' | 'TraitChanges' | 'PropertyName' | 'PropertyValues' | 'Where',
): object => ({ 'x-client-type': name });

const isText = (value: unknown): value is string => typeof value === 'string';

export const DAY_SPELLINGS = 'Written as `2020-05-17`, `2020-5-17`, `today`, `yesterday` or `-7d`.';

export const TextInput = (options: InputOptions): PropertyDecorator =>
  Input({ rule: 'text', isValid: isText, schema: { type: 'string' } }, options);

/** What the day means depends on the clock, so the service reads it. */
export const DayInput = (options: InputOptions): PropertyDecorator =>
  Input(
    { rule: 'one day, such as 2020-05-17', isValid: isText, schema: { type: 'string' } },
    { ...options, description: `${options.description} ${DAY_SPELLINGS}` },
  );

/** The `from` or the `to` of a range. */
export const RangeEndInput = (end: 'first' | 'last', options: InputOptions): PropertyDecorator =>
  Input(
    { rule: 'one day or month, such as 2020-05-17 or 2020-05', isValid: isText, schema: { type: 'string' } },
    {
      ...options,
      description: `${options.description} ${DAY_SPELLINGS} A month, such as \`2020-05\`, means its ${end} day.`,
    },
  );

/** The calendar checks the name, since it remembers the good ones. */
export const TimeZoneInput = (meaning: string): PropertyDecorator =>
  Input(
    { rule: ZONE_NAME_RULE, isValid: isText, schema: { type: 'string' } },
    { description: `The user's time zone, as ${ZONE_NAME_RULE}. ${meaning} Default: \`TIME_ZONE\`.` },
  );

export const EventInput = (options: Partial<InputOptions> = {}): PropertyDecorator =>
  Input(
    {
      rule: EVENT_NAME_RULE,
      isValid: (value) => isText(value) && EVENT_NAME.test(value),
      schema: { type: 'string', ...clientType('EventName') },
    },
    { description: `What the user did: ${EVENT_NAME_RULE}. Default: \`DEFAULT_EVENT\`.`, ...options },
  );

export const ChoiceInput = (choices: readonly string[], options: InputOptions): PropertyDecorator =>
  Input(
    {
      rule: `one of ${choices.join(', ')}`,
      isValid: (value) => choices.includes(value as string),
      schema: { type: 'string', enum: choices },
    },
    options,
  );

export const wholeNumber = (minimum: number, maximum: number): InputKind => ({
  rule: `a whole number from ${minimum} to the limit of ${grouped(maximum)}`,
  isValid: (value) => Number.isInteger(value) && (value as number) >= minimum && (value as number) <= maximum,
  fromText: (text) => (/^\d+$/.test(text) ? Number(text) : text),
  schema: { type: 'integer', minimum, maximum },
});

export const CountInput = (maximum: number, options: InputOptions): PropertyDecorator =>
  Input(wholeNumber(1, maximum), options);

/** So many days or periods after another, which may be none. */
export const DistanceInput = (maximum: number, options: InputOptions): PropertyDecorator =>
  Input(wholeNumber(0, maximum), options);

export const FlagInput = (options: InputOptions): PropertyDecorator =>
  Input(
    {
      rule: 'true or false',
      isValid: (value) => typeof value === 'boolean',
      fromText: readFlag,
      schema: { type: 'boolean' },
    },
    options,
  );

/** What makes an id valid depends on the settings, so the service reads it. */
export const UserIdInput = (options: Partial<InputOptions> = {}): PropertyDecorator =>
  Input(
    {
      rule: "a user's id",
      isValid: (value) => value !== undefined,
      schema: { type: String, allOf: [USER_ID] },
    },
    { description: "The user's id.", required: true, ...options },
  );

export const UserIdsInput = (maxItems: number): PropertyDecorator =>
  Input(
    { rule: 'a list of ids', isValid: Array.isArray, schema: { type: 'array', items: USER_ID, maxItems } },
    { description: `Up to ${grouped(maxItems)} ids.`, required: true },
  );
