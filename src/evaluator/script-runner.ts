import { Injectable } from '@nestjs/common';
import { infoOfMasters, RedisConnection } from '../redis/connection';
import { WritesRefusedError } from '../redis/redis-errors';
import { loadScripts, type ScriptInput } from '../redis/script';
import { bitsOfScan, type ScanReply } from './bits';
import {
  CAUTIOUS,
  type Costs,
  costsOf,
  estimate,
  isShort,
  MAX_SCRATCH_BYTES,
  SCRIPT_WORK_BYTES,
} from './costs';
import { type Plan, type Read, type ScratchSpace, SourceLostError, type Step } from './plan';
import { type Command, ScriptSeries } from './script-series';
import lua from './bitmaps.lua';

const SCRIPTS = loadScripts<{ evaluate: unknown[] | null }>(lua);

/** Longer than any query may run. */
export const SCRATCH_TTL_MS = 60_000;

const OPERATORS = new Set(['and', 'or', 'xor', 'minus']);

/** A script's copies come on top of its share of the plan. */
const LONGEST_SCRIPT_WORK = 1.5 * SCRIPT_WORK_BYTES;

type Want = { want: 'count' | 'key' } | { want: 'bits'; fromBit: number; limit: number };

/** Runs a plan inside Redis with BITOP, as one short script after another. */
@Injectable()
export class ScriptRunner {
  private known?: { costs: Costs; interruptions: number };
  /** The queries, by their signals, whose scratch has vanished. A full server that evicts would take it again. */
  private readonly lostScratch = new WeakSet<AbortSignal>();

  constructor(private readonly redis: RedisConnection) {}

  /** Without scratch, a query streams all its keys. */
  mayUseScratch(signal: AbortSignal): boolean {
    return this.redis.takesWrites && !this.lostScratch.has(signal);
  }

  /** The scripts of a plan that takes Redis a few milliseconds in all. */
  async seriesIfShort(plan: Plan, signal: AbortSignal): Promise<ScriptSeries | undefined> {
    return isShort(plan) && this.canRun(plan, signal) ? ScriptSeries.of(plan, CAUTIOUS, signal) : undefined;
  }

  /** The scripts of any plan that Redis counts sooner than it could be streamed. */
  async seriesIfQuicker(plan: Plan, signal: AbortSignal): Promise<ScriptSeries | undefined> {
    if (!this.canRun(plan, signal)) return undefined;
    if (isShort(plan)) return ScriptSeries.of(plan, CAUTIOUS, signal);
    const costs = await this.costs();
    const { inRedis, streamed } = await estimate(plan, costs, signal);
    if (inRedis > streamed) return undefined;
    const series = await ScriptSeries.of(plan, costs, signal);
    const isBounded = series.peakBytes <= MAX_SCRATCH_BYTES && series.longestWork <= LONGEST_SCRIPT_WORK;
    return isBounded && series.work <= streamed ? series : undefined;
  }

  async count(series: ScriptSeries, shard: ScratchSpace, signal: AbortSignal): Promise<number[]> {
    return (await this.run(series, shard, signal, { want: 'count' })) as number[];
  }

  async list(
    series: ScriptSeries,
    shard: ScratchSpace,
    signal: AbortSignal,
    { fromBit, limit }: { fromBit: number; limit: number },
  ): Promise<number[]> {
    const [reply] = await this.run(series, shard, signal, { want: 'bits', fromBit, limit });
    return bitsOfScan(reply as ScanReply, fromBit, limit);
  }

  /** Leaves the result of a plan's one operation in a new scratch key, which the caller must drop. */
  async store(plan: Plan, shard: ScratchSpace, signal: AbortSignal): Promise<Read> {
    const series = await ScriptSeries.of(plan, CAUTIOUS, signal);
    // The last command would drop the result.
    series.scripts.at(-1)!.pop();
    const [key] = await this.run(series, shard, signal, { want: 'key' });
    return { operator: 'read', key: String(key), bytes: plan.outputs[0]!.bytes };
  }

