import { Injectable } from '@nestjs/common';
import type { Day } from '../../../calendar/day';
import type { EventDay } from '../../../layout/day.pattern';
import type { ShardKeys } from '../../base/keys';
import { RedisConnection } from '../../../redis/connection';
import { loadScript } from '../../../redis/script';
import { SliceReader } from '../../../redis/slices';
import { ALL_DAYS } from '../../../sets/user-set';
import { DayKeys } from '../../days/day.keys';
import { FormatRecord } from '../../base/format/format-record';
import { FORMAT_WITH_MOVES } from '../../base/changes';
import { DayUnpacker } from '../../packed/day.unpacker';
import type { PackedDay } from '../../packed/packed.day';
import { PackedPieces } from './pieces';
import { extentOf, PIECE_BYTES, PIECE_OVERHEAD_BYTES } from '../../packed/piece';
import { encodeRoaring } from '../../packed/roaring.encoder';

type Snapshot = [length: number, numbers: number[]];

const SNAPSHOT = loadScript<Snapshot | 'dense' | null>(`${__dirname}/../../packed`, 'snapshot-day');
const PACK = loadScript<0 | 1>(`${__dirname}/../../packed`, 'pack-day');

const COPY_TTL_MS = 60_000;
/** A day that keeps changing stays plain until the next run. */
const MAX_ATTEMPTS = 3;

type Outcome = 'done' | 'dense' | 'changed';

/**
 * Packs a plain day. It encodes a copy of the key, and one script then swaps the key for the pieces if
 * it still equals that copy. So a packer may be killed at any step, or meet any write, whoever makes it.
 */
@Injectable()
export class DayPacker {
  constructor(
    private readonly redis: RedisConnection,
    private readonly slices: SliceReader,
    private readonly pieces: PackedPieces,
    private readonly unpacker: DayUnpacker,
    private readonly dayKeys: DayKeys,
    private readonly format: FormatRecord,
  ) {}

  /** A key that is too short to be halved is passed over, unless its day has a packed part to join. */
  async packAll(shard: ShardKeys, event: string, days: readonly Day[], signal: AbortSignal): Promise<void> {
    if (days.length === 0) return;
    const [lengths, packed] = await Promise.all([
      this.dayKeys.lengths(
        shard,
        days.map((day) => ({ event, key: shard.day(event, day) })),
      ),
      this.pieces.daysIn(shard, event, ALL_DAYS).then((own) => new Set(own)),
    ]);
    for (const [index, day] of days.entries()) {
      signal.throwIfAborted();
      if (lengths[index]! > 2 * PIECE_OVERHEAD_BYTES || packed.has(day))
        await this.pack(shard, { event, day });
    }
  }

  private async pack(shard: ShardKeys, eventDay: EventDay): Promise<void> {
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const day = await this.pieces.open(shard, eventDay);
      const wasPacked = day.numbers.length > 0;
      const outcome = await this.attempt(day);
      // Late writes have made the day dense, so its packed part only adds to its size.
      if (outcome === 'dense' && wasPacked) await this.unpacker.unpack(shard, eventDay);
      if (outcome !== 'changed') return;
    }
  }

  private async attempt(day: PackedDay): Promise<Outcome> {
    const { shard, eventDay } = day;
    const [key, copy] = [shard.day(eventDay.event, eventDay.day), shard.scratch()];
    const snapshot = await this.redis.script(
      SNAPSHOT,
      [key, copy],
      [PIECE_BYTES, extentOf(day.numbers), COPY_TTL_MS],
    );
    if (!Array.isArray(snapshot)) return snapshot ?? 'done';
    if (!(await this.encode(day, copy, snapshot))) return 'changed';
    if (!day.halves(snapshot[0])) {
      await this.redis.run((client) => client.del(copy));
      return 'dense';
    }
    await this.format.admit({ version: FORMAT_WITH_MOVES });
    const { keys, args } = day.takeEdits();
    const isPacked = await this.redis.script(PACK, [shard.days(eventDay.event), key, copy, ...keys], args);
    return isPacked ? 'done' : 'changed';
  }

  /** Returns false if the copy was lost. */
  private async encode(day: PackedDay, copy: string, [length, numbers]: Snapshot): Promise<boolean> {
    const bitmap = new Uint8Array(PIECE_BYTES);
    for (const number of numbers) {
      const start = number * PIECE_BYTES;
      const into = bitmap.fill(0).subarray(0, length - start);
      const [read] = await this.slices.read([{ key: copy, start, into }]);
      if (read !== into.length) return false;
      day.expand(number, bitmap);
      day.replace(number, encodeRoaring(bitmap));
    }
    return true;
  }
}
