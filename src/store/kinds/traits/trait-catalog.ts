import { Logger } from '@nestjs/common';
import { randomBytes } from 'node:crypto';
import { LIMITS } from '../../../config/limits';
import { EVENT_NAME, EVENT_NAME_RULE } from '../../../config/names';
import { grouped, InputError, quoted, roundingOf, UnavailableError } from '../../../errors';
import { sumOf } from '../../../lists';
import { FailoverRepair } from '../../../redis/failover';
import { loadScripts } from '../../../redis/script';
import { AGAIN, retry, type RetryLimit, WHILE_OTHERS_WRITE } from '../../../retry';
import type { Trait } from '../../../sets/stored-set';
import { forEachInTurns } from '../../../turns';
import type { Base } from '../../base/base';
import type { Shard } from '../../base/keys';
import { damaged, type Digits, parseRecord } from './digits';
import lua from './trait-catalog.lua';
import { LISTED_VALUES, type ValueDictionary } from './value-dictionary';

const SCRIPTS = loadScripts<{ list: string[] | string; forget: null }>(lua);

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
  private readonly logger = new Logger('Traits');
  private readonly key: string;
  private readonly failover: FailoverRepair;

  constructor(
    private readonly base: Base,
    private readonly digits: Digits,
    private readonly dictionary: ValueDictionary,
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
    return this.read(name);
  }

  /** Sorted by name. */
  async all(): Promise<Trait[]> {
    await this.failover.ensure();
    const records = await this.base.redis.run((client) => client.hvals(this.key));
    return records.map(parseRecord).sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  /** The number of each value; 0 for one that was never set. */
  async numbersOf(trait: Trait, values: readonly string[]): Promise<number[]> {
    const [listed, numbers, unlisted] = [listedNumbers(trait), [] as number[], [] as string[]];
    await forEachInTurns(values, undefined, (value) => {
      numbers.push(listed.get(value) ?? 0);
      if (!listed.has(value)) unlisted.push(value);
    });
    if (trait.size <= LISTED_VALUES || unlisted.length === 0) return numbers;
    await this.failover.ensure();
    const found = await this.dictionary.find(trait, unlisted);
    if (found === 'deleted') return numbers;
    if (typeof found === 'string') throw damaged(trait);
    let next = 0;
    return numbers.map((number) => number || found[next++]!);
  }

  /**
   * The value of each number, also of those given out since the trait was read. `AGAIN` if it was deleted meanwhile.
   * A number that a failover lost has the empty text, and nobody holds it. Up to 10,000 numbers hold up no visit.
   */
  async valuesOf(trait: Trait, numbers: readonly number[]): Promise<string[] | typeof AGAIN> {
    await this.failover.ensure();
    const values = await this.dictionary.read(trait, numbers);
    if (values) return values;
    const latest = await this.find(trait.name);
    if (latest?.id !== trait.id) return AGAIN;
    if (latest.values.length > trait.values.length) return this.valuesOf(latest, numbers);
    throw damaged(trait);
  }

  /** As `valuesOf`, for up to `most` of the trait's numbers, from `first` on. */
  valuesFrom(trait: Trait, first: number, most: number): Promise<string[] | typeof AGAIN> {
    const length = Math.min(most, trait.size - first + 1);
    return this.valuesOf(
      trait,
      Array.from({ length }, (_, index) => first + index),
    );
  }

  async room(): Promise<TraitRoom> {
    return roomBeside(await this.all());
  }

  /** Gives new traits ids, and lists their values as far as there is room. Past the limit of traits it stores nothing. */
  async list(wanted: readonly Pick<Trait, 'name' | 'values'>[]): Promise<Trait[]> {
    await this.failover.ensure();
    const traits = wanted.map((trait) => ({ ...trait, id: randomBytes(8).toString('hex') }));
    return this.enter(traits, LIMITS.traits);
  }

  /** The catalog's entry goes after the shards' records, from which a repair would bring it back. */
  async remove(name: string): Promise<void> {
    const found = await this.find(name);
    if (found) await this.base.shards.map((shard) => this.digits.restoreAll(shard, [found]));
    const deleted = await this.deleteFromShards((own) => own.name === name);
    const trait = await this.find(name);
    const doomed = new Map([...deleted, ...(trait ? [trait] : [])].map((own) => [own.id, own]));
    for (const own of doomed.values()) await this.forget(own);
    // A write may have put it back into a shard meanwhile. A later one sees that it is gone.
    await this.deleteFromShards(({ id }) => doomed.has(id));
  }

  /**
   * Takes back from the shards the numbers that the catalog has lost, as at a Cluster failover. The shards know only
   * the listed values, so later numbers are taken from their users, and then skipped for good.
   */
  async repair(): Promise<void> {
    const highest = new Map<string, Trait>();
    await this.base.shards.map(async (shard) => {
      for (const own of await this.digits.allIn(shard)) {
        const kept = await this.recover(shard, own);
        if (kept >= own.size) continue;
        await this.digits.dropNumbers(shard, own, kept);
        if (own.size > (highest.get(own.id)?.size ?? 0)) highest.set(own.id, own);
      }
    });
    // Last, so that a repair which fails midway leaves the loss for the next one to find.
    for (const own of highest.values()) {
      await this.skipNumbers(own);
      this.logger.warn(
        `Redis has lost the latest values of trait ${quoted(own.name)}; their users have none until it is set again`,
      );
    }
  }

  /** Enters a trait that has its id and listed values already, whatever the limit of traits. */
  async restore(trait: Omit<Trait, 'size'>): Promise<void> {
    await this.enter([trait], Number.MAX_SAFE_INTEGER);
  }

  private async read(name: string): Promise<Trait | undefined> {
    const record = await this.base.redis.run((client) => client.hget(this.key, name));
    return record === null ? undefined : parseRecord(record);
  }

  private async enter(traits: readonly Omit<Trait, 'size'>[], maxTraits: number): Promise<Trait[]> {
    const json = traits.map(({ id, name, values }) =>
      JSON.stringify({ id, name, values: values.slice(0, LISTED_VALUES) }),
    );
    const args = { maxTraits, listed: LISTED_VALUES, traits: json };
    const reply = await this.base.redis.script(SCRIPTS.list, { known: this.key }, args);
    if (typeof reply === 'string') throw tooManyTraits(reply);
    return reply.map(parseRecord);
  }

  private async forget(trait: Trait): Promise<void> {
    const args = { id: trait.id, name: trait.name };
    await this.base.redis.script(SCRIPTS.forget, this.dictionary.keysOf(trait), args);
  }

  private async deleteFromShards(isDoomed: (trait: Trait) => boolean): Promise<Trait[]> {
    const perShard = await this.base.shards.map(async (shard) => {
      const doomed = (await this.digits.allIn(shard)).filter(isDoomed);
      for (const own of doomed) await this.digits.delete(shard, own);
      return doomed;
    });
    return perShard.flat();
  }

  /** Brings the catalog up to a shard's record as far as it can. Returns the number above which the values are lost. */
  private async recover(shard: Shard, own: Trait): Promise<number> {
    const known = await this.read(own.name);
    if (known && known.id !== own.id) {
      await this.forget(own);
      await this.digits.delete(shard, own);
      return Infinity;
    }
    // If the shard's record is gone too, the trait was deleted since that was read.
    if ((known?.size ?? 0) >= own.size || !(await this.digits.findIn(shard, own))) return Infinity;
    await this.restore(own);
    if (own.size <= LISTED_VALUES) return Infinity;
    // The dictionary may have outlived the record. A damaged one stays so, and refuses to be used.
    const isSound = Array.isArray(await this.dictionary.add(own, [], { maxSize: own.size }));
    return (isSound ? await this.read(own.name) : undefined)?.size ?? Infinity;
  }

  private async skipNumbers(own: Trait): Promise<void> {
    await retry(WHILE_OTHERS_WRITE, async () => {
      const lost = own.size - ((await this.read(own.name))?.size ?? own.size);
      if (lost <= 0) return true;
      const reply = await this.dictionary.add(own, Array<string>(lost).fill(''), { maxSize: own.size });
      // Another replica is skipping them too.
      return reply === 'trait' ? AGAIN : true;
    });
  }
}

