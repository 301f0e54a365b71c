import { Injectable } from '@nestjs/common';
import { ConflictError } from '../errors';
import type { EventDay } from '../layout/day.pattern';
import { Keys, type ShardKeys } from '../store/base/keys';
import { RedisConnection } from '../redis/connection';
import { ExistingKeys } from '../store/base/adoption/existing-keys';
import { dayOf } from '../store/days/day.copier';
import { DayKind } from '../store/kinds/days/plain-days';
import { PackedKind } from '../store/kinds/packed/packed-days';
import { Contents } from './contents';

/** The end of a copy that is read. */
@Injectable()
export class FlatSource {
  private readonly shard: ShardKeys;

  constructor(
    readonly contents: Contents,
    private readonly redis: RedisConnection,
    private readonly existing: ExistingKeys,
    private readonly dayKind: DayKind,
    private readonly packedKind: PackedKind,
    keys: Keys,
  ) {
    this.shard = keys.shard(0);
  }

  /** Refuses settings other than those that the data was stored with, and data that is half erased. */
  async check(): Promise<void> {
    await this.existing.checkAtStart();
    if (!(await this.redis.run((client) => client.exists(this.shard.erasing)))) return;
    throw new ConflictError(
      'An erasure is under way in the source; let a running service finish it, and try again',
    );
  }

  days(): Promise<EventDay[]> {
    return this.dayKind.copier.days();
  }

  async packedDays(): Promise<EventDay[]> {
    return (await this.packedKind.copier.list()).map(dayOf);
  }

  /** Changes whenever Rollcall writes a day, which shows that the source changed during a copy. */
  async lastChange(): Promise<string> {
    return String(await this.redis.run((client) => client.zrange(this.shard.changes, -1, -1, 'WITHSCORES')));
  }

  async countExpiring(days: readonly EventDay[]): Promise<number> {
    let count = 0;
    for (const { event, day } of days) {
      if ((await this.redis.run((client) => client.pttl(this.shard.day(event, day)))) >= 0) count++;
    }
    return count;
  }
}
