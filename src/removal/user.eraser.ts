import { Injectable } from '@nestjs/common';
import { Settings } from '../config/settings';
import { UnavailableError } from '../errors';
import { Keys, type ShardKeys } from '../layout/keys';
import { Layout } from '../layout/layout';
import { chunksOf, groupBy } from '../lists';
import { RedisConnection } from '../redis/redis.connection';
import { untilReplicated } from '../redis/replication';
import { loadScript } from '../redis/script';
import { Housekeeper } from '../store/catalog/housekeeper';
import { Shards } from '../store/catalog/shards';
import { DayKeys, daysPerClearing, type EventDay } from '../store/days/day.keys';
import { ROLLUP_NAMES } from '../store/rollups/rollup.definition';
import { Dictionary } from '../users/dictionary';
import { type UserId, UserIds } from '../users/user-ids';

const FINISH = loadScript<1 | null>(__dirname, 'finish-erasure');

const MAX_SWEEPS = 3;
const MAX_ATTEMPTS = 20;

/**
 * Erases users from every key. It sweeps the days in short steps, then finishes with one script for
 * the days that changed meanwhile; so each racing login falls wholly before or after the erasure.
 */
@Injectable()
export class UserEraser {
  constructor(
    private readonly redis: RedisConnection,
    private readonly userIds: UserIds,
    private readonly dictionary: Dictionary,
    private readonly keys: Keys,
    private readonly layout: Layout,
    private readonly shards: Shards,
    private readonly dayKeys: DayKeys,
    private readonly housekeeper: Housekeeper,
    private readonly settings: Settings,
  ) {}

  async erase(ids: readonly UserId[]): Promise<void> {
    if (ids.length === 0) return;
    const { interruptions } = this.redis;
    const offsets = (await this.userIds.find(ids)).filter((offset) => offset !== undefined);
    const offsetsByShard = groupBy(offsets, (offset) => this.layout.shardOf(offset));
    const shards = [...offsetsByShard.keys()].map((index) => this.keys.shard(index));

    // Days that only another program has written hold the users too.
    if (!this.layout.isSharded) await this.housekeeper.adopt();
    await this.shards.map(async (shard) => {
      await this.eraseFrom(shard, offsetsByShard.get(shard.index)!);
    }, shards);
    // Every shard, since an earlier attempt may have failed just before this step.
    await this.housekeeper.tidy(await this.shards.list());
    const isString = this.settings.userIds === 'string';
    // If a failover brought the bits back and left the ids forgotten, nothing could erase them again.
    if (isString && this.redis.isCluster) await untilReplicated(this.redis);
    this.redis.checkUninterrupted(interruptions);
    if (isString) await this.dictionary.forgetErased(ids);
  }

  private async eraseFrom(shard: ShardKeys, offsets: number[]): Promise<void> {
    const bits = offsets.map((offset) => this.layout.bitOf(offset));
    const entries =
      this.settings.userIds === 'string'
        ? offsets.map((offset) => this.dictionary.entryOfOffset(offset))
        : [];
    const keys = [...ROLLUP_NAMES.map((name) => shard.rollup(name)), ...entries.map(({ key }) => key)];
    const fields = entries.map(({ field }) => field);

    let swept = 0;
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const { days, counter } = await this.changesSince(shard, swept);
      if (attempt < MAX_SWEEPS && days.length > daysPerClearing(bits)) {
        await this.dayKeys.clear(shard, days, bits);
        swept = counter;
      } else {
        const args = [JSON.stringify(bits), swept, ROLLUP_NAMES.length, ...fields];
        if (await this.dayKeys.run(FINISH, shard, days, keys, args)) return;
      }
    }
    throw new UnavailableError('Too many days are being written to finish the erasure; try again shortly');
  }

  private async changesSince(
    shard: ShardKeys,
    since: number,
  ): Promise<{ days: EventDay[]; counter: number }> {
    const reply = await this.redis.run((client) =>
      client.zrangebyscore(shard.changes, `(${since}`, '+inf', 'WITHSCORES'),
    );
    const days = chunksOf(reply, 2).map(([member]) => {
      const colon = member!.lastIndexOf(':');
      return { event: member!.slice(0, colon), day: Number(member!.slice(colon + 1)) };
    });
    return { days, counter: Number(reply.at(-1) ?? since) };
  }
}