  /**
   * This DEL goes to the replicas too, since a full sync may have copied the keys to them. Nothing waits
   * for it: they expire if it fails, and a frozen Redis would hold up the query for a second timeout.
   */
  drop(keys: string[], signal: AbortSignal): void {
    if (keys.length === 0) return;
    this.redis
      .run((client) => client.del(keys))
      .then((found) => {
        if (found < keys.length) this.lostScratch.add(signal);
      })
      .catch(() => undefined);
  }

  private canRun({ reads, operations }: Plan, signal: AbortSignal): boolean {
    return (
      this.mayUseScratch(signal) &&
      !reads.some(({ isVirtual }) => isVirtual) &&
      operations.every(({ operator }) => OPERATORS.has(operator))
    );
  }

  /** The masters' costs, which a failover may change. Whether to use DIFF, each script decides on its own server. */
  private async costs(): Promise<Costs> {
    const { interruptions, isWhole } = this.redis;
    if (this.known?.interruptions !== interruptions && isWhole) {
      this.known = { costs: costsOf(await infoOfMasters(this.redis, 'server')), interruptions };
    }
    return this.known?.costs ?? CAUTIOUS;
  }

  /** Returns what was wanted of each output. */
  private async run(
    { scripts }: ScriptSeries,
    shard: ScratchSpace,
    signal: AbortSignal,
    want: Want,
  ): Promise<unknown[]> {
    const scratch = new ScratchKeys(shard.scratch());
    const results: unknown[] = [];
    let held: string[] = [];
    try {
      for (const commands of scripts) {
        signal.throwIfAborted();
        const { keys, args } = inputOf(commands, scratch, want);
        const reply = await this.redis.binaryScript(SCRIPTS.evaluate, keys, args);
        if (reply === null) throw new SourceLostError();
        held = scratch.held;
        const outputs = commands.filter((command) => command.action === 'output');
        outputs.forEach(({ position }, index) => (results[position] = reply[index]));
      }
      return results;
    } catch (error) {
      this.drop(held, signal);
      // The query starts again, and then does without scripts.
      throw error instanceof WritesRefusedError ? new SourceLostError() : error;
    }
  }
}

/** Names the key of each step. No name is written twice, and its length is known, so its loss is always noticed. */
class ScratchKeys {
  private readonly names = new Map<Step, string>();
  private count = 0;

  constructor(readonly prefix: string) {}

  get held(): string[] {
    return [...this.names.values()];
  }

  keyOf(step: Step): string {
    if (step.operator === 'read') return step.key;
    if (!this.names.has(step)) this.names.set(step, `${this.prefix}:${this.count++}`);
    return this.names.get(step)!;
  }

  forget(step: Step): void {
    this.names.delete(step);
  }
}

/** What bitmaps.lua's `evaluate` takes. */
function inputOf(commands: readonly Command[], scratch: ScratchKeys, want: Want): Required<ScriptInput> {
  const computed = new Set<Step>(commands.flatMap(({ action, step }) => (action === 'compute' ? step : [])));
  const named = commands.flatMap((command) => (command.action === 'compute' ? command.inputs : command.step));
  const given = [...new Set(named)].filter((step) => !computed.has(step));
  const positions = new Map([...given, ...computed].map((step, index) => [step, index + 1]));
  const positionOf = (step: Step): number => positions.get(step)!;
  const steps = [...positions.keys()].map((step) => scratch.keyOf(step));
  for (const { action, step } of commands) if (action === 'drop') scratch.forget(step);
  const plan = JSON.stringify({
    ...want,
    bytes: given.map(({ bytes }) => bytes),
    commands: commands.map((command) =>
      command.action === 'compute'
        ? [command.step.operator.toUpperCase(), positionOf(command.step), command.inputs.map(positionOf)]
        : [command.action, positionOf(command.step)],
    ),
    ttl: SCRATCH_TTL_MS,
  });
  // A key that does not exist would make the script fail while its Cluster slot migrates.
  return { keys: { steps, spare: computed.size > 0 ? scratch.prefix : undefined }, args: { plan } };
}
