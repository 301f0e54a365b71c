import { chunksOf } from '../lists';
import type { Lookup, Operator, UserSet } from '../sets/user-set';
import { Turns } from '../turns';
import { longestOf, type Source, type SourcesOf, type Step } from './plan';
import { SplitMap } from './split-map';
import { childrenFirst } from './walk';

/** A step is made and planned without a pause, and the history of all events can have far more sources. */
const SOURCES_PER_UNION = 2_000;

/** A step's result, or undefined for a set that is known to be empty. */
export type Output = Step | undefined;

/** Where one shard's sets are to be found. */
export interface Bindings {
  sourcesOf: SourcesOf;
  /** The bitmaps of sets that were computed before. Those sets' own parts are not read. */
  known?: ReadonlyMap<UserSet, Uint8Array>;
  signal: AbortSignal;
}

/** Turns sets into steps over one shard's keys. Equal parts become one step, and empty ones none. */
export async function compile(
  sets: readonly UserSet[],
  { sourcesOf, known, signal }: Bindings,
): Promise<Output[]> {
  const steps = new Steps();
  const compiled = new Map<UserSet, Output>();

  const turns = new Turns(signal);
  const operandsOf = (set: UserSet): readonly UserSet[] =>
    'operands' in set && !known?.has(set) ? set.operands : [];

  for (const set of childrenFirst(sets, operandsOf)) {
    const bitmap = known?.get(set);
    if (bitmap) {
      compiled.set(set, steps.hold(bitmap));
    } else if ('operands' in set) {
      const operands = set.operands.map((operand) => compiled.get(operand));
      compiled.set(
        set,
        set.kind === 'lookup' ? steps.lookUp(set.table, operands) : steps.combine(set.kind, operands),
      );
    } else {
      const unions: Output[] = [];
      for (const sources of chunksOf(sourcesOf(set), SOURCES_PER_UNION)) {
        unions.push(steps.readAll(sources));
        if (turns.isOver) await turns.next();
      }
      compiled.set(set, steps.combine('or', unions));
    }
    if (turns.isOver) await turns.next();
  }
  return sets.map((set) => compiled.get(set));
}

/** Makes steps, and returns the earlier one when it is asked for an equal step again. */
class Steps {
  /** By their keys, which mostly end in their dates. */
  private readonly reads = new SplitMap<string, Step>((key) => key.slice(-5));
  private readonly operations = new Map<string, Step>();
  private count = 0;

  readAll(sources: readonly Source[]): Output {
    const reads = sources.map((source) =>
      this.shared(this.reads, source.key, { operator: 'read', ...source }),
    );
    return reads.length < 2 ? reads[0] : this.combine('or', reads);
  }

  hold(bitmap: Uint8Array): Output {
    if (bitmap.length === 0) return undefined;
    const number = this.count++;
    return {
      operator: 'read',
      key: `known ${number}`,
      bytes: bitmap.length,
      isVirtual: true,
      bitmap,
      number,
    };
  }

  combine(operator: Operator, operands: readonly Output[]): Output {
    if (operator === 'and' ? operands.includes(undefined) : operator === 'minus' && !operands[0])
      return undefined;
    const present = operands.filter((operand) => operand !== undefined);
    const inputs = operator === 'and' || operator === 'or' ? [...new Set(present)] : present;
    if (inputs.length < 2) return inputs[0];
    const signature = `${operator} ${inputs.map(({ number }) => number).join()}`;
    return this.shared(this.operations, signature, { operator, inputs, bytes: longestOf(inputs) });
  }

  /** Only the highest digits can be missing. */
  lookUp(table: Lookup['table'], digits: readonly Output[]): Output {
    const inputs = digits.filter((digit) => digit !== undefined);
    if (inputs.length === 0) return undefined;
    return { operator: 'lookup', table, inputs, bytes: longestOf(inputs), number: this.count++ };
  }

  private shared(made: Pick<SplitMap<string, Step>, 'get' | 'set'>, signature: string, step: Step): Step {
    const earlier = made.get(signature);
    if (earlier) return earlier;
    const numbered = Object.assign(step, { number: this.count++ });
    made.set(signature, numbered);
    return numbered;
  }
}
