import { InputError, quoted } from '../errors';

const MAX_NAME_CHARACTERS = 128;

/** The rule for the names of events, and for traits, their values and saved segments. */
export const EVENT_NAME_RULE = `1 to ${MAX_NAME_CHARACTERS} characters of text, with no control character and no space at either end (but not ., .. or * alone)`;

// A URL cannot carry `.` or `..` as a path segment, and in a question `*` means any event.
export const EVENT_NAME = new RegExp(
  String.raw`^(?!(\.\.?|\*)$)(?!\s)[^\p{Cc}\p{Cs}]{1,${MAX_NAME_CHARACTERS}}(?<!\s)$`,
  'u',
);

export function parseEventName(value: unknown, field: string): string {
  if (typeof value === 'string' && EVENT_NAME.test(value)) return value;
  throw new InputError(`${field} must be ${EVENT_NAME_RULE}, not ${quoted(value)}`);
}
