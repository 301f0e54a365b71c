import { Injectable } from '@nestjs/common';
import { type Day, type DayRange, daysOf } from '../calendar/day';
import { Keys } from '../layout/keys';
import { Layout } from '../layout/layout';
import { Housekeeper } from '../store/catalog/housekeeper';
import { Shards } from '../store/catalog/shards';
import { DayKeys } from '../store/days/day.keys';
import { type UserId, UserIds } from '../users/user-ids';

/** Takes back single records and whole days. */
@Injectable()
export class RecordRemover {
  constructor(
    private readonly userIds: UserIds,
    private readonly keys: Keys,
    private readonly layout: Layout,
    private readonly shards: Shards,
    private readonly dayKeys: DayKeys,
    private readonly housekeeper: Housekeeper,
  ) {}

  async removeRecord(id: UserId, event: string, day: Day): Promise<void> {
    const [offset] = await this.userIds.find([id]);
    if (offset === undefined) return;
    const shard = this.keys.shard(this.layout.shardOf(offset));
    await this.dayKeys.clear(shard, { event, day }, this.layout.bitOf(offset));
    await this.housekeeper.tidy([shard], event);
  }

  async dropDays(event: string, range: DayRange): Promise<void> {
    const days = daysOf(range).map((day) => ({ event, day }));
    const shards = await this.shards.list();
    await this.shards.map((shard) => this.dayKeys.drop(shard, days), shards);
    await this.housekeeper.tidy(shards, event);
  }
}
