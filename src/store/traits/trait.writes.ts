import { bytesOfBits } from '../../evaluator/bits';
import { chunksOf, groupBy } from '../../lists';
import type { Entry } from '../../users/hash-entries';
import type { UserId } from '../../users/user-ids';

// Each of these keeps a script to a few milliseconds, with all ten digits.
export const USERS_PER_SCRIPT = 250;
const BITS_PER_STRETCH = 200_000;

// Setting one user's digit costs Redis about as much as merging this many bytes.
const BYTES_PER_USER = 64;
const MIN_MERGED_USERS = 200;

/** A user's bit in a shard, and the number of their value. */
export interface Numbered {
  bit: number;
  number: number;
  /** With string ids: the dictionary's entry, which must be this user's. */
  claim?: { id: UserId; entry: Entry };
}

/** The users of one script. Dense ones go as bytes, and the rest bit by bit. */
export interface Write {
  users: readonly Numbered[];
  isDense: boolean;
}

export function writesOf(users: readonly Numbered[]): Write[] {
  const stretches = [...groupBy(users, ({ bit }) => Math.floor(bit / BITS_PER_STRETCH)).values()];
  const dense = stretches.filter(isDense);
  const scattered = stretches.filter((stretch) => !dense.includes(stretch)).flat();
  return [
    ...dense.map((stretch) => ({ users: stretch, isDense: true })),
    ...chunksOf(scattered, USERS_PER_SCRIPT).map((chunk) => ({ users: chunk, isDense: false })),
  ];
}

/** The arguments of lua/merge-numbers.lua. */
export function bytesOf(users: readonly Numbered[], width: number): [start: number, ...bitmaps: Buffer[]] {
  const [start, end] = byteSpanOf(users);
  const bitmapOf = (some: readonly Numbered[]): Buffer =>
    bytesOfBits(
      some.map(({ bit }) => bit),
      start,
      end,
    );
  const zeros = Array.from({ length: width }, (_, place) =>
    bitmapOf(users.filter(({ number }) => ((number >> place) & 1) === 0)),
  );
  return [start, bitmapOf(users), ...zeros];
}

/** The JSON argument of lua/set-numbers.lua. */
export function jsonOf(users: readonly Numbered[]): string {
  const claims = users.flatMap(({ claim }) => claim ?? []);
  return JSON.stringify({
    bits: users.map(({ bit }) => String(bit)),
    numbers: users.map(({ number }) => number),
    ...(claims.length > 0 && {
      fields: claims.map(({ entry }) => entry.field),
      ids: claims.map(({ id }) => id),
    }),
  });
}

function isDense(users: readonly Numbered[]): boolean {
  const [start, end] = byteSpanOf(users);
  return !users[0]!.claim && users.length >= Math.max(MIN_MERGED_USERS, (end - start) / BYTES_PER_USER);
}

function byteSpanOf(users: readonly Numbered[]): [start: number, end: number] {
  const lowest = users.reduce((least, { bit }) => Math.min(least, bit), Infinity);
  const highest = users.reduce((most, { bit }) => Math.max(most, bit), 0);
  return [lowest >>> 3, (highest >>> 3) + 1];
}
