import { Injectable } from '@nestjs/common';
import pMap from 'p-map';
import { bytesOfBits } from '../../evaluator/bits';
import { Layout, SHARD_BITS } from '../../users/layout';
import { chunksOf, groupBy } from '../../lists';
import { IntegerIds } from '../../users/integer-ids';
import type { UserId } from '../../users/user-ids';
import { ADDED, DayWriter, type WrittenDay } from '../kinds/days/day-writer';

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

  record(eventDay: WrittenDay, ids: readonly UserId[]): Promise<void> {
    return this.recordOffsets(eventDay, new Uint32Array(this.integers.offsetsOf(ids)));
  }

  /** Sorts the offsets in place. Dense stretches go as bytes, and the rest bit by bit. */
  async recordOffsets(eventDay: WrittenDay, offsets: Uint32Array): Promise<void> {
    const { layout, writer } = this;
    const blocks = blocksOf(offsets.sort());
    const highestBit = layout.highestBitOf([offsets.at(-1)!]);
    const writes: Write[] = [];
    for (const [shard, own] of groupBy(blocks, (block) => layout.shardOf(block[0]!))) {
      const [target, base] = [{ ...eventDay, shard, highestBit }, layout.offsetOf(shard, 0)];
      const scattered: number[] = [];
      for (const block of own) {
        const [start, end] = [block[0]! >>> 3, (block.at(-1)! >>> 3) + 1];
        if (block.length >= Math.max(MIN_MERGED_BITS, (end - start) / BYTES_PER_SETBIT)) {
          writes.push(() => writer.mergeBytes(target, start - base / 8, bytesOfBits(block, start, end)));
        } else for (const offset of block) scattered.push(offset - base);
      }
      for (const bits of chunksOf(scattered, BITS_PER_SCRIPT))
        writes.push(() => writer.setBits(target, bits));
    }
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
}

/** Cuts sorted offsets into the stretches that shards would hold. */
function blocksOf(offsets: Uint32Array): Uint32Array[] {
  const blocks: Uint32Array[] = [];
  for (let [start, end] = [0, 0]; start < offsets.length; start = end) {
    const limit = (Math.floor(offsets[start]! / SHARD_BITS) + 1) * SHARD_BITS;
    while (end < offsets.length && offsets[end]! < limit) end++;
    blocks.push(offsets.subarray(start, end));
  }
  return blocks;
}
