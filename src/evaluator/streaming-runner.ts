import { Injectable } from '@nestjs/common';
import { RedisConnection } from '../redis/connection';
import { nextTurn } from '../timers';
import { emptyBytes, type Stretch } from './bits';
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

/** Runs a plan that is too long for one script: fetches its keys slice by slice and computes here. */
@Injectable()
export class StreamingRunner {
  constructor(
    private readonly redis: RedisConnection,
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
    let room: Uint8Array[] = [];
    for await (const { program, round, start, bytes } of tiles) {
      if ((room[0]?.length ?? 0) < bytes) room = plan.outputs.map(() => emptyBytes(bytes));
      const copies = room.map((own) => own.fill(0, bytes, bytes + 3).subarray(0, bytes));
      program.run(round, start, bytes, [], copies);
      yield copies.map((copy) => ({ start: round.start + start, bytes: copy }));
    }
  }

  private async *tiles(
    whole: Plan,
    copiedOutputs: number,
    shard: ScratchSpace,
    fromByte: number,
    signal: AbortSignal,
  ): AsyncGenerator<Tile> {
    const reducer = new FoldReducer(this.redis, this.scripts, shard, signal);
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
