import { Injectable } from '@nestjs/common';
import { UnavailableError } from '../../errors';
import { chunksOf, entryOf } from '../../lists';
import { RedisConnection } from '../../redis/connection';
import { AGAIN } from '../../retry';
import type { Trait } from '../../sets/stored-set';
import { TraitCatalog } from '../../store';
import { sortInTurns, Turns } from '../../turns';
import { type Cursor, formatCursor } from '../cursor';

export interface CountedValue {
  value: string;
  count: number;
}

/** A count for each of a trait's numbers. Values with a count of 0 are in no list. */
export interface ValueCounts {
  /** Undefined if there is no such trait. */
  trait: Trait | undefined;
  counts: Uint32Array;
  /** Lists only the values that hold this text, in any letter case. */
  search?: string;
}

const VALUES_AT_ONCE = 5_000;

/** Lists counted values: the largest first, and ties by value. It reads the text of only those that it needs. */
@Injectable()
export class ValuePager {
  constructor(
    private readonly catalog: TraitCatalog,
    private readonly redis: RedisConnection,
  ) {}

  async page(
    counted: ValueCounts,
    start: Cursor,
    limit: number,
  ): Promise<{ values: CountedValue[]; nextCursor: string | null }> {
    const after = start.after === undefined ? undefined : { value: start.after, count: start.position };
    // One more than asked for shows whether any follows.
    const values = await this.first(counted, limit + 1, after);
    const last = values.length > limit && values[limit - 1];
    return {
      values: values.slice(0, limit),
      nextCursor: last ? formatCursor({ ...start, position: last.count, after: last.value }) : null,
    };
  }

  async first(counted: ValueCounts, limit: number, after?: CountedValue): Promise<CountedValue[]> {
    const values: CountedValue[] = [];
    for await (const some of this.inOrder(counted, limit, after)) values.push(...some);
    return values;
  }

  /** In short pieces. */
  async *inOrder(
    { trait, counts, search }: ValueCounts,
    limit = Infinity,
    after?: CountedValue,
  ): AsyncGenerator<CountedValue[]> {
    const [turns, sought, { interruptions }] = [new Turns(), search?.toLowerCase(), this.redis];
    let [wanted, most] = [trait ? limit : 0, after?.count ?? Infinity];
    // A search may find few among those that it reads, so each round reads more.
    for (let enough = limit; most > 0 && wanted > 0; enough *= 4) {
      const least = floorOf(counts, most, enough);
      const round = await tiesOf(counts, least, most, turns);
      most = least - 1;
      const texts = unlessDeleted(
        await this.catalog.valuesOf(trait!, ([] as number[]).concat(...round.map(([, numbers]) => numbers))),
      );
      // After a failover, the numbers may mean other values.
      this.redis.checkUninterrupted(interruptions);

      let read = 0;
      for (const [count, { length }] of round) {
        const isListed = (value: string): boolean =>
          (count !== after?.count || value > after.value) &&
          (!sought || value.toLowerCase().includes(sought));
        const listed: string[] = [];
        for (const some of chunksOf(texts.slice(read, (read += length)), VALUES_AT_ONCE)) {
          listed.push(...some.filter(isListed));
          if (turns.isOver) await turns.next();
        }
        const sorted = await sortInTurns(listed, wanted, turns);
        wanted -= sorted.length;
        for (const some of chunksOf(sorted, VALUES_AT_ONCE)) yield some.map((value) => ({ value, count }));
        if (wanted === 0) return;
      }
    }
  }
}

export function unlessDeleted(values: string[] | typeof AGAIN): string[] {
  if (values === AGAIN)
    throw new UnavailableError('A trait was deleted while the question read it; try again');
  return values;
}

type Tie = [count: number, numbers: number[]];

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

/** The numbers of the values with each count from `most` down to `least`. */
async function tiesOf(counts: Uint32Array, least: number, most: number, turns: Turns): Promise<Tie[]> {
  const byCount = new Map<number, number[]>();
  for (let from = 1; from < counts.length; from += VALUES_AT_ONCE) {
    for (let number = from; number < Math.min(from + VALUES_AT_ONCE, counts.length); number++) {
      const count = counts[number]!;
      if (count >= least && count <= most) entryOf(byCount, count, Array).push(number);
    }
    if (turns.isOver) await turns.next();
  }
  return [...byCount].sort(([a], [b]) => b - a);
}
