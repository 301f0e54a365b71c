import { Injectable } from '@nestjs/common';
import { collectBits, type Stretch } from '../layout/bits';
import type { ShardKeys } from '../layout/keys';
import type { UserSet } from '../sets/user-set';
import { compile, Plan, type SourcesOf, type Step } from './plan';
import { ProbeRunner } from './probe.runner';
import { ScriptRunner } from './script.runner';
import { StreamingRunner } from './streaming.runner';

/** One shard, as one query sees it. */
export interface Scope {
  shard: ShardKeys;
  sourcesOf: SourcesOf;
  signal: AbortSignal;
}

/**
 * Evaluates sets within one shard. A short plan runs inside Redis as one script; a long one is
 * streamed. Either way each bit is read once, so a login meanwhile cannot corrupt a result.
 */
@Injectable()
export class Evaluator {
  constructor(
    private readonly scripts: ScriptRunner,
    private readonly streaming: StreamingRunner,
    private readonly probes: ProbeRunner,
  ) {}

  async count(sets: readonly UserSet[], scope: Scope): Promise<number[]> {
    const outputs = compile(sets, scope.sourcesOf);
    const distinct = [...new Set(outputs)].filter((output) => output !== undefined);
    const counts = await this.countSteps(distinct, scope);
    const countOf = new Map(distinct.map((step, index) => [step, counts[index]!]));
    return outputs.map((output) => (output ? countOf.get(output)! : 0));
  }

  /** For each set, whether each of the bits is in it. */
  async contains(sets: readonly UserSet[], bits: readonly number[], scope: Scope): Promise<boolean[][]> {
    const outputs = compile(sets, scope.sourcesOf);
    const plan = new Plan(outputs.filter((output) => output !== undefined));
    const answers = (await this.probes.run(plan, bits, scope.signal)).values();
    return outputs.map((output) => (output ? answers.next().value! : bits.map(() => false)));
  }

  /** The first `limit` bits of a set, from `fromBit` on. */
  async list(
    set: UserSet,
    fromBit: number,
    limit: number,
    { shard, sourcesOf, signal }: Scope,
  ): Promise<number[]> {
    const [output] = compile([set], sourcesOf);
    if (!output) return [];
    const plan = new Plan([output]);
    if (this.scripts.isShort(plan)) return this.scripts.list(plan, shard, fromBit, limit);

    const found: number[] = [];
    for await (const stretch of this.streaming.stretches(plan, shard, fromBit >>> 3, signal)) {
      collectBits(stretch, fromBit, limit, found);
      if (found.length === limit) break;
    }
    return found;
  }

  /** The whole bitmap of a set. */
  async fetch(set: UserSet, { shard, sourcesOf, signal }: Scope): Promise<Stretch[]> {
    const [output] = compile([set], sourcesOf);
    const stretches: Stretch[] = [];
    if (!output) return stretches;
    for await (const stretch of this.streaming.stretches(new Plan([output]), shard, 0, signal)) {
      stretches.push(stretch);
    }
    return stretches;
  }

  private async countSteps(outputs: Step[], scope: Scope): Promise<number[]> {
    scope.signal.throwIfAborted();
    if (outputs.length === 0) return [];
    const plan = new Plan(outputs);
    if (this.scripts.isShort(plan)) return this.scripts.count(plan, scope.shard);
    if (outputs.length === 1 || plan.sharesWork())
      return this.streaming.count(plan, scope.shard, scope.signal);

    // Outputs with nothing in common can be counted apart, with no bitmap leaving Redis.
    const half = outputs.length >> 1;
    return [
      ...(await this.countSteps(outputs.slice(0, half), scope)),
      ...(await this.countSteps(outputs.slice(half), scope)),
    ];
  }
}
