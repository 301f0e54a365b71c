import { ConflictError, quoted } from '../../errors';
import type { ShardKeys } from '../base/keys';
import { widthOf } from '../../sets/trait';
import type { Trait } from '../../sets/user-set';

/** What one shard holds of a trait. Its values are the first of the catalog's: those it has been told of. */
export interface ShardTrait extends Trait {
  /** The length of each digit. Nobody beyond it has a value. */
  bytes: number;
}

export const digitKeys = (shard: ShardKeys, { id, values }: Trait): string[] =>
  shard.digits(id, widthOf(values.length));

export const wasRenamed = (before: ShardTrait, now: ShardTrait): boolean =>
  widthOf(before.values.length) !== widthOf(now.values.length);

/** Refuses a shard in which a number means another value than it does to the caller. */
export function checkNumbering(own: ShardTrait, trait: Trait): void {
  if (own.values.some((value, index) => value !== (trait.values[index] ?? value))) throw damaged(trait);
}

/** Scripts compare records as text, so the fields have one order. */
export function recordOf({ id, name, values, bytes }: ShardTrait): string {
  return JSON.stringify({ id, name, values, bytes });
}

export function damaged({ name }: Trait): ConflictError {
  return new ConflictError(
    `Redis has lost a part of trait ${quoted(name)}; delete it with DELETE /v1/traits/${encodeURIComponent(name)} and set it again`,
  );
}
