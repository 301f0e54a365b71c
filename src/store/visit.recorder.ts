import { Injectable } from '@nestjs/common';
import pMap from 'p-map';
import { Layout, SHARD_BITS } from '../bitmap/layout';
import type { Day } from '../calendar/day';
import { Settings } from '../config/settings';
import { UnavailableError } from '../errors';
import { chunksOf, groupBy } from '../lists';
import { Dictionary } from '../users/dictionary';
import { IntegerIds } from '../users/integer-ids';
import type { UserId } from '../users/user-ids';
import { Catalog } from './catalog';
import { type DayTarget, DayWriter } from './day.writer';

// Each of these keeps a script to about two milliseconds.
const BITS_PER_SCRIPT = 1_000;
const CLAIMS_PER_SCRIPT = 500;

// A SETBIT costs Redis about as much as merging this many bytes.
const BYTES_PER_SETBIT = 128;
const MIN_MERGED_BITS = 200;

const WRITES_AT_ONCE = { concurrency: 4 };
const MAX_ENROLMENTS = 5;

type Write = () => Promise<void>;

/** Records that users were active on a day, in the fastest way that their ids allow. */
@Injectable()
export class VisitRecorder {
  constructor(
    private readonly writer: DayWriter,
    private readonly layout: Layout,
    private readonly integers: IntegerIds,
    private readonly dictionary: Dictionary,
    private readonly catalog: Catalog,
    private readonly settings: Settings,
  ) {}

  /** Resolves once Redis has every bit. After a failure some may be set; recording again is safe. */
  async record(event: string, day: Day, ids: readonly UserId[]): Promise<void> {
    if (ids.length === 0) return;
    if (this.settings.userIds === 'string') return this.recordStrings(event, day, ids);

    const offsets = this.integers.offsetsOf(ids);
    const highestBit = this.highestBitOf(offsets);
    const writes = [...groupBy(offsets, (offset) => this.layout.shardOf(offset))].flatMap(([shard, own]) => {
      const bits = shard === 0 ? own : own.map((offset) => this.layout.bitOf(offset));
      return this.writesOf({ event, day, shard, highestBit }, bits);
    });
    await pMap(writes, (write) => write(), WRITES_AT_ONCE);
  }

  /** Dense stretches go as bytes, and the rest bit by bit. */
  private writesOf(target: DayTarget, bits: number[]): Write[] {
    if (bits.length < MIN_MERGED_BITS) return [() => this.writer.setBits(target, bits)];
    const writes: Write[] = [];
    const scattered: number[][] = [];
    for (const block of groupBy(bits, (bit) => Math.floor(bit / SHARD_BITS)).values()) {
      const start = block.reduce((a, b) => Math.min(a, b)) >>> 3;
      const end = (block.reduce((a, b) => Math.max(a, b)) >>> 3) + 1;
      if (block.length < Math.max(MIN_MERGED_BITS, (end - start) / BYTES_PER_SETBIT)) scattered.push(block);
      else writes.push(() => this.writer.mergeBits(target, block, start, end));
    }
    for (const chunk of chunksOf(scattered.flat(), BITS_PER_SCRIPT)) {
      writes.push(() => this.writer.setBits(target, chunk));
    }
    return writes;
  }

  private async recordStrings(event: string, day: Day, ids: readonly UserId[]): Promise<void> {
    // First, so that a refused event leaves no ids in the dictionary.
    await this.catalog.admit(event);
    let pending = [...new Set(ids)];
    for (let enrolment = 0; enrolment < MAX_ENROLMENTS; enrolment++) {
      pending = await this.claim(event, day, pending);
      if (pending.length === 0) return;
      // These users were erased meanwhile, and come back as new ones.
      await this.dictionary.forgetErased(pending);
    }
    throw new UnavailableError('Some of these users are being erased; try again shortly');
  }

  private async claim(event: string, day: Day, ids: readonly UserId[]): Promise<string[]> {
    const offsets = await this.dictionary.enrol(ids);
    const highestBit = this.highestBitOf(offsets);
    const claims = offsets.map((offset, index) => ({
      id: ids[index]!,
      bit: this.layout.bitOf(offset),
      entry: this.dictionary.entryOfOffset(offset),
    }));
    const writes = [...groupBy(claims, ({ entry }) => entry.group)].flatMap(([shard, own]) =>
      chunksOf(own, CLAIMS_PER_SCRIPT).map(
        (chunk) => () => this.writer.claimBits({ event, day, shard, highestBit }, chunk),
      ),
    );
    return (await pMap(writes, (write) => write(), WRITES_AT_ONCE)).flat();
  }

  private highestBitOf(offsets: readonly number[]): number {
    return Math.min(
      offsets.reduce((a, b) => Math.max(a, b)),
      this.layout.bitsPerShard - 1,
    );
  }
}
