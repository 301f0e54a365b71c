import { Injectable } from '@nestjs/common';
import type { Day } from '../../calendar/day';
import { bytesOfBits } from '../../layout/bits';
import { Keys } from '../../layout/keys';
import { Layout } from '../../layout/layout';
import { type Argument, RedisConnection } from '../../redis/redis.connection';
import { loadScript, type Script } from '../../redis/script';
import type { Entry } from '../../users/hash-entries';
import type { UserId } from '../../users/user-ids';
import { Catalog } from '../catalog/catalog';
import { FormatRecord } from '../catalog/format.record';
import { Shards } from '../catalog/shards';

type RecordScript = Script<string[] | null>;

const RECORD_BITS: RecordScript = loadScript(__dirname, 'record-bits');
const RECORD_BYTES: RecordScript = loadScript(__dirname, 'record-bytes');
const RECORD_CLAIMS: RecordScript = loadScript(__dirname, 'record-claims');

export interface DayTarget {
  event: string;
  day: Day;
  shard: number;
  /** The highest bit of the whole batch, so that the key grows once. */
  highestBit: number;
}

/** A user with a string id, and the bit and dictionary entry that should be theirs. */
export interface Claim {
  id: UserId;
  bit: number;
  entry: Entry;
}

/** Sets bits in one day of one shard. Each call is one script. */
@Injectable()
export class DayWriter {
  constructor(
    private readonly redis: RedisConnection,
    private readonly keys: Keys,
    private readonly layout: Layout,
    private readonly catalog: Catalog,
    private readonly shards: Shards,
    private readonly format: FormatRecord,
  ) {}

  async setBits(target: DayTarget, bits: readonly number[]): Promise<void> {
    await this.write(RECORD_BITS, target, [], bits);
  }

  /** Sends the bits as the bytes from `start` to `end`, exclusive. */
  async mergeBits(target: DayTarget, bits: readonly number[], start: number, end: number): Promise<void> {
    await this.write(RECORD_BYTES, target, [], [start, bytesOfBits(bits, start, end)]);
  }

  /** Returns the ids that were not recorded, because their offsets are no longer theirs. */
  claimBits(target: DayTarget, claims: readonly Claim[]): Promise<string[]> {
    const hashes = claims.map(({ entry }) => entry.key);
    const args = claims.flatMap(({ bit, entry, id }) => [bit, entry.field, id]);
    return this.write(RECORD_CLAIMS, target, hashes, args);
  }

  /** For `rollcall reshard`, which admits events and writes the format record once its copy is whole. */
  async copyBytes(target: Omit<DayTarget, 'highestBit'>, bytes: Buffer): Promise<void> {
    await this.attempt(RECORD_BYTES, { ...target, highestBit: bytes.length * 8 - 1 }, 1, [], [0, bytes]);
  }

  private async write(
    script: RecordScript,
    target: DayTarget,
    moreKeys: readonly string[],
    payload: readonly Argument[],
  ): Promise<string[]> {
    // Redis is asked each time whether the shard knows the event: a copy here could outlive the data.
    const reply = await this.attempt(script, target, 0, moreKeys, payload);
    if (reply) return reply;
    await this.format.ensure();
    await this.catalog.admit(target.event);
    await this.shards.register([target.shard]);
    return (await this.attempt(script, target, 1, moreKeys, payload))!;
  }

  private attempt(
    script: RecordScript,
    { event, day, shard: index, highestBit }: DayTarget,
    isAdmitted: 0 | 1,
    moreKeys: readonly string[],
    payload: readonly Argument[],
  ): Promise<string[] | null> {
    const shard = this.keys.shard(index);
    const keys = [shard.events, shard.changes, shard.days(event), shard.day(event, day), ...shard.temporary];
    const bytes = this.layout.bytesToAllocate(highestBit);
    return this.redis.script(script, [...keys, ...moreKeys], [event, day, isAdmitted, bytes, ...payload]);
  }
}
