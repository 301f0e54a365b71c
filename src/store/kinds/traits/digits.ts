import { Injectable } from '@nestjs/common';
import type { ShardKeys } from '../../base/keys';
import { RedisConnection } from '../../../redis/connection';
import { loadScript } from '../../../redis/script';
import { widthOf } from '../../../sets/trait';
import type { Trait } from '../../../sets/user-set';
import { Shards } from '../../base/catalog/shards';
import { checkNumbering, damaged, digitKeys, recordOf, type ShardTrait } from '../../traits/shard.trait';

const GROW = loadScript<'grown' | 'again' | 'damaged'>(`${__dirname}/../../traits`, 'grow-trait');
const RESTORE = loadScript<null>(`${__dirname}/../../traits`, 'restore-trait');

/** Each shard's records of its traits, and the digits that they describe. */
@Injectable()
export class TraitKeys {
  constructor(
    private readonly redis: RedisConnection,
    private readonly shards: Shards,
  ) {}

  async allIn(shard: ShardKeys): Promise<ShardTrait[]> {
    const records = await this.redis.run((client) => client.hvals(shard.traits));
    return records.map((record) => JSON.parse(record) as ShardTrait);
  }

  /** Those of the traits that the shard holds. */
  async someIn(shard: ShardKeys, traits: readonly Trait[]): Promise<ShardTrait[]> {
    if (traits.length === 0) return [];
    const records = await this.redis.run((client) =>
      client.hmget(shard.traits, ...traits.map(({ id }) => id)),
    );
    return records.flatMap((record) => (record === null ? [] : (JSON.parse(record) as ShardTrait)));
  }

  async findIn(shard: ShardKeys, trait: Trait): Promise<ShardTrait | undefined> {
    const own = await this.read(shard, trait);
    if (own) checkNumbering(own, trait);
    return own;
  }

  /** The names of a trait's digits in each shard that holds it. */
  async digitsByShard(trait: Trait): Promise<Map<number, string[]>> {
    const digits = new Map<number, string[]>();
    await this.shards.map(async (shard) => {
      const own = await this.findIn(shard, trait);
      if (own) digits.set(shard.index, digitKeys(shard, own));
    });
    return digits;
  }

  /** The memory that each trait's digits take, sorted by name. */
  async sizes(): Promise<{ name: string; bytes: number }[]> {
    const totals = new Map<string, number>();
    for (const { name, values, bytes } of (await this.shards.map((shard) => this.allIn(shard))).flat()) {
      totals.set(name, (totals.get(name) ?? 0) + widthOf(values.length) * bytes);
    }
    return [...totals.keys()].sort().map((name) => ({ name, bytes: totals.get(name)! }));
  }

  /** Takes one step from what the shard held toward what is wanted. The caller then looks again. */
  async grow(shard: ShardKeys, held: ShardTrait | undefined, wanted: ShardTrait): Promise<void> {
    const oldDigits = held ? digitKeys(shard, held) : [];
    const keys = [shard.traits, shard.temporary[0], ...oldDigits, ...digitKeys(shard, wanted)];
    const records = [held ? recordOf(held) : '', recordOf(wanted)];
    const args = [wanted.id, ...records, oldDigits.length, held?.bytes ?? 0, wanted.bytes];
    if ((await this.redis.script(GROW, keys, args)) === 'damaged') throw damaged(wanted);
  }

  /** Refuses a trait whose digits are missing, or shorter than the shard's record says. */
  async checkWhole(shard: ShardKeys, trait: Trait): Promise<void> {
    const own = await this.findIn(shard, trait);
    if (own) await this.grow(shard, own, own);
  }

  /** Writes a lost record again, from the catalog's values and the digits. Undefined if the shard has no digits. */
  async restore(shard: ShardKeys, trait: Trait): Promise<ShardTrait | undefined> {
    const widths = Array.from({ length: widthOf(trait.values.length) }, (_, index) => index + 1);
    const candidates = widths.map((width) => ({
      ...trait,
      values: trait.values.slice(0, 2 ** width - 1),
      bytes: 0,
    }));
    const names = candidates.flatMap((own) => digitKeys(shard, own));
    if (!(await this.redis.run((client) => client.exists(names)))) return undefined;
    for (const own of candidates) {
      await this.redis.script(RESTORE, [shard.traits, ...digitKeys(shard, own)], [own.id, recordOf(own)]);
    }
    return this.findIn(shard, trait);
  }

  /** As `restore`, for those of the traits of which the shard has no record. */
  async restoreAll(shard: ShardKeys, traits: readonly Trait[]): Promise<void> {
    if (traits.length === 0) return;
    const ids = await this.redis.run((client) => client.hkeys(shard.traits));
    for (const trait of traits) if (!ids.includes(trait.id)) await this.restore(shard, trait);
  }

  /** As `findIn`, whatever its numbers mean. */
  async read(shard: ShardKeys, trait: Trait): Promise<ShardTrait | undefined> {
    return (await this.someIn(shard, [trait]))[0];
  }
}
