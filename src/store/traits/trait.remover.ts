import { Injectable } from '@nestjs/common';
import type { ShardKeys } from '../base/keys';
import { SHARD_BITS } from '../../users/layout';
import { chunksOf } from '../../lists';
import { RedisConnection } from '../../redis/connection';
import { loadScript } from '../../redis/script';
import type { Trait } from '../../sets/user-set';
import { digitKeys, recordOf, type ShardTrait, wasRenamed } from './shard.trait';
import { TraitKeys } from '../kinds/traits/digits';
import { USERS_PER_SCRIPT } from './trait.writes';

const DROP = loadScript<null>(__dirname, 'drop-trait');
const ERASE = loadScript<1 | null>(__dirname, 'erase-numbers');
const SHRINK = loadScript<null>(__dirname, 'shrink-trait');

/** Takes users, or a whole trait, out of one shard, and gives the memory back. */
@Injectable()
export class TraitRemover {
  constructor(
    private readonly redis: RedisConnection,
    private readonly traitKeys: TraitKeys,
  ) {}

  /** Takes the trait from those of the users who are being erased. */
  async erase(shard: ShardKeys, held: ShardTrait, bits: readonly number[]): Promise<void> {
    for (const some of chunksOf(bits, USERS_PER_SCRIPT)) {
      if (await this.redis.script(ERASE, [shard.erasing, ...digitKeys(shard, held)], some)) continue;
      const now = await this.traitKeys.read(shard, held);
      if (now && wasRenamed(held, now)) await this.erase(shard, now, bits);
      return;
    }
    await this.shrink(shard, held, bits);
  }

  /** Follows the clearing of some bits. Digits shorter than a shard's are left as they are. */
  async shrink(shard: ShardKeys, held: ShardTrait, cleared: readonly number[]): Promise<void> {
    const length = held.bytes * 8;
    const mayGain =
      length === SHARD_BITS || (length > SHARD_BITS && cleared.some((bit) => bit >= length / 2));
    if (cleared.length === 0 || !mayGain) return;
    const own = await this.traitKeys.read(shard, held);
    if (!own) return;
    await this.redis.script(
      SHRINK,
      [shard.traits, ...digitKeys(shard, own)],
      [own.id, recordOf(own), own.bytes],
    );
  }

  async drop(shard: ShardKeys, trait: Trait): Promise<void> {
    for (let own; (own = await this.traitKeys.read(shard, trait));) {
      await this.redis.script(DROP, [shard.traits, ...digitKeys(shard, own)], [own.id, recordOf(own)]);
    }
  }
}
