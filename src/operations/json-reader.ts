import { InputError, messageOf } from '../errors';
import { structureFault } from './json-structure';

/** Reads JSON that a caller gave as text, in a parameter or a file, as strictly as a request's body. */
export function parseJson(text: string, field: string): unknown {
  const fault = structureFault(text);
  if (fault) throw new InputError(`${field}: ${fault}`);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new InputError(`${field} must be JSON: ${messageOf(error)}`);
  }
}
