import pMap from 'p-map';
import { bytesOfBits } from '../../../evaluator/bits';
import { chunksOf, groupBy } from '../../../lists';
import { loadScripts } from '../../../redis/script';
import { AGAIN, retry, WHILE_OTHERS_WRITE } from '../../../retry';
import type { Trait } from '../../../sets/stored-set';
import type { User, UserId } from '../../../users/user-ids';
import type { Base } from '../../base/base';
import { type Batch, batchesOf, bitsAsJson, type WriteCosts } from '../../base/batches';
import { FORMAT_WITH_TRAITS_AND_SNAPSHOTS } from '../../base/format/format';
import type { Shard } from '../../base/keys';
import { digitKeys, type Digits, type ShardTrait, USERS_PER_DIGIT_SCRIPT } from './digits';
import type { TraitCatalog } from './trait-catalog';
import lua from './trait-writer.lua';

/** The indexes of the users who were refused, or 0 if the digits were not as the shard's record had said. */
type Reply = number[] | 0;

const SCRIPTS = loadScripts<{ setNumbers: Reply | null; mergeNumbers: Reply | null }>(lua);

/** A stretch keeps a script to a few milliseconds, with all ten digits. */
const COSTS: WriteCosts = {
  bitsPerStretch: 200_000,
  bytesPerUser: 64,
  usersPerScript: USERS_PER_DIGIT_SCRIPT,
};
const WRITES_AT_ONCE = { concurrency: 2 };
/** Small digits grow in steps of this many bytes. */
const MIN_GROWTH_BYTES = 512;
/** How many values to pass at once: enough for most to be written as bytes, and few enough not to hold up visits. */
export const VALUES_PER_WRITE = 100_000;

/** Values of one trait: `ids[i]` gets `values[i]`, or with null loses the trait. A user's last entry wins. */
export interface Assignment {
  name: string;
  ids: readonly UserId[];
  values: readonly (string | null)[];
}

interface Update {
  trait: Trait;
  numbers: Map<UserId, number>;
}

/** A user, their bit in their shard, and the number of their value. */
interface Numbered extends User {
  bit: number;
  number: number;
}

type NumberedBatch = Batch<readonly Numbered[]>;

/** Undefined for a string id that has no offset, and only loses traits. */
type OffsetOf = (id: UserId) => number | undefined;

/** Sets and clears users' traits. */
export class TraitWriter {
  constructor(
    private readonly base: Base,
    private readonly catalog: TraitCatalog,
    private readonly digits: Digits,
  ) {}

  /** Takes one assignment for each trait. After a failure some users may have their values; repeating is safe. */
  async write(assignments: readonly Assignment[], signal?: AbortSignal): Promise<void> {
    const all = await this.number(assignments);
    await this.base.writer.untilClaimed(async (only) => {
      const updates = only ? restrictedTo(new Set(only), all) : all;
      const offsetOf = await this.locate(updates);
      const refused: UserId[][] = [];
      for (const update of updates) {
        signal?.throwIfAborted();
        refused.push(await this.writeUpdate(update, offsetOf));
      }
      return [...new Set(refused.flat())];
    });
  }

  /** What the shard then holds; undefined if there is nothing to write to. */
  async makeRoom(shard: Shard, trait: Trait, highestBit: number): Promise<ShardTrait | undefined> {
    let isNew = false as boolean;
    const grown = await retry(WHILE_OTHERS_WRITE, async () => {
      const held = (await this.digits.findIn(shard, trait)) ?? (await this.digits.restore(shard, trait));
      const hasRoom = held && held.values.length >= trait.values.length && held.bytes * 8 > highestBit;
      if (hasRoom || highestBit < 0) return held;
      if (!held) await this.base.shards.register([shard.index]);
      isNew ||= !held;
      const { values } = held && held.values.length > trait.values.length ? held : trait;
      const bytes = Math.max(held?.bytes ?? 0, this.bytesFor(highestBit));
      await this.digits.grow(shard, held, { ...trait, values, bytes });
      return AGAIN;
    });
    if (!isNew || (await this.catalog.find(trait.name))?.id === trait.id) return grown;
    // The trait was deleted meanwhile, and this write with it.
    await this.digits.delete(shard, trait);
    return undefined;
  }

  private async number(assignments: readonly Assignment[]): Promise<Update[]> {
    const wanted = assignments
      .map(({ name, values }) => ({ name, values: [...new Set(values)].filter((value) => value !== null) }))
      .filter(({ values }) => values.length > 0);
    let numbered: Trait[] = [];
    const register = async (): Promise<void> => {
      numbered = await this.catalog.number(wanted);
    };
    if (wanted.length > 0)
      await this.base.format.admit({ version: FORMAT_WITH_TRAITS_AND_SNAPSHOTS, register });

    const updates: Update[] = [];
    for (const { name, ids, values } of assignments) {
      const trait = numbered.find((known) => known.name === name) ?? (await this.catalog.find(name));
      if (!trait) continue;
      const numberOf = new Map<string | null, number>(trait.values.map((value, index) => [value, index + 1]));
      const numbers = new Map<UserId, number>();
      ids.forEach((id, index) => numbers.set(id, numberOf.get(values[index]!) ?? 0));
      updates.push({ trait, numbers });
    }
    return updates;
  }

