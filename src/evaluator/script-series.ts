import { groupBy } from '../lists';
import { forEachInTurns } from '../turns';
import {
  bytesOf,
  CAUTIOUS,
  type Costs,
  KEY_WORK_BYTES,
  MIN_FOLDED_KEYS,
  SCRIPT_WORK_BYTES,
  workToAllocate,
  workToCombine,
  workToCount,
  workToGrow,
} from './costs';
import { longestOf, type Operation, Plan, type Read, type Step } from './plan';

/** The most scratch that the inputs of one operation should take, so that its memory is soon used again. */
const MAX_INPUT_SCRATCH_BYTES = 4 * 1024 * 1024;

/** A round trip, and the planning and parsing of a script. */
const WORK_PER_SCRIPT = SCRIPT_WORK_BYTES / 12;

type WorkBy = (costs: Costs) => number;

/** An operation is computed into a scratch key of its own, which is dropped after its last use. */
export type Command =
  | { action: 'compute'; step: Operation; inputs: Step[] }
  | { action: 'output'; step: Step; position: number }
  | { action: 'drop'; step: Operation };

/**
 * A plan, cut into scripts that are each short. Writes can fall between two of them, so a source is read by one script
 * alone, which copies it if a later one needs it too. Sources that share a reader, as a trait's digits do, count as one.
 */
export class ScriptSeries {
  readonly scripts: Command[][] = [[]];
  /** The work of all scripts, on the server that will run them. */
  work = 0;
  /** The work of the longest script, at worst. */
  longestWork = 0;
  /** The most that the scratch keys hold at once. */
  peakBytes = 0;

  private scriptWork = 0;
  private heldBytes = 0;
  private readonly usesLeft = new Map<Step, number>();
  private readonly copies = new Map<Step, Operation>();
  /** The sources that the last script has read, and that are still needed. */
  private readonly toCopy = new Set<Read>();
  /** The bytes of those that several steps use. The others are a trait's digits, which are mostly used up before the script ends. */
  private bytesToCopy = 0;
  private readonly unreadByReader: Map<Read['reader'], Read[]>;

  private constructor(
    private readonly plan: Plan,
    private readonly costs: Costs,
  ) {
    const withReader = plan.reads.filter(({ reader }) => reader);
    this.unreadByReader = groupBy(withReader, ({ reader }) => reader);
  }

  static async of(whole: Plan, costs: Costs, signal: AbortSignal): Promise<ScriptSeries> {
    const plan = await narrowed(whole, signal);
    const series = new ScriptSeries(plan, costs);
    const positions = new Map(plan.outputs.map((output, position) => [output, position]));
    await forEachInTurns(plan.steps, signal, (step) => {
      if (step.operator !== 'read') series.compute(step);
      if (positions.has(step)) series.output(step, positions.get(step)!);
    });
    return series;
  }

  private compute(step: Operation): void {
    const sources = new Set(step.inputs.flatMap((input) => this.firstReadBy(input)));
    this.makeRoom((costs) => workToCombine(step, costs), step.bytes + this.sharedBytesOf([...sources]));
    this.write(
      step,
      step.inputs.map((input) => this.copies.get(input) ?? input),
    );
    for (const input of step.inputs) this.use(input);
  }

  private output(step: Step, position: number): void {
    const workBy: WorkBy = (costs) => workToCount(step, costs);
    this.makeRoom(workBy, 0);
    this.add({ action: 'output', step: this.copies.get(step) ?? step, position });
    this.spend(workBy);
    this.use(step);
  }

  /** Begins a new script if the last one has no room for some work, and for the memory that it and the copies take. */
  private makeRoom(workBy: WorkBy, bytes: number): void {
    const work = this.atWorst(workBy);
    const allocation = workToGrow(this.heldBytes + this.bytesToCopy + bytes, this.peakBytes);
    if (this.scriptWork === 0 || this.scriptWork + work + allocation <= SCRIPT_WORK_BYTES) return;
    for (const read of this.toCopy) {
      const copy: Operation = { operator: 'or', inputs: [read], bytes: read.bytes };
      this.write(copy, copy.inputs);
      this.copies.set(read, copy);
    }
    this.toCopy.clear();
    this.bytesToCopy = 0;
    this.scripts.push([]);
    this.scriptWork = 0;
    this.work += WORK_PER_SCRIPT;
  }

