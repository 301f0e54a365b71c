import { Injectable } from '@nestjs/common';
import type { ShardKeys } from '../base/keys';
import { RedisConnection } from '../../redis/connection';
import { loadScript } from '../../redis/script';
import { PackedDay } from './packed.day';
import { PackedPieces } from '../kinds/packed/pieces';
import { fieldOf, numbersByDay, parseField } from './piece';

const RELIST = loadScript<null>(__dirname, 'relist-day');

/** Keeps the lists of packed days true to the pieces, which are the truth. */
@Injectable()
export class PackedIndex {
  constructor(
    private readonly redis: RedisConnection,
    private readonly pieces: PackedPieces,
  ) {}

  /** Changes only what is wrong. */
  async repair(shard: ShardKeys, event: string): Promise<void> {
    const [stored, listed, score] = await Promise.all([
      this.redis.run((client) => client.hlen(shard.packed(event))),
      this.redis.run((client) => client.zcard(shard.packedDays(event))),
      this.redis.run((client) => client.zscore(shard.events, event)),
    ]);
    if (stored === listed && (stored === 0 || score !== null)) return;
    const index = await this.redis.run((client) => client.zrange(shard.packedDays(event), 0, -1));
    const names = [await this.pieces.namesIn(shard.packed(event)), index.map(parseField)];
    const [inHash, inIndex] = names.map((some) => new Set(some.map(fieldOf)));
    const wrong = names.flat().filter((name) => !inHash!.has(fieldOf(name)) || !inIndex!.has(fieldOf(name)));
    // Relisting any one piece lists its event again.
    for (const [day, numbers] of numbersByDay([...wrong, ...names[0]!.slice(-1)])) {
      const packed = new PackedDay(shard, { event, day });
      for (const number of numbers) packed.replace(number, undefined);
      const { keys, args } = packed.takeEdits();
      await this.redis.script(RELIST, keys, args);
    }
  }
}