  private async locate(updates: readonly Update[]): Promise<OffsetOf> {
    if (this.base.settings.userIds === 'integer') return (id) => this.base.integerIds.offsetsOf([id])[0];
    const [gaining, losing] = [new Set<UserId>(), new Set<UserId>()];
    for (const { numbers } of updates)
      numbers.forEach((number, id) => (number > 0 ? gaining : losing).add(id));
    const others = [...losing].filter((id) => !gaining.has(id));
    const enrolled = await this.base.dictionary.enrol([...gaining], () => this.base.format.check());
    const found = [...enrolled, ...(await this.base.dictionary.find(others))];
    const offsets = new Map([...gaining, ...others].map((id, index) => [id, found[index]]));
    return (id) => offsets.get(id);
  }

  private async writeUpdate({ trait, numbers }: Update, offsetOf: OffsetOf): Promise<UserId[]> {
    const { shards, layout } = this.base;
    const users: Numbered[] = [];
    numbers.forEach((number, id) => {
      const offset = offsetOf(id);
      if (offset !== undefined) users.push({ id, offset, bit: layout.bitOf(offset), number });
    });
    const byShard = shards.divide(users);
    const refused = await shards.map(
      (shard) => this.writeIn(shard, trait, byShard.get(shard)!),
      [...byShard.keys()],
    );
    return refused.flat();
  }

  /** Returns the ids that were not written, because their offsets are no longer theirs. */
  private async writeIn(shard: Shard, trait: Trait, all: readonly Numbered[]): Promise<UserId[]> {
    const refused: UserId[] = [];
    let users = all;
    await retry(WHILE_OTHERS_WRITE, async () => {
      // Clearing needs no room.
      const highestBit = users.reduce(
        (most, { bit, number }) => (number > 0 ? Math.max(most, bit) : most),
        -1,
      );
      const held = await this.makeRoom(shard, trait, highestBit);
      if (!held) return true;

      const missed: Numbered[] = [];
      const writeBatch = async (batch: NumberedBatch): Promise<void> => {
        const reply = await this.run(shard, held, batch);
        if (reply) refused.push(...reply.map((index) => batch.users[index]!.id));
        else for (const user of batch.users) missed.push(user);
      };
      const batches = numberedBatchesOf(users.filter(({ bit }) => bit < held.bytes * 8));
      await pMap(batches, writeBatch, WRITES_AT_ONCE);
      if (missed.length === 0) {
        const cleared = users.filter(({ number }) => number === 0).map(({ bit }) => bit);
        return this.digits.shrink(shard, held, cleared);
      }
      // The trait has gained a digit, was shrunk or deleted, or has lost a key.
      await this.digits.checkWhole(shard, trait);
      users = missed;
      return AGAIN;
    });
    return refused;
  }

  private run(shard: Shard, held: ShardTrait, { users, bytes }: NumberedBatch): Promise<Reply> {
    const digits = digitKeys(shard, held);
    const write = { shard, version: FORMAT_WITH_TRAITS_AND_SNAPSHOTS };
    const bits = users.map(({ bit }) => bit);
    if (!bytes) {
      const args = {
        length: held.bytes,
        bits: bitsAsJson(bits),
        numbers: JSON.stringify(users.map(({ number }) => number)),
      };
      return this.base.writer.write({
        ...write,
        script: SCRIPTS.setNumbers,
        keys: { digits },
        args,
        claims: users,
      });
    }
    const zeros = digits.map((_, place) =>
      bytesOfBits(
        bits.filter((_bit, index) => ((users[index]!.number >> place) & 1) === 0),
        bytes,
      ),
    );
    const args = { length: held.bytes, start: bytes.start, users: bytesOfBits(bits, bytes), zeros };
    return this.base.writer.write({
      ...write,
      script: SCRIPTS.mergeNumbers,
      keys: { temporary: shard.temporary, digits },
      args,
    });
  }

  private bytesFor(bit: number): number {
    return (
      this.base.layout.bytesToAllocate(bit) || Math.ceil((bit + 1) / 8 / MIN_GROWTH_BYTES) * MIN_GROWTH_BYTES
    );
  }
}

function restrictedTo(ids: ReadonlySet<UserId>, updates: readonly Update[]): Update[] {
  return updates.map(({ trait, numbers }) => ({
    trait,
    numbers: new Map([...numbers].filter(([id]) => ids.has(id))),
  }));
}

/** String ids always go bit by bit, since each has a claim to check. */
function numberedBatchesOf(users: readonly Numbered[]): NumberedBatch[] {
  if (typeof users[0]?.id === 'string')
    return chunksOf(users, COSTS.usersPerScript).map((some) => ({ users: some }));
  const stretches = groupBy(users, ({ bit }) => Math.floor(bit / COSTS.bitsPerStretch)).values();
  const boundsOf = (some: Numbered[]): [number, number] => [
    some.reduce((least, { bit }) => Math.min(least, bit), Infinity),
    some.reduce((most, { bit }) => Math.max(most, bit), 0),
  ];
  return batchesOf<Numbered, Numbered[]>(stretches, boundsOf, COSTS);
}
