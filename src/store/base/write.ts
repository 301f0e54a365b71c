import { chunksOf } from '../../lists';
import type { RedisConnection } from '../../redis/connection';
import type { Script, ScriptInput } from '../../redis/script';
import { AGAIN, type Patience, retry } from '../../retry';
import type { UserId } from '../../users/user-ids';
import type { Shards } from './catalog/shards';
import type { Dictionary } from './dictionary/dictionary';
import type { Admission, FormatRecord } from './format/format-record';
import type { Shard } from './keys';

/** Keeps a script to about two milliseconds. */
export const USERS_PER_WRITE = 1_000;
/** Fewer users than this are never worth a stretch of bytes. */
const MIN_DENSE_USERS = 200;

const WHILE_BEING_ERASED: Patience = { attempts: 5, cause: 'Some of these users are being erased' };

/** A user, and the offset that is theirs or that the dictionary has proposed for them. */
export interface User {
  id: UserId;
  offset: number;
}

export function usersOf(ids: readonly UserId[], offsets: readonly number[]): User[] {
  return ids.map((id, index) => ({ id, offset: offsets[index]! }));
}

interface Write<Reply> extends ScriptInput, Admission {
  shard: Shard;
  /** It includes write.lua, and returns nil, having done nothing, unless `may_write` holds. */
  script: Script<Reply | null>;
  /** The users whose bits it sets. With string ids, its `claim_offsets` checks that each offset is still its user's. */
  claims?: readonly User[];
}

/** The one way to add users to a shard. Each write checks the stored settings, the fence and its claims in its own script. */
export class Writer {
  constructor(
    private readonly redis: RedisConnection,
    private readonly format: FormatRecord,
    private readonly shards: Shards,
    private readonly dictionary: Dictionary,
  ) {}

  async write<Reply>(write: Write<Reply>): Promise<Reply> {
    const { shard, script, keys, args, version = 1 } = write;
    const { owners, claims } = this.encodeClaims(write.claims ?? []);
    const attempt = (isAdmitted: boolean): Promise<Reply | null> =>
      this.redis.script(
        script,
        { formatCopy: shard.of('formatCopy'), fence: shard.of('fence'), ...keys, owners },
        { format: this.format.accepted.record, isAdmitted, ...args, claims },
      );

    // Redis is asked each time whether the write is admitted: an answer kept here could outlive the data.
    const reply = this.format.accepted.version >= version ? await attempt(false) : null;
    if (reply !== null) return reply;

    await this.format.admit(write);
    await this.shards.register([shard.index]);
    const admitted = (await attempt(true))!;
    // `Catalog.recount` may have taken it off the list before its first bit was written.
    await write.register?.();
    return admitted;
  }

  /**
   * `write` enrols and writes some users, and returns those whose claims were refused. They were erased meanwhile,
   * and come back as new ones: it is called again for just those.
   */
  async untilClaimed(write: (only?: readonly UserId[]) => Promise<UserId[]>): Promise<void> {
    let refused: UserId[] | undefined;
    await retry(WHILE_BEING_ERASED, async () => {
      refused = await write(refused);
      if (refused.length === 0) return true;
      await this.dictionary.forgetErased(refused);
      return AGAIN;
    });
  }

  /** Neighbours that share a hash of the dictionary are checked together. */
  private encodeClaims(users: readonly User[]): { owners?: string[]; claims?: string } {
    if (typeof users[0]?.id !== 'string') return {};
    const [owners, counts]: [string[], number[]] = [[], []];
    const fields = users.map(({ offset }) => {
      const { key, field } = this.dictionary.entries.ofOffset(offset);
      if (key === owners.at(-1)) counts[counts.length - 1]!++;
      else counts[owners.push(key) - 1] = 1;
      return field;
    });
    return { owners, claims: JSON.stringify({ fields, ids: users.map(({ id }) => id), counts }) };
  }
}

/** What it costs a kind to write bits. */
export interface WriteCosts {
  /** How many bits one script may merge as bytes. */
  bitsPerStretch: number;
  /** Setting one user costs Redis about as much as merging this many bytes. */
  bytesPerUser: number;
  /** How many users one script may set bit by bit. */
  usersPerScript: number;
}

/** The bits of one script. */
export interface Batch {
  bits: Uint32Array;
  /** Set if they are dense enough to go as bytes: the first of those, and the one after the last. */
  stretch?: { start: number; end: number };
}

/** Divides the sorted bits of one shard among scripts. */
export function batchesOf(sorted: Uint32Array, costs: WriteCosts): Batch[] {
  const [dense, scattered]: [Batch[], number[]] = [[], []];
  for (const bits of cutEvery(costs.bitsPerStretch, sorted)) {
    const [start, end] = [bits[0]! >>> 3, (bits.at(-1)! >>> 3) + 1];
    const isDense = bits.length >= Math.max(MIN_DENSE_USERS, (end - start) / costs.bytesPerUser);
    if (isDense) dense.push({ bits, stretch: { start, end } });
    else for (const bit of bits) scattered.push(bit);
  }
  return [
    ...dense,
    ...chunksOf(scattered, costs.usersPerScript).map((bits) => ({ bits: new Uint32Array(bits) })),
  ];
}

/** Cuts sorted numbers at each multiple of `size`, and leaves out the empty parts. */
export function cutEvery(size: number, sorted: Uint32Array): Uint32Array[] {
  const parts: Uint32Array[] = [];
  for (let [start, end] = [0, 0]; start < sorted.length; start = end) {
    const limit = (Math.floor(sorted[start]! / size) + 1) * size;
    while (end < sorted.length && sorted[end]! < limit) end++;
    parts.push(sorted.subarray(start, end));
  }
  return parts;
}

/** Bits go to a script as one argument, which costs both sides far less than one for each. Lua needs them as text. */
export function bitsAsJson(bits: readonly number[] | Uint32Array): string {
  return bits.length > 0 ? `["${bits.join('","')}"]` : '[]';
}
