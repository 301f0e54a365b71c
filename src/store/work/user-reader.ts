import { Inject, Injectable } from '@nestjs/common';
import type { Day } from '../../calendar/day';
import { Keys } from '../base/keys';
import { Layout } from '../../users/layout';
import { RedisConnection } from '../../redis/connection';
import { activeOn, ANY_EVENT, END_OF_TIME } from '../../sets/user-set';
import { visitInTurns } from '../../turns';
import { type UserId, UserIds } from '../../users/user-ids';
import { Catalog, forEachEvent } from '../base/catalog/catalog';
import { FirstRepair } from '../base/first-repair';
import { checkKept, FirstKeptDay, SOME_DROPPED_DAY } from '../kinds/earlier/first-kept-day';
import { FormatRecord } from '../base/format/format-record';
import { Moves } from '../base/changes';
import { STORED_KINDS, type StoredKind } from '../kinds/kind';
import { SetReader } from './reader';

export interface UserDays {
  /** The kept ones, in order. */
  days: Day[];
  /** Whether the user was active on a day that has been dropped. */
  seenEarlier: boolean;
}

/** Answers questions about one user. */
@Injectable()
export class UserReader {
  constructor(
    private readonly redis: RedisConnection,
    private readonly userIds: UserIds,
    private readonly keys: Keys,
    private readonly layout: Layout,
    private readonly catalog: Catalog,
    private readonly format: FormatRecord,
    private readonly firstKeptDay: FirstKeptDay,
    private readonly firstRepair: FirstRepair,
    private readonly moves: Moves,
    private readonly sets: SetReader,
    @Inject(STORED_KINDS) private readonly kinds: StoredKind[],
  ) {}

  async isActive(id: UserId, event: string, day: Day): Promise<boolean> {
    const [answer] = await this.sets.contains([activeOn(event, day)], await this.userIds.find([id]));
    return answer![0]!;
  }

  /**
   * A user's days of one event, or of each for `*`. The `named` ones are read even if only another program has
   * written them. It refuses if `neededFrom` has been dropped.
   */
  async activeDays(
    id: UserId,
    event: string,
    named: readonly Day[],
    neededFrom?: Day,
  ): Promise<Map<string, UserDays>> {
    await this.firstRepair.wait();
    const { interruptions } = this.redis;
    const [offset] = await this.userIds.find([id]);
    const found = offset === undefined ? [] : await this.storedDays(offset, event, named);
    // Read last, since a day that was dropped meanwhile is no longer found.
    const firstKept = await this.firstKeptDay.read();
    this.redis.checkUninterrupted(interruptions);
    if (neededFrom !== undefined) checkKept(neededFrom, firstKept);

    const byEvent = new Map<string, UserDays>();
    await visitInTurns(found, undefined, ([name, all]) => {
      const days = all.filter((day) => day !== SOME_DROPPED_DAY && day >= (firstKept ?? day));
      byEvent.set(name, { days, seenEarlier: days.length < all.length });
    });
    return byEvent;
  }

  /** It asks each kind directly, since making a set of every day took many times as long as reading them. */
  private async storedDays(
    offset: number,
    asked: string,
    named: readonly Day[],
  ): Promise<Map<string, Day[]>> {
    const [shard, bit] = [this.keys.shard(this.layout.shardOf(offset)), this.layout.bitOf(offset)];
    const [events] = await Promise.all([
      asked === ANY_EVENT ? this.catalog.anyEventsIn(shard) : [asked],
      this.format.checkIn(shard),
    ]);
    const found = new Map<string, Day[]>();
    await forEachEvent(events, undefined, async (event) => {
      const unlisted = this.catalog.readsUnlisted(event, events.length * named.length) ? named : [];
      const ofKinds = await this.moves.steadily(
        shard,
        [{ kind: 'history', event, before: END_OF_TIME }],
        () => Promise.all(this.kinds.flatMap((kind) => kind.daysOfUser?.(shard, event, bit, unlisted) ?? [])),
      );
      found.set(
        event,
        [...new Set(ofKinds.flat())].sort((a, b) => a - b),
      );
    });
    return found;
  }
}
