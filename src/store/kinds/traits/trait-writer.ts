import { Injectable } from '@nestjs/common';
import pMap from 'p-map';
import type { ShardKeys } from '../../base/keys';
import { Layout } from '../../../users/layout';
import { loadScript } from '../../../redis/script';
import type { Trait } from '../../../sets/user-set';
import { Shards } from '../../base/catalog/shards';
import { ShardWriter } from '../../base/write';
import { digitKeys, type ShardTrait } from '../../traits/shard.trait';
import { TraitCatalog } from './trait-catalog';
import { TraitKeys } from './digits';
import { TraitRemover } from '../../traits/trait.remover';
import { bytesOf, jsonOf, type Numbered, type Write, writesOf } from '../../traits/trait.writes';

/** The ids that were refused, or 0 if the digits were not as the shard's record had said. */
type Reply = string[] | 0;

const SET = loadScript<Reply | null>(`${__dirname}/../../traits`, 'set-numbers');
const MERGE = loadScript<Reply | null>(`${__dirname}/../../traits`, 'merge-numbers');

/** A release that knows only format 1 would leave an erased user's traits behind. */
export const TRAITS_VERSION = 2;

const WRITES_AT_ONCE = { concurrency: 2 };
/** Small digits grow in steps of this many bytes. */
const MIN_GROWTH_BYTES = 512;

/** Writes users' numbers into the digits of one trait in one shard. */
@Injectable()
export class TraitWriter {
  constructor(
    private readonly writer: ShardWriter,
    private readonly layout: Layout,
    private readonly shards: Shards,
    private readonly catalog: TraitCatalog,
    private readonly traitKeys: TraitKeys,
    private readonly remover: TraitRemover,
  ) {}

  /** The users must be distinct. Returns the ids that were not written, because their offsets are no longer theirs. */
  async write(shard: ShardKeys, trait: Trait, users: readonly Numbered[]): Promise<string[]> {
    // Clearing needs no room.
    const highestBit = users.reduce((most, { bit, number }) => (number > 0 ? Math.max(most, bit) : most), -1);
    const held = await this.makeRoom(shard, trait, highestBit);
    if (!held) return [];
    const writes = writesOf(users.filter(({ bit }) => bit < held.bytes * 8));
    const replies = await pMap(writes, (write) => this.run(shard, held, write), WRITES_AT_ONCE);
    const refused = replies.flatMap((reply) => reply || []);
    const missed = writes.flatMap((write, index) => (replies[index] ? [] : write.users));
    if (missed.length === 0) {
      const cleared = users.filter(({ number }) => number === 0).map(({ bit }) => bit);
      await this.remover.shrink(shard, held, cleared);
      return refused;
    }

    // The trait has gained a digit, was shrunk or deleted, or has lost a key.
    await this.traitKeys.checkWhole(shard, trait);
    return [...refused, ...(await this.write(shard, trait, missed))];
  }

  /** What the shard then holds; undefined if there is nothing to write to. */
  async makeRoom(shard: ShardKeys, trait: Trait, highestBit: number): Promise<ShardTrait | undefined> {
    let held = (await this.traitKeys.findIn(shard, trait)) ?? (await this.traitKeys.restore(shard, trait));
    if (highestBit < 0) return held;
    let isNew = false;
    while (!held || held.values.length < trait.values.length || held.bytes * 8 <= highestBit) {
      if (!held) await this.shards.register([shard.index]);
      isNew ||= !held;
      const { values } = held && held.values.length > trait.values.length ? held : trait;
      const bytes = Math.max(held?.bytes ?? 0, this.bytesFor(highestBit));
      await this.traitKeys.grow(shard, held, { ...trait, values, bytes });
      held = await this.traitKeys.findIn(shard, trait);
    }
    if (!isNew || (await this.catalog.find(trait.name))?.id === trait.id) return held;
    // The trait was deleted meanwhile, and this write with it.
    await this.remover.drop(shard, trait);
    return undefined;
  }

  private bytesFor(bit: number): number {
    return this.layout.bytesToAllocate(bit) || Math.ceil((bit + 1) / 8 / MIN_GROWTH_BYTES) * MIN_GROWTH_BYTES;
  }

  private run(shard: ShardKeys, held: ShardTrait, { users, isDense }: Write): Promise<Reply> {
    const digits = digitKeys(shard, held);
    const call = isDense
      ? { script: MERGE, keys: [...shard.temporary, ...digits], args: bytesOf(users, digits.length) }
      : {
          script: SET,
          keys: [...digits, ...users.flatMap(({ claim }) => claim?.entry.key ?? [])],
          args: [digits.length, jsonOf(users)],
        };
    return this.writer.write({ shard, version: TRAITS_VERSION, ...call, args: [held.bytes, ...call.args] });
  }
}
