import { Injectable } from '@nestjs/common';
import type { ShardKeys } from './keys';
import { type Argument, RedisConnection } from '../../redis/connection';
import type { Script } from '../../redis/script';
import { Shards } from './catalog/shards';
import { type Admission, FormatRecord } from './format/format-record';

export interface ShardWrite<Reply> extends Admission {
  shard: ShardKeys;
  /**
   * Its first two keys are the shard's copy of the format record and its erasure fence. Its first
   * two arguments are the record, and 1 if the write has just been admitted. It returns nil,
   * having done nothing, to ask for admission. See lua/may-write.lua and ../erasure/lua/fence.lua.
   */
  script: Script<Reply | null>;
  /** Those that follow the first two. */
  keys: readonly string[];
  args: readonly Argument[];
}

/** The one way to add users' bits to a shard. Every write checks the stored settings, in its own script. */
@Injectable()
export class ShardWriter {
  constructor(
    private readonly redis: RedisConnection,
    private readonly format: FormatRecord,
    private readonly shards: Shards,
  ) {}

  async write<Reply>(write: ShardWrite<Reply>): Promise<Reply> {
    const { shard, script, keys, args, version = 1 } = write;
    const attempt = (isAdmitted: 0 | 1): Promise<Reply | null> =>
      this.redis.script(
        script,
        [shard.format, shard.erasing, ...keys],
        [this.format.accepted.record, isAdmitted, ...args],
      );
    // Redis is asked each time whether the write is admitted: an answer kept here could outlive the data.
    const reply = this.format.accepted.version >= version ? await attempt(0) : null;
    if (reply !== null) return reply;
    await this.format.admit(write);
    await this.shards.register([shard.index]);
    const admitted = (await attempt(1))!;
    // `Catalog.recount` may have taken it off the list before its first bit was written.
    await write.register?.();
    return admitted;
  }
}
