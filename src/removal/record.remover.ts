import { Inject, Injectable } from '@nestjs/common';
import { type Day, type DayRange, daysOf } from '../calendar/day';
import { Keys } from '../layout/keys';
import { Layout } from '../layout/layout';
import type { StoredSet } from '../sets/user-set';
import { Housekeeper } from '../store/catalog/housekeeper';
import { Shards } from '../store/catalog/shards';
import { Moves } from '../store/moves/moves';
import { STORED_KINDS, type StoredKind } from '../store/stored.kind';
import { type UserId, UserIds } from '../users/user-ids';

/** Takes back single records and whole days, from every kind that holds them. */
@Injectable()
export class RecordRemover {
  constructor(
    private readonly userIds: UserIds,
    private readonly keys: Keys,
    private readonly layout: Layout,
    private readonly shards: Shards,
    private readonly moves: Moves,
    private readonly housekeeper: Housekeeper,
    @Inject(STORED_KINDS) private readonly kinds: StoredKind[],
  ) {}

  async removeRecord(id: UserId, event: string, day: Day): Promise<void> {
    const [offset] = await this.userIds.find([id]);
    if (offset === undefined) return;
    const shard = this.keys.shard(this.layout.shardOf(offset));
    await this.moves.steadily(shard, [{ kind: 'day', event, day }], async () => {
      for (const kind of this.kinds)
        await kind.removeRecord?.(shard, { event, day }, this.layout.bitOf(offset));
    });
    await this.housekeeper.tidy([shard], event);
  }

  async dropDays(event: string, range: DayRange): Promise<void> {
    const days = daysOf(range).map((day): StoredSet => ({ kind: 'day', event, day }));
    const shards = await this.shards.list();
    for (const kind of this.kinds) await kind.checkRemoval?.(event, range);
    await this.shards.map(
      (shard) =>
        this.moves.steadily(shard, days, async () => {
          for (const kind of this.kinds) await kind.removeDays?.(shard, event, range);
        }),
      shards,
    );
    await this.housekeeper.tidy(shards, event);
  }
}
