import { foldableInputs, MAX_SCRATCH_BYTES, MIN_FOLDED_KEYS } from './costs';
import { longestOf, Plan, type ScratchSpace } from './plan';
import type { ScriptRunner } from './script-runner';

/** Folds a plan's wide ANDs and ORs inside Redis, so that one key is fetched in place of many. */
export class FoldReducer {
  private readonly scratch: string[] = [];

  constructor(
    private readonly scripts: ScriptRunner,
    private readonly shard: ScratchSpace,
    private readonly signal: AbortSignal,
  ) {}

  async reduce(plan: Plan): Promise<Plan> {
    if (!this.scripts.mayUseScratch(this.signal)) return plan;
    let room = MAX_SCRATCH_BYTES;
    const wide = plan.operations.filter(({ inputs }) => inputs.length >= MIN_FOLDED_KEYS);
    for (const operation of wide.sort((a, b) => b.inputs.length - a.inputs.length)) {
      // Each script then gets keys of about one length, which BITOP is quickest with.
      const inputs = foldableInputs(operation, plan).sort((a, b) => a.bytes - b.bytes);
      if (inputs.length === 0 || operation.bytes > room) continue;
      room -= operation.bytes;
      const fold = await Plan.of(
        [{ operator: operation.operator, inputs, bytes: longestOf(inputs) }],
        this.signal,
      );
      const result = await this.scripts.store(fold, this.shard, this.signal);
      this.scratch.push(result.key);
      const folded = new Set<unknown>(inputs);
      operation.inputs = [result, ...operation.inputs.filter((input) => !folded.has(input))];
    }
    return this.scratch.length > 0 ? Plan.of(plan.outputs, this.signal) : plan;
  }

  cleanUp(): void {
    this.scripts.drop(this.scratch.splice(0), this.signal);
  }
}
