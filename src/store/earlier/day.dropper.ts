import { Injectable } from '@nestjs/common';
import type { Day } from '../../calendar/day';
import type { ShardKeys } from '../base/keys';
import { RedisConnection } from '../../redis/connection';
import { loadScript } from '../../redis/script';
import { ALL_DAYS } from '../../sets/user-set';
import { Catalog } from '../base/catalog/catalog';
import { FormatRecord } from '../base/format/format-record';
import { FORMAT_WITH_MOVES } from '../base/changes';
import { DayUnpacker } from '../packed/day.unpacker';
import { PackedPieces } from '../kinds/packed/pieces';

const DROP_DAY = loadScript<null>(__dirname, 'drop-day');
const DROP_PIECE = loadScript<0 | 1>(__dirname, 'drop-piece');

/** Moves old days into their event's "seen earlier". Each step is one script, so it may stop at any. */
@Injectable()
export class DayDropper {
  constructor(
    private readonly redis: RedisConnection,
    private readonly catalog: Catalog,
    private readonly pieces: PackedPieces,
    private readonly unpacker: DayUnpacker,
    private readonly format: FormatRecord,
  ) {}

  /** Gives each day once it is dropped. */
  async *dropBefore(
    firstKept: Day,
    shard: ShardKeys,
    event: string,
    signal: AbortSignal,
  ): AsyncGenerator<Day> {
    const range = { from: ALL_DAYS.from, to: firstKept - 1 };
    const earlier = { key: shard.seenEarlier(event), days: shard.droppedDays(event), script: DROP_PIECE };
    const plainDays = await this.catalog.daysIn(shard, event, range);
    if (plainDays.length > 0) await this.format.admit({ version: FORMAT_WITH_MOVES });
    for (const day of plainDays) {
      signal.throwIfAborted();
      const lists = [shard.events, shard.changes, shard.moves, shard.days(event), earlier.days];
      await this.redis.script(DROP_DAY, [...lists, shard.day(event, day), earlier.key], [event, day]);
      yield day;
    }
    for (const day of await this.pieces.daysIn(shard, event, range)) {
      signal.throwIfAborted();
      await this.unpacker.move(shard, { event, day }, earlier);
      yield day;
    }
  }
}
