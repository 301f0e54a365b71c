import type { RedisConnection } from '../../redis/connection';
import { type Argument, loadScripts } from '../../redis/script';
import lua from './when-full.lua';

// A full Redis refuses plain writes, but runs these scripts. Repair and dropping need them to make room again.
const SCRIPTS = loadScripts<{ addMembers: null; raise: null; replace: 0 | 1; countAndSet: null }>(lua);

export async function addMembers(
  redis: RedisConnection,
  set: string,
  members: readonly Argument[],
): Promise<void> {
  if (members.length > 0) await redis.script(SCRIPTS.addMembers, { set }, { members });
}

/** Stores a number, unless the key holds a higher one. */
export async function raiseNumber(redis: RedisConnection, key: string, number: number): Promise<void> {
  await redis.script(SCRIPTS.raise, { key }, { number });
}

/** Stores a value, or with none deletes the key. Returns false, having done nothing, if the key is not as expected. */
export async function replaceValue(
  redis: RedisConnection,
  key: string,
  change: { expected: Argument; orAbsent?: boolean; value: Argument | undefined },
): Promise<boolean> {
  return (await redis.script(SCRIPTS.replace, { key }, change)) === 1;
}

/** Adds 1 to one field of a hash, and sets some others. */
export async function countAndSet(
  redis: RedisConnection,
  hash: string,
  counter: string,
  fields: Record<string, string>,
): Promise<void> {
  await redis.script(SCRIPTS.countAndSet, { hash }, { counter, fields: Object.entries(fields).flat() });
}
