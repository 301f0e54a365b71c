import { Injectable } from '@nestjs/common';
import type { Trait } from '../../sets/stored-set';
import { Reader, TraitCatalog, unlessDeleted } from '../../store';
import { forEachInTurns, sortInTurns, Turns } from '../../turns';
import { type Cursor, formatCursor } from '../cursor';

export interface CountedValue {
  value: string;
  count: number;
  compared?: number[];
}

export interface NumberedValue extends CountedValue {
  number: number;
}

/** A count for each of a trait's numbers. Values with no count above 0 are in no list. */
export interface ValueCounts {
  /** Undefined if there is no such trait. */
  trait: Trait | undefined;
  counts: Uint32Array;
  /** Further counts, which have no part in the order. */
  compared?: Uint32Array[];
  /** Lists only the values that hold this text, in any letter case. */
  search?: string;
}

interface Wanted {
  limit: number;
  after?: CountedValue;
  signal?: AbortSignal;
}

const VALUES_AT_ONCE = 5_000;

const inListOrder = (a: CountedValue, b: CountedValue): number =>
  b.count - a.count || (a.value < b.value ? -1 : Number(a.value > b.value));

/** Capitals, since a small letter can depend on its place in a word. */
const withoutCase = (text: string): string => text.normalize().toUpperCase();

/** Lists counted values: the largest first, and ties by value. It reads the text of only those that it needs. */
@Injectable()
export class ValuePager {
  constructor(
    private readonly catalog: TraitCatalog,
    private readonly reader: Reader,
  ) {}

  async page(
    counted: ValueCounts,
    start: Cursor,
    { limit, signal }: Wanted,
  ): Promise<{ values: CountedValue[]; nextCursor: string | null }> {
    const after = start.after === undefined ? undefined : { value: start.after, count: start.position };
    // One more than asked for shows whether any follows.
    const values = await this.first(counted, { limit: limit + 1, after, signal });
    const last = values.length > limit && values[limit - 1];
    return {
      values: values
        .slice(0, limit)
        .map(({ value, count, compared }) => ({ value, count, ...(compared && { compared }) })),
      nextCursor: last ? formatCursor({ ...start, position: last.count, after: last.value }) : null,
    };
  }

  /** A search or a long tie reads all values, so a large trait waits for a turn as a report does. */
  async first({ trait, ...counted }: ValueCounts, wanted: Wanted): Promise<NumberedValue[]> {
    if (!trait) return [];
    const find = (signal?: AbortSignal): Promise<NumberedValue[]> =>
      this.findCompared(trait, counted, { ...wanted, signal });
    return trait.size > VALUES_AT_ONCE ? this.reader.asHeavy(find, wanted.signal) : find(wanted.signal);
  }

  /** A count of 0 would leave a value out. So each value that has any count is looked for with one more. */
  private async findCompared(
    trait: Trait,
    { counts, compared, search }: Omit<ValueCounts, 'trait'>,
    { after, ...wanted }: Wanted,
  ): Promise<NumberedValue[]> {
    if (!compared) return this.find(trait, { counts, search }, { after, ...wanted });
    const raised = raisedByOne(counts, compared);
    const found = await this.find(
      trait,
      { counts: raised, search },
      { ...wanted, after: after && { ...after, count: after.count + 1 } },
    );
    await forEachInTurns(found, wanted.signal, (one) => {
      one.count--;
      one.compared = compared.map((others) => others[one.number] ?? 0);
    });
    return found;
  }

  /** Goes down through the counts in bands, and holds only the best values so far. */
  private async find(
    trait: Trait,
    { counts, search }: Omit<ValueCounts, 'trait'>,
    { limit, after, signal }: Wanted,
  ): Promise<NumberedValue[]> {
    const turns = new Turns(signal);
    const sought = search && withoutCase(search);
    let best: NumberedValue[] = [];
    let toBeat: CountedValue | undefined;
    const isCandidate = (one: CountedValue): boolean =>
      (!after || inListOrder(after, one) < 0) &&
      (!toBeat || inListOrder(one, toBeat) < 0) &&
      (!sought || withoutCase(one.value).includes(sought));

    // A search may find few in a band, so each is wider than the last.
    for (let most = after?.count ?? Infinity, enough = limit; most > 0 && best.length < limit; enough *= 4) {
      const least = floorOf(counts, most, enough);
      for await (const numbers of numbersWithCounts(counts, { least, most }, turns)) {
        const values = unlessDeleted(await this.catalog.valuesOf(trait, numbers));
        best.push(
          ...numbers
            .map((number, index) => ({ number, value: values[index]!, count: counts[number]! }))
            .filter(isCandidate),
        );
        if (best.length < 2 * limit) continue;
        best = await sortInTurns(best, inListOrder, limit, turns);
        toBeat = best.at(-1);
      }
      most = least - 1;
    }
    return sortInTurns(best, inListOrder, limit, turns);
  }
}

function raisedByOne(counts: Uint32Array, compared: Uint32Array[]): Uint32Array {
  const all = [counts, ...compared];
  const raised = new Uint32Array(Math.max(...all.map(({ length }) => length)));
  for (const some of all) {
    for (let number = 1; number < some.length; number++) {
      if (some[number]! > 0) raised[number] = (counts[number] ?? 0) + 1;
    }
  }
  return raised;
}

/** The highest power of two from which, up to `most`, enough of the counts lie; 1 if there is none. */
function floorOf(counts: Uint32Array, most: number, enough: number): number {
  const byLeadingZeros = new Uint32Array(33);
  for (let number = 1; number < counts.length; number++) {
    if (counts[number]! <= most) byLeadingZeros[Math.clz32(counts[number]!)]!++;
  }
  let [zeros, found] = [0, byLeadingZeros[0]!];
  while (zeros < 31 && found < enough) found += byLeadingZeros[++zeros]!;
  return 2 ** (31 - zeros);
}

/** In ascending order, and a few thousand at a time. */
async function* numbersWithCounts(
  counts: Uint32Array,
  { least, most }: { least: number; most: number },
  turns: Turns,
): AsyncGenerator<number[]> {
  for (let next = 1; next < counts.length;) {
    const numbers = nextNumbers(counts, next, least, most);
    next = numbers.length < VALUES_AT_ONCE ? counts.length : numbers.at(-1)! + 1;
    if (turns.isOver) await turns.next();
    yield numbers;
  }
}

function nextNumbers(counts: Uint32Array, from: number, least: number, most: number): number[] {
  const numbers: number[] = [];
  for (let number = from; number < counts.length && numbers.length < VALUES_AT_ONCE; number++) {
    if (counts[number]! >= least && counts[number]! <= most) numbers.push(number);
  }
  return numbers;
}
