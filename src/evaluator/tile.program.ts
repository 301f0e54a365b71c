import { BLOCK_BYTES, type Kernel, kernels, workspace } from './kernels';
import type { Plan, Step } from './plan';

// A tile is small enough that its working set stays in the processor's cache, and that the event
// loop gets its turn again within a fraction of a millisecond.
const WORKING_SET_BYTES = 1024 * 1024;
const WORK_BYTES_PER_TILE = 4 * 1024 * 1024;
const MIN_TILE_BYTES = 4 * BLOCK_BYTES;

interface Instruction {
  kernel: Kernel;
  target: number;
  first: number;
  second: number;
}

/** A plan as kernel calls on one tile: the same few kilobytes of every key that it reads. */
export class TileProgram {
  readonly tileBytes: number;
  private readonly slots = new Map<Step, number>();
  private readonly instructions: Instruction[] = [];
  /** Each output, as two slots whose intersection it is. */
  private readonly outputs: [number, number][];

  constructor(plan: Plan) {
    for (const read of plan.reads) this.slots.set(read, this.slots.size);
    const outputs = new Set(plan.outputs);
    for (const operation of plan.operations) {
      const { operator, inputs } = operation;
      // An AND of two that is only an output needs no slot: it is counted as it is computed.
      if (operator === 'and' && inputs.length === 2 && outputs.has(operation) && plan.isUsedOnce(operation))
        continue;
      const target = this.slots.size;
      this.slots.set(operation, target);
      const [first, second = first!, ...rest] = inputs.map((input) => this.slots.get(input)!);
      this.instructions.push({ kernel: kernels[operator], target, first: first!, second });
      for (const next of rest)
        this.instructions.push({ kernel: kernels[operator], target, first: target, second: next });
    }
    this.outputs = plan.outputs.map((output) => {
      const parts = output.operator === 'read' || this.slots.has(output) ? [output, output] : output.inputs;
      return [this.slots.get(parts[0]!)!, this.slots.get(parts[1]!)!];
    });

    const calls = plan.reads.length + this.instructions.length + this.outputs.length;
    const fitting = Math.min(WORKING_SET_BYTES / this.slots.size, WORK_BYTES_PER_TILE / calls);
    this.tileBytes = Math.max(MIN_TILE_BYTES, Math.floor(fitting / BLOCK_BYTES) * BLOCK_BYTES);
  }

  /** Adds the size of each output within a tile to `counts`. `sources` has the bytes of each read. */
  count(sources: readonly Uint8Array[], start: number, bytes: number, counts: number[]): void {
    const length = this.run(sources, start, bytes);
    this.outputs.forEach(([first, second], index) => {
      counts[index]! += kernels.countBoth(first * length, second * length, length);
    });
  }

  /** The bytes of the first output within a tile. */
  bytes(sources: readonly Uint8Array[], start: number, bytes: number): Uint8Array {
    const length = this.run(sources, start, bytes);
    const [first, second] = this.outputs[0]!;
    kernels.and(0, first * length, second * length, length);
    return workspace(length).slice(0, bytes);
  }

  /** Returns the length of a slot. */
  private run(sources: readonly Uint8Array[], start: number, bytes: number): number {
    const length = Math.ceil(bytes / BLOCK_BYTES) * BLOCK_BYTES;
    const memory = workspace(this.slots.size * length);
    sources.forEach((source, slot) => {
      const part = source.subarray(start, start + bytes);
      memory.set(part, slot * length);
      if (part.length < length) memory.fill(0, slot * length + part.length, (slot + 1) * length);
    });
    for (const { kernel, target, first, second } of this.instructions) {
      kernel(target * length, first * length, second * length, length);
    }
    return length;
  }
}
