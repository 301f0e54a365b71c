import { Injectable } from '@nestjs/common';
import pMap from 'p-map';
import type { Day } from '../../calendar/day';
import { Settings } from '../../config/settings';
import { UnavailableError } from '../../errors';
import { Layout, SHARD_BITS } from '../../layout/layout';
import { chunksOf, groupBy } from '../../lists';
import { Dictionary } from '../../users/dictionary';
import { IntegerIds } from '../../users/integer-ids';
import type { UserId } from '../../users/user-ids';
import { Catalog } from '../catalog/catalog';
import { type DayTarget, DayWriter } from './day.writer';

// Each of these keeps a script to about two milliseconds.
const BITS_PER_SCRIPT = 1_000;
const CLAIMS_PER_SCRIPT = 500;

// A SETBIT costs Redis about as much as merging this many bytes.
const BYTES_PER_SETBIT = 128;
const MIN_MERGED_BITS = 200;

const WRITES_AT_ONCE = { concurrency: 4 };
const DAYS_AT_ONCE = { concurrency: 2 };
const MAX_ENROLMENTS = 5;

type Write = () => Promise<void>;
type Offsets = Map<UserId, number>;

/** The users who did an event on a day. */
export interface Visits {
  event: string;
  day: Day;
  /** Asked for only when the day's turn comes, so that the others can wait in a compact form. */
  ids: () => readonly UserId[];
}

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
    const writes = this.bitsByShard(offsets).flatMap(([shard, bits]) =>
      this.writesOf({ event, day, shard, highestBit }, bits),
    );
    await pMap(writes, (write) => write(), WRITES_AT_ONCE);
  }

  /** As `record`, for many days. A string id is looked up once, however many of them it is in. */
  async recordAll(all: readonly Visits[], signal?: AbortSignal): Promise<void> {
    const events = all.map(({ event }) => event);
    const isString = this.settings.userIds === 'string';
    const offsets = isString
      ? await this.enrol(
          events,
          all.flatMap(({ ids }) => ids()),
        )
      : undefined;
    const recordDay = ({ event, day, ids }: Visits): Promise<void> => {
      signal?.throwIfAborted();
      return offsets ? this.recordStrings(event, day, ids(), offsets) : this.record(event, day, ids());
    };
    await pMap(all, recordDay, DAYS_AT_ONCE);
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
      else writes.push(() => this.writer.mergeBits(target, block, start, end));
    }
    for (const chunk of chunksOf(scattered.flat(), BITS_PER_SCRIPT)) {
      writes.push(() => this.writer.setBits(target, chunk));
    }
    return writes;
  }

  private async enrol(events: readonly string[], ids: readonly UserId[]): Promise<Offsets> {
    // First, so that a refused event leaves no ids in the dictionary.
    for (const event of new Set(events)) await this.catalog.admit(event);
    const distinct = [...new Set(ids)];
    const offsets = await this.dictionary.enrol(distinct);
    return new Map(distinct.map((id, index) => [id, offsets[index]!]));
  }

  private async recordStrings(
    event: string,
    day: Day,
    ids: readonly UserId[],
    known?: Offsets,
  ): Promise<void> {
    let pending = [...new Set(ids)];
    for (let enrolment = 0; enrolment < MAX_ENROLMENTS; enrolment++) {
      const offsets = enrolment === 0 && known ? known : await this.enrol([event], pending);
      pending = await this.claim(event, day, pending, offsets);
      if (pending.length === 0) return;
      // These users were erased meanwhile, and come back as new ones.
      await this.dictionary.forgetErased(pending);
    }
    throw new UnavailableError('Some of these users are being erased; try again shortly');
  }

  private async claim(
    event: string,
    day: Day,
    ids: readonly UserId[],
    offsetsById: Offsets,
  ): Promise<string[]> {
    const offsets = ids.map((id) => offsetsById.get(id)!);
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
