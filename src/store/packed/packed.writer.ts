import { Injectable } from '@nestjs/common';
import type { EventDay } from '../../layout/day.pattern';
import { Keys, type ShardKeys } from '../base/keys';
import { Layout } from '../../users/layout';
import { chunksOf, groupBy } from '../../lists';
import { RedisConnection } from '../../redis/connection';
import { loadScript } from '../../redis/script';
import { Dictionary } from '../base/dictionary/dictionary';
import type { UserId } from '../../users/user-ids';
import { DayWriter } from '../kinds/days/day-writer';
import { ShardWriter } from '../base/write';
import { FORMAT_WITH_MOVES } from '../base/changes';
import { DayUnpacker } from './day.unpacker';
import type { PackedDay } from './packed.day';
import { PackedPieces } from '../kinds/packed/pieces';
import { pieceNumberOf } from './piece';

const RECORD = loadScript<0 | 1 | null>(__dirname, 'record-packed');

/** Keeps a script to about two milliseconds. */
const CLAIMS_PER_SCRIPT = 1_000;

interface User {
  id: UserId;
  offset: number;
}

/** Records users of an old day straight into its packed part, so that an import needs no plain key. */
@Injectable()
export class PackedWriter {
  constructor(
    private readonly redis: RedisConnection,
    private readonly keys: Keys,
    private readonly layout: Layout,
    private readonly pieces: PackedPieces,
    private readonly unpacker: DayUnpacker,
    private readonly dictionary: Dictionary,
    private readonly shardWriter: ShardWriter,
    private readonly dayWriter: DayWriter,
  ) {}

  /** Returns those who are left for the plain key: where the day is dense, or something else writes to it. */
  async record(eventDay: EventDay, ids: readonly UserId[], offsets: readonly number[]): Promise<User[]> {
    const left: User[][] = [];
    const users = ids.map((id, index) => ({ id, offset: offsets[index]! }));
    for (const [index, own] of groupBy(users, ({ offset }) => this.layout.shardOf(offset))) {
      if (!(await this.recordIn(this.keys.shard(index), eventDay, own))) left.push(own);
    }
    return left.flat();
  }

  /** Stores a day's edits, which may add users. Returns false if they could not be stored just now. */
  async save(day: PackedDay, claims: readonly User[] = []): Promise<boolean> {
    const entries = claims.map(({ offset }) => this.dictionary.entryOfOffset(offset));
    const edits = day.takeEdits();
    const reply = await this.shardWriter.write({
      shard: day.shard,
      script: RECORD,
      keys: [...entries.map(({ key }) => key), ...edits.keys],
      args: [...entries.flatMap(({ field }, index) => [field, claims[index]!.id]), ...edits.args],
      version: FORMAT_WITH_MOVES,
      register: () => this.dayWriter.register(day.eventDay),
    });
    return reply === 1;
  }

  private async recordIn(shard: ShardKeys, eventDay: EventDay, users: User[]): Promise<boolean> {
    const [isPlain, day] = await Promise.all([
      this.redis.run((client) => client.exists(shard.day(eventDay.event, eventDay.day))),
      this.pieces.open(shard, eventDay),
    ]);
    if (isPlain) return false;
    const highestBit = this.layout.highestBitOf(users.map(({ offset }) => offset));
    this.add(day, users);
    if (!day.halves(this.layout.bytesToAllocate(highestBit))) {
      await this.unpacker.unpack(shard, eventDay);
      return false;
    }
    if (typeof users[0]!.id === 'number') return this.save(day);

    // A string id's bit is set by the same script that checks who owns its offset.
    day.discardEdits();
    for (const claims of chunksOf(
      users.toSorted((a, b) => a.offset - b.offset),
      CLAIMS_PER_SCRIPT,
    )) {
      this.add(day, claims);
      if (!(await this.save(day, claims))) return false;
    }
    return true;
  }

  private add(day: PackedDay, users: readonly User[]): void {
    const bits = users.map(({ offset }) => this.layout.bitOf(offset));
    for (const [number, own] of groupBy(bits, pieceNumberOf)) day.change(number, own, true);
  }
}
