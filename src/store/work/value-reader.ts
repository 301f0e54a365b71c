import { Injectable } from '@nestjs/common';
import type { Day } from '../../calendar/day';
import { LIMITS } from '../../config/limits';
import { grouped, InputError, quoted } from '../../errors';
import { countByNumber, liftToNumbers, PairCounts, type Scan } from '../../evaluator/columns';
import type { Scope } from '../../evaluator/evaluator';
import { childrenFirst } from '../../evaluator/walk';
import { entryOf, groupBy } from '../../lists';
import { daysChanging, nameOf, type StoredSet, type Trait } from '../../sets/stored-set';
import { digitsOf, MAX_WIDTH, widthOf, withAnyValue } from '../../sets/trait';
import { isStored, or, storedSetsOf, type UserSet } from '../../sets/user-set';
import { forEachInTurns } from '../../turns';
import { Base } from '../base/base';
import { Reader } from './reader';

const NOTHING: Uint8Array = new Uint8Array();

/**
 * Answers questions about a trait's values, such as accounts. Each goes through the users once and looks up their
 * numbers, however many values there are. A list of counts has each value's count at that value's number.
 */
@Injectable()
export class ValueReader {
  constructor(
    private readonly base: Base,
    private readonly reader: Reader,
  ) {}

  /** How many of a set's users have each value. Those with none are at 0. */
  usersByValue(set: UserSet, trait: Trait, signal?: AbortSignal): Promise<Uint32Array> {
    let counts: Uint32Array = new Uint32Array(1);
    return this.reader.walk(
      {
        name: 'count',
        sets: [set],
        digits: digitsOf(trait),
        resultsOf: async (sets, scope) => [await countByNumber(this.scanOf(trait, sets, scope))],
        add: (result) => (counts = sum(counts, new Uint32Array(result.buffer))),
        finish: () => counts,
      },
      signal,
    );
  }

  /** The size of each set in units, which are the values of a trait. */
  countUnits(sets: readonly UserSet[], unit: Trait, signal?: AbortSignal): Promise<number[]> {
    return this.inUnits(sets, unit, signal, (scope) => this.base.evaluator.count(sets, scope));
  }

  /** A set's units, as a bitmap of their numbers. */
  async unitsOf(set: UserSet, unit: Trait, signal?: AbortSignal): Promise<Uint8Array> {
    const { bitmaps } = await this.inUnits([set], unit, signal, (scope) =>
      this.base.evaluator.countAndFetch([], [set], scope),
    );
    return bitmaps[0]!;
  }

  /** How many of a set's units have a user with each value of another trait. */
  async unitsByValue(set: UserSet, trait: Trait, unit: Trait, signal?: AbortSignal): Promise<Uint32Array> {
    const pairs = new PairCounts(await this.unitsOf(set, unit, signal), trait.size);
    await this.reader.scan(
      [...digitsOf(unit), ...digitsOf(trait)],
      (stretches) => pairs.add({ stretches, width: MAX_WIDTH, signal }),
      () => undefined,
      signal,
    );
    return pairs.counts;
  }

  /**
   * Lifts the leaves of some sets: finds the units that have a user in each, over all shards. With those bitmaps in
   * the leaves' place, the sets are evaluated as they are. Lifting a result would be wrong, since an account
   * returns if one user came last week and another this week.
   */
  private async inUnits<Answer>(
    sets: readonly UserSet[],
    unit: Trait,
    caller: AbortSignal | undefined,
    evaluate: (scope: Scope) => Promise<Answer>,
  ): Promise<Answer> {
    const leaves = (await equalLeavesOf(sets, caller)).map((equal) => ({
      equal,
      units: NOTHING,
    }));
    checkSize(leaves.length, unit);
    const today = this.base.calendar.today();
    const parts = leaves.flatMap((leaf) =>
      partsOf(leaf.equal[0]!, unit, today).map((set) => ({ set, leaf })),
    );
    return this.reader.walk(
      {
        name: 'lift',
        sets: parts.map(({ set }) => set),
        digits: digitsOf(unit),
        resultsOf: (some, scope) => this.liftIn(some, unit, scope),
        add: (result, position) => {
          const { leaf } = parts[position]!;
          leaf.units = union(leaf.units, result);
        },
        finish: (signal) => {
          const known = new Map(
            leaves.flatMap(({ equal, units }) => equal.map((set) => [set, units] as const)),
          );
          return evaluate({ known, sourcesOf: () => [], shard: this.base.keys.shard(0), signal });
        },
      },
      caller,
    );
  }

