import { EVENT_NAME, EVENT_NAME_RULE } from '../config/names';
import { ApiProperty } from '../operations/api-property';
import {
  clientType,
  Input,
  type InputKind,
  type InputOptions,
  RangeEndInput,
  TimeZoneInput,
} from '../operations/input.decorators';
import { ANY_EVENT } from '../sets/series';

/** The name of a trait, a value or a saved segment, all of which follow the rule for events. */
export const NAME = {
  rule: EVENT_NAME_RULE,
  isValid: (value: unknown): boolean => typeof value === 'string' && EVENT_NAME.test(value),
  schema: { type: 'string' },
} satisfies InputKind;

/** The event of a question. Unlike that of a write, it may be `*`. */
export const ASKED_EVENT = {
  ...NAME,
  rule: `${NAME.rule}, or ${ANY_EVENT} for any event`,
  isValid: (value: unknown): boolean => value === ANY_EVENT || NAME.isValid(value),
  schema: { ...NAME.schema, ...clientType('AskedEvent') },
} satisfies InputKind;

export const TRAIT = { ...NAME, schema: { ...NAME.schema, ...clientType('TraitName') } } satisfies InputKind;

/** So many events, each of one kind. */
export const eventList = (event: InputKind, least: number, most: number): InputKind => ({
  rule: `${least} to ${most} events (in a URL, repeat the parameter), each ${event.rule}`,
  isValid: (value) =>
    Array.isArray(value) && value.length >= least && value.length <= most && value.every(event.isValid),
  isList: true,
  schema: { type: 'array', items: event.schema, minItems: least, maxItems: most },
});

export const NameInput = (options: InputOptions): PropertyDecorator => Input(NAME, options);

export const PropertyInput = (options: InputOptions): PropertyDecorator =>
  Input({ ...NAME, schema: { ...NAME.schema, ...clientType('PropertyName') } }, options);

export const TraitInput = (options: InputOptions): PropertyDecorator => Input(TRAIT, options);

export const AskedEventInput = (options: Partial<InputOptions> = {}): PropertyDecorator =>
  Input(ASKED_EVENT, {
    description: 'What the user did; `*` means any event. Default: `DEFAULT_EVENT`.',
    ...options,
  });

export class AskedEventQuery {
  @AskedEventInput()
  event?: string;
}

export class ZonedEventQuery extends AskedEventQuery {
  @TimeZoneInput('It says which day `today` is.')
  timeZone?: string;
}

export const UnitInput = (options: Partial<InputOptions> = {}): PropertyDecorator =>
  TraitInput({
    description:
      'A trait, such as `workspace`, whose values are counted in place of users. ' +
      'Each did an event on a day if one of its present users did, and meets a trait condition if one of them does.',
    ...options,
  });

export const ToInput = (): PropertyDecorator =>
  RangeEndInput('last', { description: 'The last day, included. Default: today.' });

/** The base of every reply to a question. */
export class Warned {
  @ApiProperty({
    type: [String],
    required: false,
    description:
      'The events, properties, traits, values and times of the question that have no data, and what else may make the answer mislead. Absent if there are none.',
    example: ['The event "purchse" has no data; did you mean "purchase"?'],
  })
  warnings?: string[];
}