  private write(step: Operation, inputs: Step[]): void {
    this.add({ action: 'compute', step, inputs });
    this.heldBytes += step.bytes;
    this.spend((costs) => workToCombine(step, costs) + workToAllocate(step, this.heldBytes, this.peakBytes));
    this.peakBytes = Math.max(this.peakBytes, this.heldBytes);
  }

  /** Notes one use of a step, and drops its scratch key after the last. */
  private use(step: Step): void {
    const sources = this.firstReadBy(step);
    for (const source of sources) this.toCopy.add(source);
    this.bytesToCopy += this.sharedBytesOf(sources);
    if (step.operator === 'read') this.unreadByReader.delete(step.reader);

    const usesLeft = (this.usesLeft.get(step) ?? this.plan.usesOf(step)) - 1;
    this.usesLeft.set(step, usesLeft);
    if (usesLeft > 0) return;
    this.usesLeft.delete(step);
    if (step.operator === 'read' && this.toCopy.delete(step)) this.bytesToCopy -= this.sharedBytesOf([step]);
    const scratch = step.operator === 'read' ? this.copies.get(step) : step;
    if (!scratch) return;
    this.add({ action: 'drop', step: scratch });
    this.heldBytes -= step.bytes;
  }

  /** The sources that a use of this step would read for the first time. */
  private firstReadBy(step: Step): Read[] {
    if (step.operator !== 'read') return [];
    if (step.reader) return this.unreadByReader.get(step.reader) ?? [];
    return this.usesLeft.has(step) ? [] : [step];
  }

  private sharedBytesOf(sources: readonly Read[]): number {
    return bytesOf(sources.filter((source) => this.plan.usesOf(source) > 1));
  }

  private add(command: Command): void {
    this.scripts.at(-1)!.push(command);
  }

  private spend(workBy: WorkBy): void {
    this.work += workBy(this.costs);
    this.scriptWork += this.atWorst(workBy);
    this.longestWork = Math.max(this.longestWork, this.scriptWork);
  }

  /** A server that should be quick gets no longer scripts, since its processor may have no vector instructions. */
  private atWorst(workBy: WorkBy): number {
    return Math.max(workBy(CAUTIOUS), workBy(this.costs));
  }
}

/** An equal plan, in which each wide operation is a chain of narrow ones. */
async function narrowed(plan: Plan, signal: AbortSignal): Promise<Plan> {
  const chains = new Map<Step, Step>();
  const replaced = (step: Step): Step => chains.get(step) ?? step;
  await forEachInTurns(plan.operations, signal, (operation) => {
    const chain = chainOf(operation, plan, replaced);
    if (chain.inputs.some((input, index) => input !== operation.inputs[index])) chains.set(operation, chain);
  });
  return chains.size > 0 ? Plan.of(plan.outputs.map(replaced), signal) : plan;
}

/** Each link takes the one before it, and as many more inputs as suit one script. */
function chainOf(
  { operator, inputs: all, bytes }: Operation,
  plan: Plan,
  replaced: (step: Step) => Step,
): Operation {
  const maxInputs = 1 + Math.max(MIN_FOLDED_KEYS, Math.floor(SCRIPT_WORK_BYTES / (bytes + KEY_WORK_BYTES)));
  let [inputs, scratchBytes]: [Step[], number] = [[], 0];
  for (const input of all) {
    const ownBytes = input.operator === 'read' && plan.usesOf(input) === 1 ? 0 : input.bytes;
    const isFull = inputs.length === maxInputs || scratchBytes + ownBytes > MAX_INPUT_SCRATCH_BYTES;
    if (isFull && inputs.length > 1)
      [inputs, scratchBytes] = [[{ operator, inputs, bytes: longestOf(inputs) }], 0];
    inputs.push(replaced(input));
    scratchBytes += ownBytes;
  }
  return { operator, inputs, bytes };
}
