import { createHash } from 'node:crypto';
import { SHARD_BITS } from '../layout/layout';
import type { EventDay } from '../store/days/day.keys';

export const SHARD_BYTES = SHARD_BITS / 8;
export const NOBODY = Buffer.alloc(SHARD_BYTES);

/** One shard's bits of a day, of which at least one is set. */
export interface Slice extends EventDay {
  shard: number;
  bytes: Buffer;
}

/** An offset and its string id, which is empty if the user was erased. */
export type Owner = [offset: number, id: string];

/** What is stored, in a form that is the same for both layouts. */
export type Part = Slice | Owner[];

/** Stands for all the parts, in whatever order they come. */
export async function digestOf(
  parts: AsyncIterable<Part>,
  stop: AbortSignal,
  visit?: (part: Part) => Promise<void>,
): Promise<bigint> {
  let sum = 0n;
  for await (const part of parts) {
    stop.throwIfAborted();
    const hash = createHash('sha256');
    if (Array.isArray(part)) hash.update(JSON.stringify(part));
    else hash.update(`${part.event} ${part.day} ${part.shard} `).update(part.bytes);
    sum += BigInt(`0x${hash.digest('hex')}`);
    await visit?.(part);
  }
  return sum;
}
