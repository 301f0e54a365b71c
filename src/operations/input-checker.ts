import type { Type } from '@nestjs/common';
import { InputError, quoted } from '../errors';
import { inputsOf } from './input.decorators';

const MAX_SHOWN_ITEMS = 10;

export type Fields = Record<string, unknown>;

/** Checks a caller's input against the classes that declare its fields. */
export function checkInput(types: readonly Type[], given: unknown): Fields {
  const fields = knownFields(types, given, 'field');
  for (const type of types) {
    for (const [name, { rule, isValid, isList, required }] of inputsOf(type)) {
      const value = fields[name];
      if (value === undefined) {
        if (required) throw new InputError(`${name} is required: ${rule}`);
      } else if (!isValid(value)) {
        throw new InputError(`${name} must be ${rule}, not ${isList ? quotedItems(value) : quoted(value)}`);
      }
    }
  }
  return fields;
}

/** Converts the parameters of a URL, where every value is text, or a list of text if it is repeated. */
export function readParameters(types: readonly Type[], given: unknown): Fields {
  const kinds = new Map(types.flatMap((type) => [...inputsOf(type)]));
  const entries = Object.entries(knownFields(types, given, 'parameter')).map(([name, value]) => {
    const { isList, fromText = (text: string) => text } = kinds.get(name)!;
    const texts = [value as string | string[]].flat();
    if (!isList && texts.length > 1) throw new InputError(`${name} must be given only once`);
    return [name, isList ? texts.map(fromText) : fromText(texts[0]!)];
  });
  return Object.fromEntries(entries) as Fields;
}

/** Refuses a name that none of the classes declares, so that a misspelt one is never ignored. */
export function knownFields(types: readonly Type[], given: unknown, noun: 'field' | 'parameter'): Fields {
  if (typeof given !== 'object' || given === null || Array.isArray(given)) {
    throw new InputError('The body must be a JSON object');
  }
  const unknown = Object.keys(given).find((name) => !types.some((type) => inputsOf(type).has(name)));
  if (unknown === undefined) return given as Fields;
  const known = types.flatMap((type) => [...inputsOf(type).keys()]);
  const advice = known.length > 0 ? `the ${noun}s are ${known.join(', ')}` : 'this route has none';
  throw new InputError(`Unknown ${noun} ${quoted(unknown)}; ${advice}`);
}

/** What is wrong with a list is in its items, so those of a short one are shown. */
function quotedItems(value: unknown): string {
  if (!Array.isArray(value)) return quoted(value);
  return value.length > MAX_SHOWN_ITEMS ? `${value.length} items` : `[${value.map(quoted).join(', ')}]`;
}
