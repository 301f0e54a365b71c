import { Injectable } from '@nestjs/common';
import pMap from 'p-map';
import { bytesOfBits } from '../../layout/bits';
import { Layout, SHARD_BITS } from '../../layout/layout';
import { chunksOf, groupBy } from '../../lists';
import { IntegerIds } from '../../users/integer-ids';
import type { UserId } from '../../users/user-ids';
import { ADDED, type DayTarget, DayWriter, type WrittenDay } from './day.writer';

/** Keeps a script to about two milliseconds. */
const BITS_PER_SCRIPT = 1_000;

// A SETBIT costs Redis about as much as merging this many bytes.
const BYTES_PER_SETBIT = 128;
const MIN_MERGED_BITS = 200;

export const WRITES_AT_ONCE = { concurrency: 4 };

type Write = () => Promise<unknown>;

/** Records users whose ids are their own offsets. */
@Injectable()
export class IntegerRecorder {
  constructor(
    private readonly writer: DayWriter,
    private readonly layout: Layout,
    private readonly integers: IntegerIds,
  ) {}

  async record(eventDay: WrittenDay, ids: readonly UserId[]): Promise<void> {
    const offsets = this.integers.offsetsOf(ids);
    const highestBit = this.layout.highestBitOf(offsets);
    const writes = this.bitsByShard(offsets).flatMap(([shard, bits]) =>
      this.writesOf({ ...eventDay, shard, highestBit }, bits),
    );
    await pMap(writes, (write) => write(), WRITES_AT_ONCE);
  }

  /** Records bit by bit, which tells who was not there before. */
  async add(eventDay: WrittenDay, ids: readonly UserId[]): Promise<Set<UserId>> {
    const offsets = this.integers.offsetsOf(ids);
    const highestBit = this.layout.highestBitOf(offsets);
    const added = new Set<UserId>();
    const writes = [...groupBy(ids.keys(), (index) => this.layout.shardOf(offsets[index]!))].flatMap(
      ([shard, own]) =>
        chunksOf(own, BITS_PER_SCRIPT).map((chunk) => async () => {
          const bits = chunk.map((index) => this.layout.bitOf(offsets[index]!));
          const outcomes = await this.writer.setBits({ ...eventDay, shard, highestBit }, bits);
          chunk.forEach((index, position) => outcomes[position] === ADDED && added.add(ids[index]!));
        }),
    );
    await pMap(writes, (write) => write(), WRITES_AT_ONCE);
    return added;
  }

  private bitsByShard(offsets: readonly number[]): [shard: number, bits: readonly number[]][] {
    const { layout } = this;
    if (!layout.isSharded) return [[0, offsets]];
    const shards = [...groupBy(offsets, (offset) => layout.shardOf(offset))];
    return shards.map(([shard, own]) => [shard, own.map((offset) => layout.bitOf(offset))]);
  }

  /** Dense stretches go as bytes, and the rest bit by bit. */
  private writesOf(target: DayTarget, bits: readonly number[]): Write[] {
    if (bits.length < MIN_MERGED_BITS) return [() => this.writer.setBits(target, bits)];
    const writes: Write[] = [];
    const scattered: number[][] = [];
    for (const block of groupBy(bits, (bit) => Math.floor(bit / SHARD_BITS)).values()) {
      const start = block.reduce((a, b) => Math.min(a, b)) >>> 3;
      const end = (block.reduce((a, b) => Math.max(a, b)) >>> 3) + 1;
      if (block.length < Math.max(MIN_MERGED_BITS, (end - start) / BYTES_PER_SETBIT)) scattered.push(block);
      else writes.push(() => this.writer.mergeBytes(target, start, bytesOfBits(block, start, end)));
    }
    for (const chunk of chunksOf(scattered.flat(), BITS_PER_SCRIPT)) {
      writes.push(() => this.writer.setBits(target, chunk));
    }
    return writes;
  }
}
