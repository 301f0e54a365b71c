import { Injectable } from '@nestjs/common';
import type { UserSet } from '../sets/user-set';
import { collectBits, type Stretch, wholeWords } from './bits';
import { type Bindings, compile, type Output } from './compile';
import { differencesOf } from './differences';
import { Plan, type ScratchSpace, type Step } from './plan';
import { ProbeRunner } from './probe-runner';
import { ScriptRunner } from './script-runner';
import { StreamingRunner } from './streaming-runner';
import { countVirtual, uniteVirtual } from './virtual-sources';

/** One shard, as one query sees it. */
export interface Scope extends Bindings {
  shard: ScratchSpace;
}

const distinctOf = (outputs: readonly Output[]): Step[] =>
  [...new Set(outputs)].filter((output) => output !== undefined);

/** Gives each output the result of its step, or `empty` if it has none. */
function spread<Result>(
  outputs: Output[],
  steps: readonly Step[],
  results: Result[],
  empty: Result,
): Result[] {
  const resultOf = new Map(steps.map((step, index) => [step, results[index]!]));
  return outputs.map((output) => (output ? resultOf.get(output)! : empty));
}

/**
 * Evaluates sets within one shard. A plan runs inside Redis as short scripts or is streamed, whichever is
 * quicker. Either way each bit is read once, so a visit meanwhile cannot corrupt a result.
 */
@Injectable()
export class Evaluator {
  constructor(
    private readonly scripts: ScriptRunner,
    private readonly streaming: StreamingRunner,
    private readonly probes: ProbeRunner,
  ) {}

  async count(sets: readonly UserSet[], scope: Scope): Promise<number[]> {
    const outputs = await compile(sets, scope);
    const plan = await Plan.of(distinctOf(outputs), scope.signal);
    const differences = await differencesOf(plan, scope.signal);
    if (!differences.some(({ part }) => part))
      return spread(outputs, plan.outputs, await this.countPlan(plan, scope), 0);

    const terms = distinctOf(differences.flatMap(({ whole, part }) => [whole, part]));
    const counts = await this.countSteps(terms, scope);
    const sizeOf = new Map<Output, number>(terms.map((term, index) => [term, counts[index]!]));
    const sizes = differences.map(({ whole, part }) => sizeOf.get(whole)! - (sizeOf.get(part) ?? 0));
    return spread(outputs, plan.outputs, sizes, 0);
  }

  /** Counts some sets and fetches the bitmaps of others, in one pass over their sources. */
  async countAndFetch(
    counted: readonly UserSet[],
    fetched: readonly UserSet[],
    scope: Scope,
  ): Promise<{ counts: number[]; bitmaps: Uint8Array[] }> {
    const outputs = await compile([...counted, ...fetched], scope);
    const [toCount, toFetch] = [outputs.slice(0, counted.length), outputs.slice(counted.length)];
    const [countedSteps, fetchedSteps] = [distinctOf(toCount), distinctOf(toFetch)];
    const bitmaps = fetchedSteps.map(({ bytes }) => new Uint8Array(bytes));
    const plan = await Plan.of([...countedSteps, ...fetchedSteps], scope.signal);
    const counts = await this.streaming.count(plan, scope.shard, scope.signal, bitmaps);
    return {
      counts: spread(toCount, countedSteps, counts, 0),
      bitmaps: spread(toFetch, fetchedSteps, bitmaps, new Uint8Array()),
    };
  }

  /** For each set, whether each of the bits is in it. */
  async contains(sets: readonly UserSet[], bits: readonly number[], scope: Scope): Promise<boolean[][]> {
    const outputs = await compile(sets, scope);
    const steps = distinctOf(outputs);
    const answers = await this.probes.run(await Plan.of(steps, scope.signal), bits, scope.signal);
    return spread(outputs, steps, answers, Array<boolean>(bits.length).fill(false));
  }

  /** The first `limit` bits of a set, from `fromBit` on. */
  async list(set: UserSet, fromBit: number, limit: number, scope: Scope): Promise<number[]> {
    const { shard, signal } = scope;
    const [output] = await compile([set], scope);
    if (!output) return [];
    const plan = await Plan.of([output], signal);
    const series = await this.scripts.seriesIfShort(plan, signal);
    if (series) return this.scripts.list(series, shard, signal, { fromBit, limit });

    const found: number[] = [];
    for await (const [stretch] of this.streaming.stretches(plan, shard, fromBit >>> 3, signal)) {
      collectBits(stretch!, fromBit, limit, found);
      if (found.length === limit) break;
    }
    return found;
  }

  /** The whole bitmap of a set. */
  async fetch(set: UserSet, scope: Scope): Promise<Stretch[]> {
    const stretches: Stretch[] = [];
    for await (const [stretch] of this.scan([set], scope))
      stretches.push({ ...stretch!, bytes: stretch!.bytes.slice() });
    return stretches;
  }

  /** The same stretch of each set's bitmap, from front to back. They are overwritten once the next are asked for. */
  async *scan(sets: readonly UserSet[], scope: Scope, fromByte = 0): AsyncGenerator<Stretch[]> {
    const outputs = await compile(sets, scope);
    const steps = distinctOf(outputs);
    if (steps.length === 0) return;
    const plan = await Plan.of(steps, scope.signal);
    let empty: Uint8Array = new Uint8Array();
    for await (const stretches of this.streaming.stretches(plan, scope.shard, fromByte, scope.signal)) {
      const { start, bytes } = stretches[0]!;
      if (outputs.includes(undefined) && empty.length < bytes.length)
        empty = new Uint8Array(wholeWords(bytes.length));
      yield spread(outputs, steps, stretches, { start, bytes: empty.subarray(0, bytes.length) });
    }
  }

  private async countSteps(outputs: Step[], scope: Scope): Promise<number[]> {
    return this.countPlan(await Plan.of(outputs, scope.signal), scope);
  }

  private async countPlan(whole: Plan, scope: Scope): Promise<number[]> {
    const { outputs } = whole;
    scope.signal.throwIfAborted();
    if (outputs.length === 0) return [];
    const plan = await uniteVirtual(whole, scope.signal);
    const series = await this.scripts.seriesIfQuicker(plan, scope.signal);
    if (series) return this.scripts.count(series, scope.shard, scope.signal);
    const counts = await countVirtual(plan, scope.signal);
    if (counts.size > 0) {
      const others = outputs.filter((output) => !counts.has(output));
      (await this.countSteps(others, scope)).forEach((count, index) => counts.set(others[index]!, count));
      return outputs.map((output) => counts.get(output)!);
    }
    if (outputs.length === 1 || plan.sharesWork) return this.streaming.count(plan, scope.shard, scope.signal);

    // Outputs with nothing in common can be counted apart, with no bitmap leaving Redis.
    const half = outputs.length >> 1;
    return [
      ...(await this.countSteps(outputs.slice(0, half), scope)),
      ...(await this.countSteps(outputs.slice(half), scope)),
    ];
  }
}
