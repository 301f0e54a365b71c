import { Injectable } from '@nestjs/common';
import { Keys } from '../store/base/keys';
import { Layout } from './layout';
import { RedisConnection } from '../redis/connection';
import { loadScript } from '../redis/script';
import { DictionaryEntries } from '../store/base/dictionary/entries';
import { type Entry, HashEntries } from './hash-entries';

const LAST_ENTRY = loadScript<[hash: number, field: number] | null>(__dirname, 'last-entry');
const RAISE = loadScript<null>(__dirname, 'raise');

const HASHES_PER_SCRIPT = 1_000;
const OFFSETS_PER_STEP = 10_000;

interface User {
  id: string;
  offset: number;
}

/**
 * Restores what a failover took from the counter and from the ids' entries. The offsets' entries
 * are the truth, since they are kept, and lost, together with the bits.
 */
@Injectable()
export class DictionaryMender {
  constructor(
    private readonly redis: RedisConnection,
    private readonly hashes: HashEntries,
    private readonly entries: DictionaryEntries,
    private readonly keys: Keys,
    private readonly layout: Layout,
  ) {}

  async mend(): Promise<void> {
    const counter = Number(await this.redis.run((client) => client.get(this.keys.nextOffset)));
    const used = await this.endOfUse(this.layout.shardOf(counter));
    if (used > counter) await this.redis.script(RAISE, [this.keys.nextOffset], [used]);

    const steps: User[][] = [];
    // What is lost is the newest, so the search ends at the first step that misses nobody.
    for (let end = used; end > 0; end -= OFFSETS_PER_STEP) {
      const users = await this.usersBetween(Math.max(0, end - OFFSETS_PER_STEP), end);
      const offsets = await this.hashes.get(this.entriesOf(users));
      const missing = users.filter((_, index) => offsets[index] === null);
      if (users.length > 0 && missing.length === 0) break;
      steps.push(missing);
    }
    // Oldest first, so that the next search finds whatever a failure leaves undone.
    for (const users of steps.reverse()) await this.restore(users);
  }

  /** The offset from which on none is in use, looking no lower than a shard's first. */
  private async endOfUse(firstShard: number): Promise<number> {
    let end = this.layout.offsetOf(firstShard, 0);
    for (let shard = firstShard; ; shard++) {
      const last = await this.lastOffsetIn(shard);
      if (last !== undefined) end = last + 1;
      else if (shard > firstShard) return end;
    }
  }

  private async lastOffsetIn(shard: number): Promise<number | undefined> {
    const { idsPerHash } = this.entries.shape;
    const span = HASHES_PER_SCRIPT * idsPerHash;
    for (let bit = this.layout.bitsPerShard - span; bit >= 0; bit -= span) {
      const start = this.layout.offsetOf(shard, bit);
      const keyOf = (_: unknown, hash: number): string =>
        this.entries.ofOffset(start + hash * idsPerHash).key;
      const last = await this.redis.script(LAST_ENTRY, Array.from({ length: HASHES_PER_SCRIPT }, keyOf));
      if (last) return start + last[0] * idsPerHash + last[1];
    }
    return undefined;
  }

  private async usersBetween(start: number, end: number): Promise<User[]> {
    const entries = Array.from({ length: end - start }, (_, index) => this.entries.ofOffset(start + index));
    return (await this.hashes.get(entries)).flatMap((id, index) => (id ? { id, offset: start + index } : []));
  }

  private async restore(users: User[]): Promise<void> {
    const offsetsOf = (some: User[]): number[] => some.map(({ offset }) => offset);
    await this.hashes.putIfAbsent(this.entriesOf(users), offsetsOf(users));
    const owners = await this.hashes.get(users.map(({ offset }) => this.entries.ofOffset(offset)));
    const erasedMeanwhile = users.filter(({ id }, index) => owners[index] !== id);
    await this.hashes.removeIfEqual(this.entriesOf(erasedMeanwhile), offsetsOf(erasedMeanwhile));
  }

  private entriesOf(users: User[]): Entry[] {
    return users.map(({ id }) => this.entries.ofId(id));
  }
}
