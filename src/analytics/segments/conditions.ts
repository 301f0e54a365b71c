import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { LIMITS } from '../../config/limits';
import { amountOf } from '../../config/names';
import { quoted } from '../../errors';
import { RedisConnection } from '../../redis/connection';
import type { Trait } from '../../sets/stored-set';
import {
  MAX_COMPARED_NUMBERS,
  NumberTable,
  withAnyValue,
  withNumbers,
  withNumbersIn,
} from '../../sets/trait';
import { NOBODY, type UserSet } from '../../sets/user-set';
import { TraitCatalog, unlessDeleted } from '../../store';
import { Turns } from '../../turns';
import type { Subject } from '../warnings';
import type { TraitSegment } from './leaves.dto';

type Bounds = Pick<TraitSegment, 'gt' | 'gte' | 'lt' | 'lte'>;

/** The users with a value of a trait that is among `values`, if they are given, and within `bounds`, if they are. */
export interface TraitCondition {
  trait: string;
  values?: string[];
  bounds?: Bounds;
}

/** What a condition selects, with the values that its trait has so far. */
export interface TraitMatch {
  users: UserSet;
  subjects: Subject[];
  /** Changes when the condition selects another value, which `users` lacks. Undefined if that cannot happen. */
  version?: string;
}

const VALUES_AT_ONCE = 10_000;

const isWithin = (amount: number, { gt, gte, lt, lte }: Bounds): boolean =>
  (gt === undefined || amount > gt) &&
  (gte === undefined || amount >= gte) &&
  (lt === undefined || amount < lt) &&
  (lte === undefined || amount <= lte);

export function conditionOf({ trait, in: values, gt, gte, lt, lte }: TraitSegment): TraitCondition {
  const hasBounds = (gt ?? gte ?? lt ?? lte) !== undefined;
  return { trait, values: values?.map(String), bounds: hasBounds ? { gt, gte, lt, lte } : undefined };
}

/** Finds the numbers of the values that trait conditions select. */
@Injectable()
export class Conditions {
  /** Each trait's values as amounts, in the order of their numbers, so that a question reads only the values that are new. */
  private readonly amounts = new LRUCache<string, Float64Array>({
    maxSize: LIMITS.allTraitValues,
    sizeCalculation: ({ length }) => length,
  });
  /** Reads of values take turns, so that questions which arrive together share the first one's. */
  private lastRead: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly catalog: TraitCatalog,
    private readonly redis: RedisConnection,
  ) {}

  async match(conditions: readonly TraitCondition[]): Promise<Map<TraitCondition, TraitMatch>> {
    const names = [...new Set(conditions.map(({ trait }) => trait))];
    const traits = await Promise.all(names.map((name) => this.catalog.find(name)));
    const [matches, turns] = [new Map<TraitCondition, TraitMatch>(), new Turns()];
    for (const condition of conditions) {
      matches.set(condition, await this.matchOne(condition, traits[names.indexOf(condition.trait)]));
      if (turns.isOver) await turns.next();
    }
    return matches;
  }

  private async matchOne(
    { trait, values, bounds }: TraitCondition,
    stored: Trait | undefined,
  ): Promise<TraitMatch> {
    if (!stored) return { users: NOBODY, subjects: [{ trait, stored }], version: '' };
    if (values) return this.matchValues(stored, [...new Set(values)], bounds);
    return bounds ? this.matchBounds(stored, bounds) : { users: withAnyValue(stored), subjects: [] };
  }

  private async matchValues(trait: Trait, values: string[], bounds: Bounds = {}): Promise<TraitMatch> {
    const numbers = await this.catalog.numbersOf(trait, values);
    const unknown = values.filter((_, index) => numbers[index] === 0);
    const wanted = numbers.filter(
      (number, index) => number > 0 && isWithin(amountOf(values[index]!), bounds),
    );
    return {
      users: withNumbers(trait, wanted),
      subjects: [{ trait: trait.name, stored: trait, unknown }],
      version: unknown.length > 0 ? `${trait.id} ${wanted.length}` : undefined,
    };
  }

  private async matchBounds(trait: Trait, bounds: Bounds): Promise<TraitMatch> {
    const amounts = await this.amountsOf(trait);
    const warning = `The trait ${quoted(trait.name)} has no value that is a number`;
    const subjects = amounts.every(Number.isNaN) ? [{ warning }] : [];
    if (amounts.length > MAX_COMPARED_NUMBERS)
      return {
        users: withNumbersIn(trait, JSON.stringify(bounds), this.tableWithin(trait, bounds)),
        subjects,
      };
    const numbers = [...amounts].flatMap((amount, index) => (isWithin(amount, bounds) ? index + 1 : []));
    return { users: withNumbers(trait, numbers), subjects, version: `${trait.id} ${numbers.length}` };
  }

  /** A trait such as a balance gains values all the time. The table takes them in as the question goes, so that it need not start again. */
  private tableWithin(trait: Trait, bounds: Bounds): () => Promise<Uint8Array> {
    const table = new NumberTable();
    let done = 0;
    return async () => {
      const latest = await this.catalog.find(trait.name);
      const [amounts, turns] = [await this.amountsOf(latest?.id === trait.id ? latest : trait), new Turns()];
      while (done < amounts.length) {
        for (const end = Math.min(done + VALUES_AT_ONCE, amounts.length); done < end; done++) {
          if (isWithin(amounts[done]!, bounds)) table.add(done + 1);
        }
        if (turns.isOver) await turns.next();
      }
      return table.bitmap;
    };
  }

  private async amountsOf(trait: Trait): Promise<Float64Array> {
    // A failover can lose the latest numbers, and other values then get them.
    const key = `${this.redis.interruptions} ${trait.id}`;
    const known = this.amounts.get(key);
    if (known && known.length >= trait.size) return known;
    const read = this.lastRead.then(() => this.readAmounts(trait, key));
    this.lastRead = read.catch(() => undefined);
    return read;
  }

  private async readAmounts(trait: Trait, key: string): Promise<Float64Array> {
    const known = this.amounts.get(key) ?? new Float64Array();
    if (known.length >= trait.size) return known;
    const amounts = new Float64Array(trait.size);
    amounts.set(known);
    for (let done = known.length; done < trait.size; done += VALUES_AT_ONCE) {
      const values = unlessDeleted(await this.catalog.valuesFrom(trait, done + 1, VALUES_AT_ONCE));
      amounts.set(values.map(amountOf), done);
    }
    this.amounts.set(key, amounts);
    return amounts;
  }
}
