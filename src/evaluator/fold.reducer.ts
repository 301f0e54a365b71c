import type { ShardKeys } from '../layout/keys';
import type { RedisConnection } from '../redis/redis.connection';
import { longestOf, type Operation, Plan, type Read } from './plan';
import { KEY_WORK_BYTES, SCRIPT_WORK_BYTES, type ScriptRunner } from './script.runner';

/** Fewer keys are fetched as fast as they are folded. */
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
    private readonly shard: ShardKeys,
    private readonly signal: AbortSignal,
  ) {}

  async reduce(plan: Plan): Promise<Plan> {
    let room = MAX_SCRATCH_BYTES;
    for (const operation of plan.operations.toSorted((a, b) => b.inputs.length - a.inputs.length)) {
      const own = operation.inputs.filter(
        (input): input is Read => input.operator === 'read' && !input.reader && plan.isUsedOnce(input),
      );
      if (own.length < MIN_FOLDED_KEYS || operation.bytes > room) continue;
      room -= operation.bytes;
      const folded = new Set<unknown>(own);
      operation.inputs = [
        await this.fold(operation, own),
        ...operation.inputs.filter((input) => !folded.has(input)),
      ];
    }
    return new Plan(plan.outputs);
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
      const result = await this.scripts.store(
        new Plan([{ operator, inputs, bytes: longestOf(inputs) }]),
        this.shard,
      );
      this.scratch.add(result.key);
      this.drop(soFar.map(({ key }) => key));
      soFar = [result];
    }
    return soFar[0]!;
  }

  /**
   * This DEL is replicated, since a snapshot may have copied the key. If it fails, the key expires.
   * Waiting for it would add a second timeout to a query whose Redis is frozen.
   */
  private drop(keys: string[]): void {
    if (keys.length === 0) return;
    for (const key of keys) this.scratch.delete(key);
    void this.redis.run((client) => client.del(keys)).catch(() => undefined);
  }
}
