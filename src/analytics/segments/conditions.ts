import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { LIMITS } from '../../config/limits';
import { quoted } from '../../errors';
import { RedisConnection } from '../../redis/connection';
import type { Trait } from '../../sets/stored-set';
import { withAnyValue, withNumbers } from '../../sets/trait';
import { NOBODY, type UserSet } from '../../sets/user-set';
import { TraitCatalog } from '../../store';
import { Turns } from '../../turns';
import { unlessDeleted } from '../accounts/value-pager';
import type { Subject } from '../warnings';
import type { TraitSegment } from './segment.dto';

type Bounds = Pick<TraitSegment, 'gt' | 'gte' | 'lt' | 'lte'>;

/** The users with a value of a trait that is among `values`, if they are given, and within `bounds`, if they are. */
export interface TraitCondition {
  trait: string;
  values?: string[];
  bounds?: Bounds;
}

/** What a condition selects, with the values that its trait has so far. */
export interface Match {
  users: UserSet;
  subjects: Subject[];
  /** False if it may come to select a value that is not set yet. */
  isSettled: boolean;
  /** Changes when it does. */
  version: string;
}

const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
const READ_AT_ONCE = 10_000;

/** NaN for a value that is no number. */
export const amountOf = (value: string): number => (DECIMAL.test(value) ? Number(value) : NaN);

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

  constructor(
    private readonly catalog: TraitCatalog,
    private readonly redis: RedisConnection,
  ) {}

  async match(conditions: readonly TraitCondition[]): Promise<Map<TraitCondition, Match>> {
    const names = [...new Set(conditions.map(({ trait }) => trait))];
    const traits = await Promise.all(names.map((name) => this.catalog.find(name)));
    const [matches, turns] = [new Map<TraitCondition, Match>(), new Turns()];
    for (const condition of conditions) {
      matches.set(condition, await this.matchOne(condition, traits[names.indexOf(condition.trait)]));
      if (turns.isOver) await turns.next();
    }
    return matches;
  }

  private async matchOne(
    { trait, values, bounds }: TraitCondition,
    stored: Trait | undefined,
  ): Promise<Match> {
    const subject = { trait, stored };
    if (!stored) return { users: NOBODY, subjects: [subject], isSettled: false, version: '' };
    const matchOf = (numbers: Uint32Array, subjects: Subject[], isSettled: boolean): Match => ({
      users: withNumbers(stored, numbers),
      subjects,
      isSettled,
      version: `${stored.id} ${numbers.length}`,
    });

    if (values) {
      const named = [...new Set(values)];
      const numbers = await this.catalog.numbersOf(stored, named);
      const unknown = named.filter((_, index) => numbers[index] === 0);
      const wanted = numbers.filter(
        (number, index) => number > 0 && (!bounds || isWithin(amountOf(named[index]!), bounds)),
      );
      return matchOf(Uint32Array.from(wanted), [{ ...subject, unknown }], unknown.length === 0);
    }
    if (!bounds) return { users: withAnyValue(stored), subjects: [], isSettled: true, version: stored.id };

    const amounts = await this.amountsOf(stored);
    const numbers = numbersWithin(amounts, bounds);
    const isText = numbers.length === 0 && amounts.every(Number.isNaN);
    return matchOf(
      numbers,
      isText ? [{ warning: `The trait ${quoted(trait)} has no value that is a number` }] : [],
      false,
    );
  }

  private async amountsOf(trait: Trait): Promise<Float64Array> {
    // A failover can lose the latest numbers, and other values then get them.
    const key = `${this.redis.interruptions} ${trait.id}`;
    const known = this.amounts.get(key) ?? new Float64Array();
    if (known.length >= trait.size) return known;

    const [amounts, turns] = [new Float64Array(trait.size), new Turns()];
    amounts.set(known);
    for (let done = known.length; done < trait.size; done += READ_AT_ONCE) {
      const numbers = Array.from(
        { length: Math.min(READ_AT_ONCE, trait.size - done) },
        (_, index) => done + index + 1,
      );
      amounts.set(unlessDeleted(await this.catalog.valuesOf(trait, numbers)).map(amountOf), done);
      if (turns.isOver) await turns.next();
    }
    this.amounts.set(key, amounts);
    return amounts;
  }
}

function numbersWithin(amounts: Float64Array, bounds: Bounds): Uint32Array {
  const numbers = new Uint32Array(amounts.length);
  let count = 0;
  for (let index = 0; index < amounts.length; index++)
    if (isWithin(amounts[index]!, bounds)) numbers[count++] = index + 1;
  return numbers.subarray(0, count);
}
