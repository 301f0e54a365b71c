import { Injectable } from '@nestjs/common';
import type { Day } from '../../calendar/day';
import { Keys } from '../../layout/keys';
import { Layout } from '../../layout/layout';
import { activeOn, ANY_EVENT } from '../../sets/user-set';
import { type UserId, UserIds } from '../../users/user-ids';
import { Catalog } from '../catalog/catalog';
import { SetReader } from './set.reader';

/** Answers questions about one user. */
@Injectable()
export class UserReader {
  constructor(
    private readonly userIds: UserIds,
    private readonly keys: Keys,
    private readonly layout: Layout,
    private readonly catalog: Catalog,
    private readonly sets: SetReader,
  ) {}

  async isActive(id: UserId, event: string, day: Day): Promise<boolean> {
    return (await this.among(await this.userIds.find([id]), event, [day])).length > 0;
  }

  /** A user's days, in order. The `named` ones are read even if only another program has written them. */
  async activeDays(id: UserId, event: string, named: readonly Day[]): Promise<Day[]> {
    const [offset] = await this.userIds.find([id]);
    if (offset === undefined) return [];
    const shard = this.keys.shard(this.layout.shardOf(offset));
    const days = new Set(named);
    for (const name of event === ANY_EVENT ? await this.catalog.eventsIn(shard) : [event]) {
      for (const day of await this.catalog.daysIn(shard, name)) days.add(day);
    }
    return this.among(
      [offset],
      event,
      [...days].sort((a, b) => a - b),
    );
  }

  private async among(user: readonly (number | undefined)[], event: string, days: Day[]): Promise<Day[]> {
    const answers = await this.sets.contains(
      days.map((day) => activeOn(event, day)),
      user,
    );
    return days.filter((_, index) => answers[index]![0]);
  }
}
