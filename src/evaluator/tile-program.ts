import { sumOf } from '../lists';
import { forEachInTurns } from '../turns';
import { lookUp } from './columns';
import { countIntersections, roomForList } from './intersections';
import { BLOCK_BYTES, kernels, workspace } from './kernels';
import type { Plan, Tables } from './plan';
import { type Instruction, isWide, TileAssembler } from './tile-assembler';

// A tile is small enough that its working set stays in the processor's cache, and that the event
// loop soon gets its turn again.
const WORKING_SET_BYTES = 512 * 1024;
const WORK_BYTES_PER_TILE = 16 * 1024 * 1024;
/** With shorter tiles, calling a kernel takes longer than its work. */
const MIN_TILE_BYTES = 8 * BLOCK_BYTES;

/** A lookup takes about as long as this many kernels. */
const CALLS_PER_LOOKUP = 500;

function callsOf(instruction: Instruction): number {
  if (instruction.action === 'count') return instruction.cells.length;
  return instruction.action === 'lookup' ? CALLS_PER_LOOKUP : 1;
}

export interface TileInput {
  /** The bytes of each read. */
  slices: readonly Uint8Array[];
  tables: Tables;
}

/** A plan as kernel calls on one tile: the same few kilobytes of every key that it reads. */
export class TileProgram {
  readonly tileBytes: number;

  private constructor(
    private readonly instructions: readonly Instruction[],
    private readonly slotCount: number,
  ) {
    const calls = sumOf(instructions.map(callsOf));
    const fitting = Math.min(WORKING_SET_BYTES / slotCount, WORK_BYTES_PER_TILE / calls);
    this.tileBytes = Math.max(MIN_TILE_BYTES, Math.floor(fitting / BLOCK_BYTES) * BLOCK_BYTES);
  }

  static async of(plan: Plan, copiedOutputs: number, signal: AbortSignal): Promise<TileProgram> {
    const assembler = new TileAssembler(plan, copiedOutputs);
    await forEachInTurns(plan.operations.filter(isWide), signal, (step) => assembler.expect(step));
    await forEachInTurns(plan.steps, signal, (step) => assembler.add(step));
    return new TileProgram(assembler.instructions, assembler.slotCount);
  }

  /**
   * Computes one tile of its input. Adds the size of each counted output to
   * `counts`, and writes each copied one to the start of its place in `copies`.
   */
  run(
    { slices, tables }: TileInput,
    start: number,
    bytes: number,
    counts: number[],
    copies: readonly Uint8Array[],
  ): void {
    const length = Math.ceil(bytes / BLOCK_BYTES) * BLOCK_BYTES;
    const list = this.slotCount * length;
    const memory = workspace(list + roomForList(length));
    const slotAt = (slot: number): Uint8Array => memory.subarray(slot * length, (slot + 1) * length);
    for (const instruction of this.instructions) {
      if (instruction.action === 'count') {
        countIntersections(instruction, length, list, counts);
        continue;
      }
      if (instruction.action === 'lookup') {
        lookUp(instruction.digits.map(slotAt), tables.get(instruction.step)!, slotAt(instruction.target));
        continue;
      }
      const { action, target, first, second, third } = instruction;
      if (action === 'load') {
        const part = slices[first]!.subarray(start, start + bytes);
        memory.set(part, target * length);
        if (part.length < length) memory.fill(0, target * length + part.length, (target + 1) * length);
      } else if (action === 'copy') {
        const copy = copies[target]!;
        copy.set(memory.subarray(first * length, first * length + Math.min(bytes, copy.length)));
      } else if (action === 'orBoth') {
        kernels.orBoth(target * length, first * length, second * length, third * length, length);
      } else {
        kernels[action](target * length, first * length, second * length, length);
      }
    }
  }
}
