import type { RedisConnection } from '../redis/connection';
import { longestOf, type Operation, Plan, type Read, type ScratchSpace } from './plan';
import { KEY_WORK_BYTES, SCRIPT_WORK_BYTES, type ScriptRunner } from './script-runner';

/** With fewer keys than this, fetching them all is as fast as folding them first. */
const MIN_FOLDED_KEYS = 4;
const MAX_SCRATCH_BYTES = 64 * 1024 * 1024;

/**
 * Folds a plan's wide ANDs and ORs inside Redis, so that one key is fetched in place of many.
 * Only keys that no other step reads are folded: a key read twice could change in between.
 * Each scratch key is written once and has a known length, so its loss is always noticed.
 */
export class FoldReducer {
  private readonly scratch = new Set<string>();

  constructor(
    private readonly redis: RedisConnection,
    private readonly scripts: ScriptRunner,
    private readonly shard: ScratchSpace,
    private readonly signal: AbortSignal,
  ) {}

  async reduce(plan: Plan): Promise<Plan> {
    if (!this.redis.takesWrites) return plan;
    let room = MAX_SCRATCH_BYTES;
    const wide = plan.operations.filter(({ inputs }) => inputs.length >= MIN_FOLDED_KEYS);
    for (const operation of wide.sort((a, b) => b.inputs.length - a.inputs.length)) {
      const own = operation.inputs.filter(
        (input): input is Read =>
          input.operator === 'read' && !input.reader && !input.bitmap && plan.usesOf(input) === 1,
      );
      if (own.length < MIN_FOLDED_KEYS || operation.bytes > room) continue;
      room -= operation.bytes;
      const folded = new Set<unknown>(own);
      operation.inputs = [
        await this.fold(operation, own),
        ...operation.inputs.filter((input) => !folded.has(input)),
      ];
    }
    return this.scratch.size > 0 ? Plan.of(plan.outputs, this.signal) : plan;
  }

  cleanUp(): void {
    this.drop([...this.scratch]);
  }

  private async fold({ operator, bytes }: Operation, reads: Read[]): Promise<Read> {
    const keysPerScript = Math.max(MIN_FOLDED_KEYS, Math.floor(SCRIPT_WORK_BYTES / (bytes + KEY_WORK_BYTES)));
    let soFar: Read[] = [];
    for (let start = 0; start < reads.length; start += keysPerScript) {
      this.signal.throwIfAborted();
      const inputs = [...soFar, ...reads.slice(start, start + keysPerScript)];
      const plan = await Plan.of([{ operator, inputs, bytes: longestOf(inputs) }], this.signal);
      const result = await this.scripts.store(plan, this.shard);
      this.scratch.add(result.key);
      this.drop(soFar.map(({ key }) => key));
      soFar = [result];
    }
    return soFar[0]!;
  }

  /**
   * This DEL goes to the replicas too, since a full sync may have copied the key to them. Nothing waits
   * for it: the key expires if it fails, and a frozen Redis would hold up the query for a second timeout.
   */
  private drop(keys: string[]): void {
    if (keys.length === 0) return;
    for (const key of keys) this.scratch.delete(key);
    void this.redis.run((client) => client.del(keys)).catch(() => undefined);
  }
}
