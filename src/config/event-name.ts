import { InputError, quoted } from '../errors';

// A URL cannot carry `.` or `..` as a path segment, so such an event could never be dropped.
export const EVENT_NAME = /^(?!\.\.?$)[A-Za-z0-9_.:-]{1,64}$/;
export const EVENT_NAME_RULE = '1 to 64 of A-Z a-z 0-9 _ . : - (but not . or .. alone)';

export function parseEventName(value: unknown, field: string): string {
  if (typeof value === 'string' && EVENT_NAME.test(value)) return value;
  throw new InputError(`${field} must be ${EVENT_NAME_RULE}, not ${quoted(value)}`);
}
