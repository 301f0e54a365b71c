import { LIMITS } from '../../config/limits';
import { EVENT_NAME, EVENT_NAME_RULE } from '../../config/names';
import { grouped, InputError, quoted, roundingOf } from '../../errors';

/** A trait's value as it is stored: a number or a boolean is its JSON text. Null clears the trait. */
export function parseTraitValue(value: unknown, field: string): string | null {
  if (value === null) return null;
  const rounding = roundingOf(value);
  if (rounding) throw new InputError(`${field} ${rounding}`);
  if (typeof value === 'boolean' || Number.isFinite(value)) return JSON.stringify(value);
  if (typeof value === 'string' && EVENT_NAME.test(value)) return value;
  throw new InputError(
    `${field} must be null, a number, a boolean or ${EVENT_NAME_RULE}; not ${quoted(value)}`,
  );
}

export function tooManyTraits(name: string): InputError {
  return new InputError(
    `trait ${quoted(name)} is new, and the limit is ${LIMITS.traits} traits; GET /v1/traits lists them, and DELETE /v1/traits/{name} deletes one`,
  );
}

export function tooManyValues(name: string): InputError {
  return new InputError(
    `trait ${quoted(name)} would pass the limit of ${grouped(LIMITS.traitValues)} values, counting those that ` +
      'nobody has any more; group the values, or delete the trait and set it again',
  );
}
