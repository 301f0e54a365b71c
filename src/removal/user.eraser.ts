import { Injectable } from '@nestjs/common';
import { LIMITS } from '../config/limits';
import { Settings } from '../config/settings';
import { Metrics } from '../metrics/metrics';
import { Queue } from '../queue';
import { RedisConnection } from '../redis/connection';
import { untilReplicated } from '../redis/failover';
import { Housekeeper } from '../store/work/upkeep';
import { Shards } from '../store/base/catalog/shards';
import { Eraser } from '../store/work/eraser';
import { Dictionary } from '../store/base/dictionary/dictionary';
import { type UserId, UserIds } from '../users/user-ids';

/** Erases users by their ids, a few requests at a time. */
@Injectable()
export class UserEraser {
  private readonly queue: Queue;

  constructor(
    private readonly redis: RedisConnection,
    private readonly userIds: UserIds,
    private readonly dictionary: Dictionary,
    private readonly shards: Shards,
    private readonly eraser: Eraser,
    private readonly housekeeper: Housekeeper,
    private readonly settings: Settings,
    metrics: Metrics,
  ) {
    this.queue = new Queue('erasures', LIMITS.erasures, metrics.queries);
  }

  /** A caller who leaves gives up a place in the queue. An erasure that has begun is finished. */
  async erase(ids: readonly UserId[], caller = new AbortController().signal): Promise<void> {
    if (ids.length === 0) return;
    await this.queue.enter(caller);
    try {
      await this.eraseNow(ids);
    } finally {
      this.queue.leave();
    }
  }

  private async eraseNow(ids: readonly UserId[]): Promise<void> {
    const { interruptions } = this.redis;
    const offsets = (await this.userIds.find(ids)).filter((offset) => offset !== undefined);
    await this.eraser.erase(offsets);
    // Every shard, since an earlier attempt may have failed just before this step.
    await this.housekeeper.tidy(await this.shards.list());
    const isString = this.settings.userIds === 'string';
    // If a failover brought the bits back and left the ids forgotten, nothing could erase them again.
    if (isString && this.redis.isCluster) await untilReplicated(this.redis);
    this.redis.checkUninterrupted(interruptions);
    if (isString) await this.dictionary.forgetErased(ids);
  }
}
