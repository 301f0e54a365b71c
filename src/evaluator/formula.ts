import type { UserSet } from '../sets/user-set';
import type { Turns } from '../turns';
import { compile } from './compile';
import { longestOf, Plan } from './plan';
import { TileProgram } from './tile-program';

/** Counts sets that are made of bitmaps in this process. It is compiled once, and then serves every shard. */
export class Formula {
  private constructor(
    private readonly program: TileProgram,
    /** The position among the inputs of each of the program's reads. */
    private readonly reads: readonly number[],
    /** The position among the program's outputs of each set; undefined for a set that is always empty. */
    private readonly outputs: readonly (number | undefined)[],
  ) {}

  static async of(
    sets: readonly UserSet[],
    inputs: readonly UserSet[],
    signal: AbortSignal,
  ): Promise<Formula> {
    const standIns: Uint8Array[] = inputs.map(() => new Uint8Array(1));
    const known = new Map(inputs.map((input, position) => [input, standIns[position]!]));
    const outputs = await compile(sets, { known, sourcesOf: () => [], signal });
    const steps = [...new Set(outputs)].filter((output) => output !== undefined);
    const plan = await Plan.of(steps, signal);
    const read = plan.reads.map(({ bitmap }) => bitmap!);
    const program = await TileProgram.of(plan, 0, signal);
    return new Formula(program, positionsOf(read, standIns) as number[], positionsOf(outputs, steps));
  }

  /** The size of each set, from a bitmap for each input. */
  async count(bitmaps: readonly Uint8Array[], turns: Turns): Promise<number[]> {
    const { program, reads, outputs } = this;
    const input = { slices: reads.map((position) => bitmaps[position]!), tables: new Map() };
    const end = longestOf(bitmaps.map(({ length }) => ({ bytes: length })));
    const counts = outputs.map(() => 0);
    for (let start = 0; start < end; start += program.tileBytes) {
      program.run(input, start, Math.min(program.tileBytes, end - start), counts, []);
      if (turns.isOver) await turns.next();
    }
    return outputs.map((output) => (output === undefined ? 0 : counts[output]!));
  }
}

function positionsOf<Item>(items: readonly Item[], all: readonly Item[]): (number | undefined)[] {
  const positions = new Map(all.map((item, position) => [item, position]));
  return items.map((item) => positions.get(item));
}