/** For a caller of `valuesOf` that cannot start again. */
export function unlessDeleted(values: string[] | typeof AGAIN): string[] {
  if (values === AGAIN)
    throw new UnavailableError('A trait was deleted while the question read it; try again');
  return values;
}

export const listedNumbers = ({ values }: Trait): Map<string, number> =>
  new Map(values.map((value, index) => [value, index + 1]));

export function roomBeside(traits: readonly Trait[]): TraitRoom {
  const left = new Map(traits.map(({ name, size }) => [name, LIMITS.traitValues - size]));
  return {
    traits: Math.max(0, LIMITS.traits - traits.length),
    values: Math.max(0, LIMITS.allTraitValues - sumOf(traits.map(({ size }) => size))),
    valuesOf: (name) => left.get(name),
  };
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
export function tooManyValues(name: string, limit: 'trait' | 'all'): InputError {
  const [most, remedy] =
    limit === 'trait'
      ? [`${grouped(LIMITS.traitValues)} values`, 'the trait and set it again']
      : [`${grouped(LIMITS.allTraitValues)} values in all traits together`, 'a trait that has many'];
  return new InputError(
    `trait ${quoted(name)} would pass the limit of ${most}, counting those that nobody has any more; group the values, or delete ${remedy}`,
  );
}
