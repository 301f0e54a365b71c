/** A failure whose message is written for the person who has to act on it. */
export class RollcallError extends Error {}

/** The request is wrong; sending it again will not help. */
export class InputError extends RollcallError {}

/** The request is past a size limit. */
export class TooLargeError extends InputError {}

/** A file has a format that its operation does not read. */
export class MediaTypeError extends InputError {}

/** An import recorded its good rows, and its report lists the others. */
export class RejectedRowsError extends RollcallError {
  constructor(
    message: string,
    readonly report: object,
  ) {
    super(message);
  }
}

/** The thing that a route's path names does not exist. */
export class NotFoundError extends RollcallError {}

/** What Redis holds stands in the way. */
export class ConflictError extends RollcallError {}

/** What the caller read has changed since, so their change was not made. */
export class OutdatedError extends RollcallError {}

/** Redis is away or full, or the service is overloaded; a retry may work. */
export class UnavailableError extends RollcallError {}

/** This process is stopping, so the work was not done. */
export class StoppingError extends UnavailableError {}

/** A setting, or the machine, keeps Rollcall from starting. */
export class SetupError extends RollcallError {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Shows a caller's value in a message: on one line, and short. */
export function quoted(value: unknown): string {
  if (typeof value === 'object' && value !== null) return Array.isArray(value) ? 'a list' : 'an object';
  if (typeof value !== 'string') return String(value);
  return JSON.stringify(value.length > 60 ? `${value.slice(0, 60)}…` : value);
}

/** Shows a value as one word of a command. */
export function shellWord(text: string): string {
  return /^[\w./:@,-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** Shows a number in a message: 100,000. */
export function grouped(value: number): string {
  return value.toLocaleString('en-US');
}

/** Shows a number of things in a message: 1 day, 2 days. */
export function counted(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** Why a whole number cannot be trusted, if JSON may have rounded it. */
export function roundingOf(value: unknown): string | undefined {
  if (!Number.isInteger(value) || Number.isSafeInteger(value)) return undefined;
  return 'is too large for a JSON number, which rounds past 2^53; send it as a string';
}
