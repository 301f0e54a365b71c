import { Injectable } from '@nestjs/common';
import { nextTurn } from '../timers';
import { type Stretch, wholeWords } from './bits';
import { BufferPool } from './buffer-pool';
import { FoldReducer } from './fold-reducer';
import { longestOf, type Plan, type ScratchSpace } from './plan';
import { ScriptRunner } from './script-runner';
import { type Round, SliceFeed } from './slice-feed';
import { type TileInput, TileProgram } from './tile-program';
import { uniteVirtual } from './virtual-sources';

interface Tile {
  program: TileProgram;
  round: Round & TileInput;
  /** Counted from the start of the round. */
  start: number;
  bytes: number;
}

/** Runs a plan outside Redis: fetches its keys slice by slice and computes here. */
@Injectable()
export class StreamingRunner {
  private readonly buffers = new BufferPool();

  constructor(
    private readonly scripts: ScriptRunner,
    private readonly feed: SliceFeed,
  ) {}

  /** The size of each output. The last ones are written to `bitmaps` instead, as many as are given. */
  async count(
    plan: Plan,
    shard: ScratchSpace,
    signal: AbortSignal,
    bitmaps: Uint8Array[] = [],
  ): Promise<number[]> {
    const counts = plan.outputs.map(() => 0);
    for await (const { program, round, start, bytes } of this.tiles(plan, bitmaps.length, shard, 0, signal)) {
      const parts = bitmaps.map((bitmap) => bitmap.subarray(round.start + start));
      program.run(round, start, bytes, counts, parts);
    }
    return counts;
  }

  /** The same stretch of each output, tile by tile. They are overwritten once the next are asked for. */
  async *stretches(
    plan: Plan,
    shard: ScratchSpace,
    fromByte: number,
    signal: AbortSignal,
  ): AsyncGenerator<Stretch[]> {
    const tiles = this.tiles(plan, plan.outputs.length, shard, fromByte, signal);
    for await (const { program, round, start, bytes } of tiles) {
      const padded = wholeWords(bytes);
      const buffer = this.buffers.borrow(plan.outputs.length * padded);
      const copies = plan.outputs.map((_, index) =>
        buffer
          .subarray(index * padded, (index + 1) * padded)
          .fill(0, bytes)
          .subarray(0, bytes),
      );
      program.run(round, start, bytes, [], copies);
      try {
        yield copies.map((copy) => ({ start: round.start + start, bytes: copy }));
      } finally {
        this.buffers.giveBack(buffer);
      }
    }
  }

  private async *tiles(
    whole: Plan,
    copiedOutputs: number,
    shard: ScratchSpace,
    fromByte: number,
    signal: AbortSignal,
  ): AsyncGenerator<Tile> {
    const reducer = new FoldReducer(this.scripts, shard, signal);
    try {
      const plan = await reducer.reduce(await uniteVirtual(whole, signal));
      const program = await TileProgram.of(plan, copiedOutputs, signal);
      for await (const read of this.feed.rounds(plan.reads, fromByte, longestOf(plan.outputs))) {
        const round = { ...read, tables: await plan.tables() };
        for (let start = 0; start < round.bytes; start += program.tileBytes) {
          signal.throwIfAborted();
          yield { program, round, start, bytes: Math.min(program.tileBytes, round.bytes - start) };
          await nextTurn();
        }
      }
    } finally {
      reducer.cleanUp();
    }
  }
}
