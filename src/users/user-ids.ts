import { InputError, roundingOf } from '../errors';

/** A checked id: a number with `USER_IDS=integer`, a string with `USER_IDS=string`. */
export type UserId = number | string;

/** Translates between users' ids and the offsets of their bits. */
export abstract class UserIds {
  /** The id that a caller's value means, or undefined if it is not one. */
  abstract read(value: unknown): UserId | undefined;

  /** Why `read` refused a value, as the rest of a sentence that begins with the field's name. */
  protected abstract objectionTo(value: unknown): string;

  /** The offset of each user; undefined for one who has none. Stores nothing. */
  abstract find(ids: readonly UserId[]): Promise<readonly (number | undefined)[]>;

  /** The users at these offsets, less any who were erased a moment ago. */
  abstract idsAt(offsets: readonly number[]): Promise<UserId[]>;

  parse(value: unknown, field: string): UserId {
    return this.read(value) ?? this.refuse(value, field);
  }

  parseAll(values: readonly unknown[], field: string): UserId[] {
    return values.map((value, index) => this.read(value) ?? this.refuse(value, `${field}[${index}]`));
  }

  private refuse(value: unknown, field: string): never {
    const rounding = roundingOf(value);
    const objection = rounding ? `${rounding}, with USER_IDS=string` : this.objectionTo(value);
    throw new InputError(`${field} ${objection}`);
  }
}
