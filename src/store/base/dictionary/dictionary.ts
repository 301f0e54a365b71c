import { Injectable } from '@nestjs/common';
import { LIMITS } from '../../../config/limits';
import { ConflictError, grouped, InputError, quoted } from '../../../errors';
import { Keys } from '../keys';
import { Layout } from '../../../users/layout';
import { RedisConnection } from '../../../redis/connection';
import { FailoverRepair } from '../../../redis/failover';
import { DictionaryEntries } from './entries';
import { DictionaryMender } from '../../../users/dictionary.mender';
import { type Entry, HashEntries } from '../../../users/hash-entries';
import { type UserId, UserIds } from '../../../users/user-ids';

/** What an erased user's offset holds in place of an id, so that no late write can claim it. */
const ERASED = '';

/**
 * String ids, given dense offsets in order of arrival. An id's entry only proposes an offset; the
 * offset's entry, which is written together with the user's first bit, says whose it is.
 */
@Injectable()
export class Dictionary extends UserIds {
  private readonly repair: FailoverRepair;

  constructor(
    private readonly redis: RedisConnection,
    private readonly hashes: HashEntries,
    private readonly entries: DictionaryEntries,
    private readonly keys: Keys,
    private readonly layout: Layout,
    mender: DictionaryMender,
  ) {
    super();
    this.repair = new FailoverRepair(redis, () => mender.mend());
  }

  read(value: unknown): string | undefined {
    if (Number.isSafeInteger(value)) return String(value);
    // A URL cannot carry `.` or `..` as a path segment.
    if (typeof value !== 'string' || value === '' || value === '.' || value === '..') return undefined;
    return Buffer.byteLength(value) <= LIMITS.stringIdBytes && value.isWellFormed() ? value : undefined;
  }

  /** The offset proposed for each of these distinct ids; new ids get new ones, once `beforeWriting` allows it. */
  async enrol(ids: readonly UserId[], beforeWriting: () => Promise<void>): Promise<number[]> {
    const entries = ids.map((id) => this.entries.ofId(id));
    const offsets = await this.hashes.get(entries);
    const unknown = entries.filter((_, index) => offsets[index] === null);
    if (unknown.length === 0) return offsets.map(Number);

    await beforeWriting();
    await this.repair.ensure();
    const first = await this.reserve(unknown.length);
    const proposals = unknown.map((_, index) => first + index);
    // Of two replicas that enrol an id at once, both use the offset of the first.
    const assigned = (await this.hashes.putIfAbsent(unknown, proposals)).values();
    return offsets.map((offset) => Number(offset ?? assigned.next().value));
  }

  async find(ids: readonly UserId[]): Promise<(number | undefined)[]> {
    await this.repair.ensure();
    const live = (await this.lookUp(ids)).filter(({ isLive }) => isLive);
    const offsets = new Map(live.map(({ id, offset }) => [id, offset]));
    return ids.map((id) => offsets.get(id));
  }

  async idsAt(offsets: readonly number[]): Promise<string[]> {
    const ids = await this.hashes.get(offsets.map((offset) => this.entryOfOffset(offset)));
    if (ids.includes(null)) {
      throw new ConflictError(
        `Bit ${offsets[ids.indexOf(null)]!} belongs to no user: with USER_IDS=string, only Rollcall may set bits`,
      );
    }
    return ids.filter((id): id is string => id !== ERASED);
  }

  /** Forgets those of the ids whose offset is no longer theirs. */
  async forgetErased(ids: readonly UserId[]): Promise<void> {
    const dead = (await this.lookUp(ids)).filter(({ isLive }) => !isLive);
    await this.hashes.removeIfEqual(
      dead.map(({ id }) => this.entries.ofId(id)),
      dead.map(({ offset }) => offset),
    );
  }

  entryOfOffset(offset: number): Entry {
    return this.entries.ofOffset(offset);
  }

  protected objectionTo(value: unknown): string {
    return `must be well-formed text of 1 to ${LIMITS.stringIdBytes} bytes other than "." and "..", not ${quoted(value)}`;
  }

  private async lookUp(ids: readonly UserId[]): Promise<{ id: UserId; offset: number; isLive: boolean }[]> {
    const offsets = await this.hashes.get(ids.map((id) => this.entries.ofId(id)));
    const known = ids.flatMap((id, index) =>
      offsets[index] ? [{ id, offset: Number(offsets[index]) }] : [],
    );
    const owners = await this.hashes.get(known.map(({ offset }) => this.entryOfOffset(offset)));
    return known.map((user, index) => ({ ...user, isLive: (owners[index] ?? user.id) === user.id }));
  }

  /** Returns the first of `count` offsets that nobody else gets. */
  private async reserve(count: number): Promise<number> {
    const end = await this.redis.run((client) => client.incrby(this.keys.nextOffset, count));
    if (end <= this.layout.capacity) return end - count;
    const remedy = this.layout.isSharded
      ? ''
      : '; `rollcall reshard --to-prefix v2:` copies the data to LAYOUT=sharded';
    throw new InputError(
      `No room for new users: this LAYOUT holds ${grouped(this.layout.capacity)}${remedy}`,
    );
  }
}
