import { Injectable } from '@nestjs/common';
import type { Day } from '../../calendar/day';
import { Keys } from '../../layout/keys';
import { Layout } from '../../layout/layout';
import { activeBefore, activeOn, ANY_EVENT, NOBODY } from '../../sets/user-set';
import { type UserId, UserIds } from '../../users/user-ids';
import { Catalog } from '../catalog/catalog';
import { EventDays } from '../catalog/event.days';
import { checkKept, FirstKeptDay } from '../earlier/first.kept.day';
import { SetReader } from './set.reader';

export interface UserDays {
  days: Day[];
  /** Whether the user was active on a day that has been dropped. */
  seenEarlier: boolean;
}

/** Answers questions about one user. */
@Injectable()
export class UserReader {
  constructor(
    private readonly userIds: UserIds,
    private readonly keys: Keys,
    private readonly layout: Layout,
    private readonly catalog: Catalog,
    private readonly eventDays: EventDays,
    private readonly firstKeptDay: FirstKeptDay,
    private readonly sets: SetReader,
  ) {}

  async isActive(id: UserId, event: string, day: Day): Promise<boolean> {
    const [answer] = await this.sets.contains([activeOn(event, day)], await this.userIds.find([id]));
    return answer![0]!;
  }

  /** A user's kept days, in order. The `named` ones are read even if only another program has written them. */
  async activeDays(id: UserId, event: string, named: readonly Day[]): Promise<UserDays> {
    const [[offset], firstKept] = await Promise.all([this.userIds.find([id]), this.firstKeptDay.read()]);
    for (const day of named) checkKept(day, firstKept);
    if (offset === undefined) return { days: [], seenEarlier: false };
    const shard = this.keys.shard(this.layout.shardOf(offset));
    const days = new Set(named);
    for (const name of event === ANY_EVENT ? await this.catalog.eventsIn(shard) : [event]) {
      for (const day of await this.eventDays.daysIn(shard, name, firstKept)) days.add(day);
    }
    const ordered = [...days].sort((a, b) => a - b);
    const earlier = firstKept === undefined ? NOBODY : activeBefore(event, firstKept);
    const answers = await this.sets.contains(
      [...ordered.map((day) => activeOn(event, day)), earlier],
      [offset],
    );
    return { days: ordered.filter((_, index) => answers[index]![0]), seenEarlier: answers.at(-1)![0]! };
  }
}
