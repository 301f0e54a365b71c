import { Injectable } from '@nestjs/common';
import { randomBytes } from 'node:crypto';
import { LIMITS } from '../../../config/limits';
import { Keys } from '../../base/keys';
import { RedisConnection } from '../../../redis/connection';
import { FailoverRepair } from '../../../redis/failover';
import { loadScript } from '../../../redis/script';
import type { Trait } from '../../../sets/user-set';
import { Shards } from '../../base/catalog/shards';
import { TraitKeys } from './digits';
import { TraitRemover } from '../../traits/trait.remover';
import { tooManyTraits, tooManyValues } from '../../traits/trait.value';

type Numbering = ['numbered', ...records: string[]] | [passedLimit: 'traits' | 'values', name: string];

const NUMBER = loadScript<Numbering>(`${__dirname}/../../traits`, 'number-values');

const parse = (record: string): Trait => JSON.parse(record) as Trait;

/** Which traits exist, and the numbers of their values. A number never comes to mean another value. */
@Injectable()
export class TraitCatalog {
  private readonly failover: FailoverRepair;

  constructor(
    private readonly redis: RedisConnection,
    private readonly keys: Keys,
    private readonly shards: Shards,
    private readonly traitKeys: TraitKeys,
    private readonly remover: TraitRemover,
  ) {
    this.failover = new FailoverRepair(redis, () => this.repair());
  }

  /** Sorted. */
  async names(): Promise<string[]> {
    await this.failover.ensure();
    return (await this.redis.run((client) => client.hkeys(this.keys.traits))).sort();
  }

  async find(name: string): Promise<Trait | undefined> {
    await this.failover.ensure();
    const record = await this.redis.run((client) => client.hget(this.keys.traits, name));
    return record === null ? undefined : parse(record);
  }

  /** Sorted by name. */
  async all(): Promise<Trait[]> {
    await this.failover.ensure();
    const records = await this.redis.run((client) => client.hvals(this.keys.traits));
    return records.map(parse).sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  /** Gives new traits ids and new values numbers. Past a limit it refuses, and stores none of them. */
  async admit(wanted: readonly Omit<Trait, 'id'>[]): Promise<Trait[]> {
    await this.failover.ensure();
    const traits = wanted.map((trait) => ({ ...trait, id: randomBytes(8).toString('hex') }));
    const [outcome, ...details] = await this.number(traits, LIMITS.traits);
    if (outcome === 'numbered') return details.map(parse);
    throw (outcome === 'traits' ? tooManyTraits : tooManyValues)(details[0]!);
  }

  /** The catalog's entry goes after the shards' records, from which a repair would bring it back. */
  async remove(name: string): Promise<void> {
    await this.failover.ensure();
    const dropFromShards = (isDoomed: (trait: Trait) => boolean): Promise<unknown> =>
      this.shards.map(async (shard) => {
        for (const own of (await this.traitKeys.allIn(shard)).filter(isDoomed))
          await this.remover.drop(shard, own);
      });
    const trait = await this.find(name);
    if (trait) await this.shards.map((shard) => this.traitKeys.restoreAll(shard, [trait]));
    await dropFromShards((own) => own.name === name);
    await this.redis.run((client) => client.hdel(this.keys.traits, name));
    // A write may have put it back into a shard meanwhile. A later one sees that it is gone.
    await dropFromShards((own) => own.id === trait?.id);
  }

  /** Takes back from the shards the numbers that the catalog has lost, as at a Cluster failover. */
  async repair(): Promise<void> {
    await this.shards.map(async (shard) => {
      for (const own of await this.traitKeys.allIn(shard)) {
        const stored = await this.redis.run((client) => client.hget(this.keys.traits, own.name));
        const known = stored === null ? undefined : parse(stored);
        if (known && known.id !== own.id) await this.remover.drop(shard, own);
        else if (!known || known.values.length < own.values.length) await this.restore(own);
      }
    });
  }

  /** Enters a trait that has its id and numbers already, whatever the limit of traits. */
  async restore(trait: Trait): Promise<void> {
    await this.number([trait], Number.MAX_SAFE_INTEGER);
  }

  private number(traits: readonly Trait[], maxTraits: number): Promise<Numbering> {
    const args = [maxTraits, LIMITS.traitValues, ...traits.map((trait) => JSON.stringify(trait))];
    return this.redis.script(NUMBER, [this.keys.traits], args);
  }
}
