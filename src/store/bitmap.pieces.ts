import { Injectable } from '@nestjs/common';
import type { ShardKeys } from './base/keys';
import { Layout, SHARD_BITS } from '../users/layout';
import { RedisConnection } from '../redis/connection';
import { Shards } from './base/catalog/shards';
import type { Piece } from './kinds/kind';

const PIECE_BYTES = SHARD_BITS / 8;
const EMPTY_PIECE = Buffer.alloc(PIECE_BYTES);

/** Reads a plain bitmap of either layout for a copy. */
@Injectable()
export class BitmapPieces {
  constructor(
    private readonly redis: RedisConnection,
    private readonly shards: Shards,
    private readonly layout: Layout,
  ) {}

  /** A piece of a million bits for each million in which any is set. */
  async *read(name: string, keyIn: (shard: ShardKeys) => string): AsyncGenerator<Piece> {
    for (const shard of await this.shards.list()) {
      for (let start = 0, isLast = false; !isLast; start += PIECE_BYTES) {
        const read = await this.redis.run((client) =>
          client.getrangeBuffer(keyIn(shard), start, start + PIECE_BYTES - 1),
        );
        isLast = this.layout.isSharded || read.length < PIECE_BYTES;
        const bytes = Buffer.concat([read], PIECE_BYTES);
        if (!bytes.equals(EMPTY_PIECE)) yield { name, shard: shard.index + start / PIECE_BYTES, bytes };
      }
    }
  }
}
