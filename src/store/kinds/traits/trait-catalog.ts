import { randomBytes } from 'node:crypto';
import { LIMITS } from '../../../config/limits';
import { EVENT_NAME, EVENT_NAME_RULE } from '../../../config/names';
import { grouped, InputError, quoted, roundingOf } from '../../../errors';
import { sumOf } from '../../../lists';
import { FailoverRepair } from '../../../redis/failover';
import { loadScripts } from '../../../redis/script';
import { AGAIN, type RetryLimit } from '../../../retry';
import type { Trait } from '../../../sets/stored-set';
import type { Base } from '../../base/base';
import { type Digits, parseRecord as parse } from './digits';
import lua from './trait-catalog.lua';

type Numbering = ['numbered', ...records: string[]] | [passedLimit: 'traits' | 'values', name: string];

const SCRIPTS = loadScripts<{ number: Numbering }>(lua);

/**
 * A question learns the numbers of a trait's values before it reads the digits. It starts again if a user may
 * meanwhile have got a value whose number it did not know.
 */
export const WHILE_TRAITS_GROW: RetryLimit = {
  attempts: 5,
  cause: 'A trait gained values each time the question was answered',
};

/** How many more traits and values fit. */
export interface TraitRoom {
  traits: number;
  /** Of all traits together. */
  values: number;
  /** Of one trait; undefined if there is none of that name. */
  valuesOf: (name: string) => number | undefined;
}

/** Which traits exist, and the numbers of their values. A number never comes to mean another value. */
export class TraitCatalog {
  private readonly key: string;
  private readonly failover: FailoverRepair;

  constructor(
    private readonly base: Base,
    private readonly digits: Digits,
  ) {
    this.key = base.keys.of('knownTraits');
    this.failover = new FailoverRepair(base.redis, () => this.repair());
  }

  /** Sorted. */
  async names(): Promise<string[]> {
    await this.failover.ensure();
    return (await this.base.redis.run((client) => client.hkeys(this.key))).sort();
  }

  async find(name: string): Promise<Trait | undefined> {
    await this.failover.ensure();
    const record = await this.base.redis.run((client) => client.hget(this.key, name));
    return record === null ? undefined : parse(record);
  }

  /** Sorted by name. */
  async all(): Promise<Trait[]> {
    await this.failover.ensure();
    const records = await this.base.redis.run((client) => client.hvals(this.key));
    return records.map((record) => parse(record)).sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  /** The number of each value; 0 for one that was never set. */
  numbersOf(trait: Trait, values: readonly string[]): Promise<number[]> {
    const numbers = new Map(trait.values.map((value, index) => [value, index + 1]));
    return Promise.resolve(values.map((value) => numbers.get(value) ?? 0));
  }

  /** The value of each number, also of those given out since the trait was read. `AGAIN` if it was deleted meanwhile. */
  async valuesOf(trait: Trait, numbers: readonly number[]): Promise<string[] | typeof AGAIN> {
    const latest = numbers.some((number) => number > trait.size) ? await this.find(trait.name) : trait;
    return latest?.id === trait.id ? numbers.map((number) => latest.values[number - 1]!) : AGAIN;
  }

  async room(): Promise<TraitRoom> {
    const traits = await this.all();
    const left = new Map(traits.map(({ name, size }) => [name, LIMITS.traitValues - size]));
    return {
      traits: Math.max(0, LIMITS.traits - traits.length),
      values: LIMITS.allTraitValues - sumOf(traits.map(({ size }) => size)),
      valuesOf: (name) => left.get(name),
    };
  }

  /** Gives new traits ids and new values numbers. Past a limit it refuses, and stores none of them. */
  async number(wanted: readonly Pick<Trait, 'name' | 'values'>[]): Promise<Trait[]> {
    await this.failover.ensure();
    const traits = wanted.map((trait) => ({ ...trait, id: randomBytes(8).toString('hex') }));
    const [outcome, ...details] = await this.runNumbering(traits, LIMITS.traits);
    if (outcome === 'numbered') return details.map((record) => parse(record));
    throw (outcome === 'traits' ? tooManyTraits : tooManyValues)(details[0]!);
  }

  /** The catalog's entry goes after the shards' records, from which a repair would bring it back. */
  async remove(name: string): Promise<void> {
    await this.failover.ensure();
    const deleteFromShards = (isDoomed: (trait: Trait) => boolean): Promise<unknown> =>
      this.base.shards.map(async (shard) => {
        for (const own of (await this.digits.allIn(shard)).filter(isDoomed))
          await this.digits.delete(shard, own);
      });
    const trait = await this.find(name);
    if (trait) await this.base.shards.map((shard) => this.digits.restoreAll(shard, [trait]));
    await deleteFromShards((own) => own.name === name);
    await this.base.redis.run((client) => client.hdel(this.key, name));
    // A write may have put it back into a shard meanwhile. A later one sees that it is gone.
    await deleteFromShards((own) => own.id === trait?.id);
  }

  /** Takes back from the shards the numbers that the catalog has lost, as at a Cluster failover. */
  async repair(): Promise<void> {
    await this.base.shards.map(async (shard) => {
      for (const own of await this.digits.allIn(shard)) {
        const stored = await this.base.redis.run((client) => client.hget(this.key, own.name));
        const known = stored === null ? undefined : parse(stored);
        if (known && known.id !== own.id) await this.digits.delete(shard, own);
        else if (!known || known.values.length < own.values.length) await this.restore(own);
      }
    });
  }

  /** Enters a trait that has its id and numbers already, whatever the limit of traits. */
  async restore(trait: Trait): Promise<void> {
    await this.runNumbering([trait], Number.MAX_SAFE_INTEGER);
  }

  private runNumbering(traits: readonly Omit<Trait, 'size'>[], maxTraits: number): Promise<Numbering> {
    const args = {
      maxTraits,
      maxValues: LIMITS.traitValues,
      traits: traits.map((trait) => JSON.stringify(trait)),
    };
    return this.base.redis.script(SCRIPTS.number, { known: this.key }, args);
  }
}

/** A trait's value as it is stored: a number or a boolean is its JSON text. Null clears the trait. */
export function parseTraitValue(value: unknown, field: string): string | null {
  if (value === null) return null;
  const rounding = roundingOf(value);
  if (rounding) throw new InputError(`${field} ${rounding}`);
  if (typeof value === 'boolean' || Number.isFinite(value)) return JSON.stringify(value);
  if (typeof value === 'string' && EVENT_NAME.test(value)) return value;
  throw new InputError(
    `${field} must be null, a number, a boolean or ${EVENT_NAME_RULE}; not ${quoted(value)}`,
  );
}

export function tooManyTraits(name: string): InputError {
  return new InputError(
    `trait ${quoted(name)} is new, and the limit is ${LIMITS.traits} traits; GET /v1/traits lists them, and DELETE /v1/traits/{name} deletes one`,
  );
}

/** The limit is that of the one trait, or that of all traits together. */
export function tooManyValues(name: string, limit: 'trait' | 'all' = 'trait'): InputError {
  const [most, remedy] =
    limit === 'trait'
      ? [`${grouped(LIMITS.traitValues)} values`, 'the trait and set it again']
      : [`${grouped(LIMITS.allTraitValues)} values in all traits together`, 'a trait that has many'];
  return new InputError(
    `trait ${quoted(name)} would pass the limit of ${most}, counting those that nobody has any more; group the values, or delete ${remedy}`,
  );
}
