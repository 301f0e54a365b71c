import type { SliceRequest } from '../redis/slices';
import type { StoredSet } from '../sets/stored-set';
import type { Lookup, Operator } from '../sets/user-set';
import { forEachInTurns } from '../turns';
import { SplitMap } from './split-map';
import { childrenFirst } from './walk';

/** A bitmap that exists, and its length when the query began. */
export interface Source {
  readonly key: string;
  readonly bytes: number;
  /** Fetches its slices in place of GETRANGE, in one call with those of all other sources that share it. */
  readonly reader?: SourceReader;
  /** Set if `key` only names the bitmap, so that no script can read it. Its reader is a `VirtualReader`. */
  readonly isVirtual?: boolean;
  /** With a reader: every Redis key that the bits come from. Without this list, no answer that reads them is kept. */
  readonly keys?: readonly string[];
  /** The bits themselves, if they are in this process already. */
  readonly bitmap?: Uint8Array;
}

export interface SourceReader {
  /** Fills the requests, and returns how many bytes each got. One that got too few restarts the query. */
  read(requests: readonly SliceRequest[]): Promise<number[]>;
}

/** Names new scratch keys, which lie in the same Cluster slot as a plan's sources. */
export interface ScratchSpace {
  scratch(): string;
}

/** The keys whose union is a stored set, in one shard. */
export type SourcesOf = (set: StoredSet) => readonly Source[];

export interface Read extends Source {
  readonly operator: 'read';
}

export interface Operation {
  readonly operator: Operator | 'lookup';
  /** For a lookup. */
  readonly table?: Lookup['table'];
  readonly bytes: number;
  inputs: Step[];
}

/** The steps that `compile` makes are numbered. */
export type Step = (Read | Operation) & { readonly number?: number };

export const mapOfSteps = <Value>(): SplitMap<Step, Value> => new SplitMap(({ number = 0 }) => number >>> 12);

export type Tables = ReadonlyMap<Step, Uint8Array>;

/** A source became shorter while a query read it. The query must start again. */
export class SourceLostError extends Error {}

export function longestOf(steps: readonly { bytes: number }[]): number {
  return steps.reduce((longest, step) => Math.max(longest, step.bytes), 0);
}

export const inputsOf = (step: Step): readonly Step[] => (step.operator === 'read' ? [] : step.inputs);

/** The steps behind some outputs, each after its inputs. */
export class Plan {
  readonly steps: Step[] = [];
  readonly reads: Read[] = [];
  readonly operations: Operation[] = [];
  private readonly lookups: Operation[] = [];
  /** Whether any step's result is needed twice. */
  sharesWork = false;
  private readonly uses = mapOfSteps<number>();

  private constructor(readonly outputs: readonly Step[]) {}

  static async of(outputs: readonly Step[], signal: AbortSignal): Promise<Plan> {
    const plan = new Plan(outputs);
    await forEachInTurns(childrenFirst(outputs, inputsOf, mapOfSteps()), signal, (step) => plan.add(step));
    await forEachInTurns(outputs, signal, (output) => plan.use(output));
    return plan;
  }

  /** The table of each lookup, for the digits that have been read so far. */
  async tables(): Promise<Tables> {
    return new Map(await Promise.all(this.lookups.map(async (step) => [step, await step.table!()] as const)));
  }

  /** How often a step is an input or an output. */
  usesOf(step: Step): number {
    return this.uses.get(step) ?? 0;
  }

  private add(step: Step): void {
    this.steps.push(step);
    if (step.operator === 'read') this.reads.push(step);
    else this.operations.push(step);
    if (step.operator === 'lookup') this.lookups.push(step);
    for (const input of inputsOf(step)) this.use(input);
  }

  private use(step: Step): void {
    const uses = this.usesOf(step) + 1;
    this.uses.set(step, uses);
    this.sharesWork ||= uses > 1;
  }
}
