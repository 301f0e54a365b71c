import type { Entry } from '../../users/hash-entries';
import type { UserId } from '../../users/user-ids';

/** Keeps a script to about two milliseconds. */
export const CLAIMS_PER_SCRIPT = 1_000;

/** A user with a string id, and the dictionary entry that should be theirs. */
export interface Claim {
  id: UserId;
  entry: Entry;
}

/** The keys and the argument for lua/claims.lua. Neighbours that share a hash are checked together. */
export function encodeClaims(claims: readonly Claim[], bits?: string[]): { hashes: string[]; json: string } {
  const [hashes, counts]: [string[], number[]] = [[], []];
  for (const { entry } of claims) {
    if (entry.key === hashes.at(-1)) counts[counts.length - 1]!++;
    else counts[hashes.push(entry.key) - 1] = 1;
  }
  const [fields, ids] = [claims.map(({ entry }) => entry.field), claims.map(({ id }) => id)];
  return { hashes, json: JSON.stringify({ bits, fields, ids, counts }) };
}
