import { setImmediate as nextTurn } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import pMap from 'p-map';
import { RedisConnection } from '../redis/redis.connection';
import type { Stretch } from './bits';
import { FoldReducer } from './fold.reducer';
import type { ShardKeys } from './keys';
import { longestOf, type Plan, type Read, SourceLostError } from './plan';
import { ScriptRunner } from './script.runner';
import { TileProgram } from './tile.program';

/** Held in memory at a time, of all keys together. */
const SLICE_TOTAL_BYTES = 4 * 1024 * 1024;
const MIN_SLICE_BYTES = 4096;
const MAX_SLICE_BYTES = 128 * 1024;
/** A login's reply queues behind these on the shared connection. */
const BYTES_IN_FLIGHT = 512 * 1024;
const NO_BYTES = new Uint8Array();

interface Tile {
  program: TileProgram;
  /** One slice of each key, and where in the keys the slices begin. */
  slices: Uint8Array[];
  sliceStart: number;
  start: number;
  bytes: number;
}

/** Runs a plan that is too long for one script: fetches its keys slice by slice and computes here. */
@Injectable()
export class StreamingRunner {
  constructor(
    private readonly redis: RedisConnection,
    private readonly scripts: ScriptRunner,
  ) {}

  async count(plan: Plan, shard: ShardKeys, signal: AbortSignal): Promise<number[]> {
    const counts = plan.outputs.map(() => 0);
    for await (const { program, slices, start, bytes } of this.tiles(plan, shard, 0, signal)) {
      program.count(slices, start, bytes, counts);
    }
    return counts;
  }

  async *stretches(
    plan: Plan,
    shard: ShardKeys,
    fromByte: number,
    signal: AbortSignal,
  ): AsyncGenerator<Stretch> {
    for await (const { program, slices, sliceStart, start, bytes } of this.tiles(
      plan,
      shard,
      fromByte,
      signal,
    )) {
      yield { start: sliceStart + start, bytes: program.bytes(slices, start, bytes) };
    }
  }

  private async *tiles(
    whole: Plan,
    shard: ShardKeys,
    fromByte: number,
    signal: AbortSignal,
  ): AsyncGenerator<Tile> {
    const reducer = new FoldReducer(this.redis, this.scripts, shard, signal);
    try {
      const plan = await reducer.reduce(whole);
      const program = new TileProgram(plan);
      const end = longestOf(plan.outputs);
      const fairShare = Math.floor(SLICE_TOTAL_BYTES / plan.reads.length);
      const sliceBytes = Math.min(MAX_SLICE_BYTES, Math.max(MIN_SLICE_BYTES, fairShare));
      const concurrency = Math.ceil(BYTES_IN_FLIGHT / sliceBytes);

      for (let sliceStart = fromByte; sliceStart < end; sliceStart += sliceBytes) {
        const length = Math.min(sliceBytes, end - sliceStart);
        const slices = await pMap(plan.reads, (read) => this.fetch(read, sliceStart, length), {
          concurrency,
        });
        for (let start = 0; start < length; start += program.tileBytes) {
          signal.throwIfAborted();
          yield { program, slices, sliceStart, start, bytes: Math.min(program.tileBytes, length - start) };
          await nextTurn();
        }
      }
    } finally {
      await reducer.cleanUp();
    }
  }

  private async fetch({ key, bytes }: Read, start: number, length: number): Promise<Uint8Array> {
    const end = Math.min(start + length, bytes);
    if (end <= start) return NO_BYTES;
    const slice = await this.redis.run((client) => client.getrangeBuffer(key, start, end - 1));
    if (slice.length < end - start) throw new SourceLostError();
    return slice;
  }
}
