import { Injectable } from '@nestjs/common';
import { RedisConnection } from '../redis/connection';
import { WritesRefusedError } from '../redis/redis-errors';
import { loadScripts } from '../redis/script';
import { bitsOfScan, type ScanReply } from './bits';
import { type Plan, type Read, type ScratchSpace, SourceLostError, type Step } from './plan';
import lua from './bitmaps.lua';

const SCRIPTS = loadScripts<{ evaluate: unknown[] | null }>(lua);

/** Longer than any query may run. */
export const SCRATCH_TTL_MS = 60_000;

// Work is measured in bytes that BITOP reads. Redis gets through this many in a few milliseconds.
export const SCRIPT_WORK_BYTES = 64 * 1024 * 1024;
export const KEY_WORK_BYTES = 40_000;
const BITCOUNT_WORK_FACTOR = 3;

type Want = { want: 'counts' | 'key' } | { want: 'bits'; fromBit: number; limit: number };

/** Runs a plan inside Redis with BITOP, as one script. */
@Injectable()
export class ScriptRunner {
  constructor(private readonly redis: RedisConnection) {}

  /** Whether the script would be short enough not to hold up Redis's other clients. */
  isShort({ reads, operations, outputs }: Plan): boolean {
    if (!this.redis.takesWrites || reads.some(({ isVirtual }) => isVirtual)) return false;
    let work = 0;
    for (const { operator, inputs, bytes } of operations) {
      if (operator === 'lookup') return false;
      work += (operator === 'minus' ? 2 : 1) * (inputs.length + 1) * (bytes + KEY_WORK_BYTES);
    }
    for (const { bytes } of outputs) work += BITCOUNT_WORK_FACTOR * bytes + KEY_WORK_BYTES;
    return work <= SCRIPT_WORK_BYTES || (operations.length === 0 && outputs.length === 1);
  }

  async count(plan: Plan, shard: ScratchSpace): Promise<number[]> {
    return (await this.run(plan, shard.scratch(), { want: 'counts' })) as number[];
  }

  async list(plan: Plan, shard: ScratchSpace, fromBit: number, limit: number): Promise<number[]> {
    const reply = await this.run(plan, shard.scratch(), { want: 'bits', fromBit, limit });
    return bitsOfScan(reply as ScanReply, fromBit, limit);
  }

  /** Leaves the result of the plan's last operation in a new scratch key. */
  async store(plan: Plan, shard: ScratchSpace): Promise<Read> {
    const scratch = shard.scratch();
    await this.run(plan, scratch, { want: 'key' });
    return {
      operator: 'read',
      key: `${scratch}:${plan.operations.length - 1}`,
      bytes: plan.outputs[0]!.bytes,
    };
  }

  private async run({ reads, operations, outputs }: Plan, scratch: string, want: Want): Promise<unknown[]> {
    const positions = new Map<Step, number>(
      [...reads, ...operations].map((step, index) => [step, index + 1]),
    );
    const positionOf = (step: Step): number => positions.get(step)!;
    const steps = [...reads.map(({ key }) => key), ...operations.map((_, index) => `${scratch}:${index}`)];
    // A key that does not exist would make the script fail while its Cluster slot migrates.
    const keys = { steps, spare: operations.length > 0 ? scratch : undefined };
    const plan = JSON.stringify({
      ...want,
      bytes: reads.map(({ bytes }) => bytes),
      operations: operations.map(({ operator, inputs }) => [operator.toUpperCase(), inputs.map(positionOf)]),
      outputs: outputs.map(positionOf),
      ttl: SCRATCH_TTL_MS,
    });
    const reply = await this.redis.binaryScript(SCRIPTS.evaluate, keys, { plan }).catch((error: unknown) => {
      // The query starts again, and then does without scripts.
      throw error instanceof WritesRefusedError ? new SourceLostError() : error;
    });
    if (reply === null) throw new SourceLostError();
    return reply;
  }
}