  /** Sets without a key in this shard take no work and no memory. */
  private async liftIn(sets: readonly UserSet[], unit: Trait, scope: Scope): Promise<Uint8Array[]> {
    const present = sets.filter((set) => hasKeys(set, scope));
    const scan = this.scanOf(unit, present, scope);
    const bitmaps = scan.width > 0 && present.length > 0 ? await liftToNumbers(scan, present.length) : [];
    const bySet = new Map(bitmaps.map((bitmap, index) => [present[index]!, bitmap]));
    return sets.map((set) => bySet.get(set) ?? NOTHING);
  }

  private scanOf(trait: Trait, sets: readonly UserSet[], scope: Scope): Scan {
    const digits = digitsOf(trait).filter((digit) => hasKeys(digit, scope));
    const stretches = this.base.evaluator.scan([...digits, ...sets], scope);
    return { stretches, width: digits.length, signal: scope.signal };
  }
}

function hasKeys(set: UserSet, { sourcesOf }: Scope): boolean {
  return storedSetsOf([set]).some((stored) => sourcesOf(stored).length > 0);
}

/** The stored sets that a set only unites; undefined if it is another kind of set. */
function unitedIn(set: UserSet): readonly StoredSet[] | undefined {
  if (isStored(set)) return [set];
  return set.kind === 'or' && set.operands.length > 0 && set.operands.every(isStored)
    ? set.operands
    : undefined;
}

/** The leaves of some sets, with equal ones together. A union such as a month is one leaf, since its units are those of its days. */
async function equalLeavesOf(sets: readonly UserSet[], signal?: AbortSignal): Promise<UserSet[][]> {
  const keyOf = (set: UserSet): unknown => ('isCondition' in set ? set : unitedIn(set)?.map(nameOf).join());
  const operandsOf = (set: UserSet): readonly UserSet[] =>
    isStored(set) || 'isCondition' in set || unitedIn(set) ? [] : set.operands;
  const byKey = new Map<unknown, UserSet[]>();
  await forEachInTurns(childrenFirst(sets, operandsOf), signal, (set) => {
    const key = keyOf(set);
    if (key) entryOf(byKey, key, Array).push(set);
  });
  return [...byKey.values()];
}

/** What is lifted for a leaf. The days from today on go apart, so that the others can be kept while visits arrive. */
function partsOf(leaf: UserSet, unit: Trait, today: Day): UserSet[] {
  // Every unit with a user is somebody, so no history needs to be read.
  if (leaf.kind === 'anyone') return [withAnyValue(unit)];
  const united = unitedIn(leaf);
  if (!united) return [leaf];
  const isOpen = (set: StoredSet): boolean => (daysChanging(set)?.to ?? -Infinity) >= today;
  return [...groupBy(united, isOpen).values()].map((some) => or(...some));
}

function checkSize(leaves: number, unit: Trait): void {
  const most = LIMITS.liftedBits / 2 ** widthOf(unit.size);
  if (leaves <= most) return;
  throw new InputError(
    `unit ${quoted(unit.name)} has ${grouped(unit.size)} values, so the limit is ${grouped(most)} days, periods and ` +
      `conditions, and this question reads ${grouped(leaves)}. Shorten the range, or choose a longer period`,
  );
}

// Shards may know more or fewer of a trait's values, so these lengthen the total where they must.

function sum(total: Uint32Array, counts: Uint32Array): Uint32Array {
  const [longer, other] = total.length < counts.length ? [counts.slice(), total] : [total, counts];
  for (let number = 0; number < other.length; number++) longer[number]! += other[number]!;
  return longer;
}

function union(total: Uint8Array, bitmap: Uint8Array): Uint8Array {
  const [longer, other] = total.length < bitmap.length ? [bitmap.slice(), total] : [total, bitmap];
  const [target, words] = [new Int32Array(longer.buffer), new Int32Array(other.buffer)];
  for (let index = 0; index < words.length; index++) target[index]! |= words[index]!;
  return longer;
}
