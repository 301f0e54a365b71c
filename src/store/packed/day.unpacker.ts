import { Injectable } from '@nestjs/common';
import type { Day, DayRange } from '../../calendar/day';
import type { EventDay } from '../../layout/day.pattern';
import type { ShardKeys } from '../base/keys';
import { Layout } from '../../users/layout';
import { RedisConnection } from '../../redis/connection';
import { loadScript, type Script } from '../../redis/script';
import { PackedPieces } from '../kinds/packed/pieces';
import { PIECE_BYTES } from './piece';

const UNPACK = loadScript<0 | 1>(__dirname, 'unpack-piece');

/** A plain bitmap, the list of the days that it stands for, and a script that includes lua/move-piece.lua. */
export interface Destination {
  key: string;
  days: string;
  script: Script<0 | 1>;
}

/** Moves a day's packed pieces into a plain bitmap, one script for each. */
@Injectable()
export class DayUnpacker {
  constructor(
    private readonly redis: RedisConnection,
    private readonly pieces: PackedPieces,
    private readonly layout: Layout,
  ) {}

  unpack(shard: ShardKeys, { event, day }: EventDay): Promise<void> {
    return this.move(
      shard,
      { event, day },
      { key: shard.day(event, day), days: shard.days(event), script: UNPACK },
    );
  }

  /** Returns the days that were packed. */
  async unpackDays(shard: ShardKeys, event: string, range: DayRange, signal: AbortSignal): Promise<Day[]> {
    const days = await this.pieces.daysIn(shard, event, range);
    for (const day of days) {
      signal.throwIfAborted();
      await this.unpack(shard, { event, day });
    }
    return days;
  }

  async move(shard: ShardKeys, eventDay: EventDay, { key, days, script }: Destination): Promise<void> {
    for (let isDone = false; !isDone;) {
      const day = await this.pieces.open(shard, eventDay);
      isDone = true;
      // The last piece goes first, so that the key grows once.
      for (const number of day.numbers.sort((a, b) => b - a)) {
        const bitmap = Buffer.alloc(PIECE_BYTES);
        day.expand(number, bitmap);
        day.replace(number, undefined);
        const [start, bytes] = [number * PIECE_BYTES, bitmap.subarray(0, usedLength(bitmap))];
        const allocation = this.layout.bytesToAllocate(8 * (start + bytes.length) - 1);
        const edits = day.takeEdits();
        const keys = [shard.erasing, days, key, ...shard.temporary, ...edits.keys];
        if (!(await this.redis.script(script, keys, [allocation, start, bytes, ...edits.args])))
          isDone = false;
      }
    }
  }
}

function usedLength(bitmap: Uint8Array): number {
  let length = bitmap.length;
  while (length > 1 && bitmap[length - 1] === 0) length--;
  return length;
}
