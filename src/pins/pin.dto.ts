import { LIMITS } from '../config/limits';
import { grouped } from '../errors';
import { Input, type InputKind, TextInput } from '../operations/input.decorators';
import { ListOutput, TextOutput } from '../operations/output.decorators';

const isOneLine = (value: unknown): value is string =>
  typeof value === 'string' && !/[\p{Cc}\p{Cs}]/u.test(value);

const NAME: InputKind = {
  rule: `text from 1 to the limit of ${LIMITS.pinNameCharacters} characters, with no control character and no space at either end`,
  isValid: (value) =>
    isOneLine(value) && value !== '' && value === value.trim() && value.length <= LIMITS.pinNameCharacters,
  schema: { type: 'string', minLength: 1, maxLength: LIMITS.pinNameCharacters },
};

const QUERY: InputKind = {
  rule: `the query string of an address, within the limit of ${grouped(LIMITS.pinQueryBytes)} bytes and with no control character`,
  isValid: (value) => isOneLine(value) && Buffer.byteLength(value) <= LIMITS.pinQueryBytes,
  schema: { type: 'string', maxLength: LIMITS.pinQueryBytes },
};

const POSITION: InputKind = {
  rule: 'a whole number from 0',
  isValid: (value) => Number.isInteger(value) && (value as number) >= 0,
  schema: { type: 'integer', minimum: 0 },
};

const QUERY_MEANING = "The report, as what follows the `?` in the dashboard's address. It is kept as text.";

export class PinPath {
  @TextInput({ description: "The pin's id.", required: true, example: '1' })
  id!: string;
}

export class NewPin {
  @Input(NAME, { description: 'Its title on the board, which no other pin may have.', required: true })
  name!: string;

  @Input(QUERY, { description: QUERY_MEANING, required: true })
  query!: string;
}

export class PinChange {
  @Input(NAME, { description: 'Its new title, which no other pin may have.' })
  name?: string;

  @Input(QUERY, { description: QUERY_MEANING })
  query?: string;

  @Input(POSITION, { description: 'Its new place on the board, from 0. Past the end means last.' })
  position?: number;
}

export class Pin {
  @TextOutput('It never changes, and no other pin ever gets it.')
  id!: string;

  @TextOutput('Its title on the board.')
  name!: string;

  @TextOutput(QUERY_MEANING)
  query!: string;
}

export class PinList {
  @ListOutput(Pin, "In the board's order.")
  pins!: Pin[];
}
