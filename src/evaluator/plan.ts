import type { SliceRequest } from '../redis/slices/slice.channel';
import type { Operator, StoredSet, UserSet } from '../sets/user-set';

/** A bitmap that exists, and its length when the query began. */
export interface Source {
  readonly key: string;
  readonly bytes: number;
  /** Fetches its slices in place of GETRANGE, in one call with those of all other sources that share it. */
  readonly reader?: SourceReader;
  /** Set if `key` only names the bitmap, so that no script can read it and its reader must. */
  readonly isVirtual?: boolean;
}

export interface SourceReader {
  /** Fills the requests, and returns how many bytes each got. One that got too few restarts the query. */
  read(requests: readonly SliceRequest[]): Promise<number[]>;
}

/** The keys whose union is a stored set, in one shard. */
export type SourcesOf = (set: StoredSet) => readonly Source[];

export interface Read extends Source {
  readonly operator: 'read';
}

export interface Operation {
  readonly operator: Operator;
  readonly bytes: number;
  inputs: Step[];
}

export type Step = Read | Operation;

/** A step's result, or undefined for a set that is known to be empty. */
export type Output = Step | undefined;

/** A source became shorter while a query read it. The query must start again. */
export class SourceLostError extends Error {}

/** Turns sets into steps over one shard's keys. Equal parts become one step, and empty ones none. */
export function compile(sets: readonly UserSet[], sourcesOf: SourcesOf): Output[] {
  const compiled = new Map<UserSet, Output>();
  const bySignature = new Map<string, Step>();
  const numbers = new Map<Step, number>();

  function shared(signature: string, step: Step): Step {
    const known = bySignature.get(signature);
    if (known) return known;
    bySignature.set(signature, step);
    numbers.set(step, numbers.size);
    return step;
  }

  function combine(operator: Operator, operands: Output[]): Output {
    if (operator === 'and' ? operands.includes(undefined) : operator === 'minus' && !operands[0])
      return undefined;
    const present = operands.filter((operand) => operand !== undefined);
    const inputs = operator === 'and' || operator === 'or' ? [...new Set(present)] : present;
    if (inputs.length < 2) return inputs[0];
    const signature = `${operator} ${inputs.map((input) => numbers.get(input)).join()}`;
    return shared(signature, { operator, inputs, bytes: longestOf(inputs) });
  }

  function read(source: Source): Step {
    return shared(`read ${source.key}`, { ...source, operator: 'read' });
  }

  function visit(set: UserSet): Output {
    if (!compiled.has(set)) {
      const step =
        'operands' in set
          ? combine(set.kind, set.operands.map(visit))
          : combine('or', sourcesOf(set).map(read));
      compiled.set(set, step);
    }
    return compiled.get(set);
  }

  return sets.map(visit);
}

export function longestOf(steps: readonly Step[]): number {
  return steps.reduce((longest, step) => Math.max(longest, step.bytes), 0);
}

/** The steps behind some outputs, each after its inputs. */
export class Plan {
  readonly reads: Read[] = [];
  readonly operations: Operation[] = [];
  private readonly uses = new Map<Step, number>();

  constructor(readonly outputs: readonly Step[]) {
    for (const output of outputs) this.use(output);
  }

  isUsedOnce(step: Step): boolean {
    return this.uses.get(step) === 1;
  }

  sharesWork(): boolean {
    return [...this.uses.values()].some((uses) => uses > 1);
  }

  private use(step: Step): void {
    const uses = this.uses.get(step) ?? 0;
    this.uses.set(step, uses + 1);
    if (uses > 0) return;
    if (step.operator === 'read') {
      this.reads.push(step);
    } else {
      for (const input of step.inputs) this.use(input);
      this.operations.push(step);
    }
  }
}
