import { Inject, Injectable } from '@nestjs/common';
import type { Day } from '../../calendar/day';
import type { ShardKeys } from '../../layout/keys';
import { ExistingKeys } from '../adoption/existing.keys';
import { DayKeys } from '../days/day.keys';
import { Eraser } from '../erasure/eraser';
import { FormatRecord } from '../format/format.record';
import { STORED_KINDS, type StoredKind } from '../stored.kind';
import { Summaries } from '../summaries/summaries';
import { Catalog } from './catalog';
import { DayScanner } from './day.scanner';
import { EventDays } from './event.days';
import { Shards } from './shards';

/** Keeps all bookkeeping true to the keys, whoever changed them. */
@Injectable()
export class Housekeeper {
  constructor(
    private readonly format: FormatRecord,
    private readonly existing: ExistingKeys,
    private readonly shards: Shards,
    private readonly catalog: Catalog,
    private readonly eventDays: EventDays,
    private readonly scanner: DayScanner,
    private readonly dayKeys: DayKeys,
    private readonly summaries: Summaries,
    private readonly eraser: Eraser,
    @Inject(STORED_KINDS) private readonly kinds: StoredKind[],
  ) {}

  /** Takes in what other programs did to day keys, and rebuilds what was lost. It changes only what is wrong. */
  async repair(signal = new AbortController().signal): Promise<void> {
    await this.format.check();
    await this.existing.survey();
    await this.shards.rediscover();
    await this.eraser.finishAbandoned(signal);
    for (const kind of this.kinds) await kind.repair?.(signal);
    await this.tidy(await this.shards.list());
    await this.catalog.recount();
  }

  /** The work that is due between two repairs. */
  async refresh(today: Day, signal: AbortSignal): Promise<void> {
    await this.format.check();
    await this.eraser.finishAbandoned(signal);
    for (const kind of this.kinds) await kind.refresh?.(today, signal);
  }

  /** After days were cleared or dropped: deletes withdrawn summaries, and forgets events with no day left. */
  async tidy(shards: ShardKeys[], event?: string): Promise<void> {
    let scan: ReturnType<DayScanner['ownDays']> | undefined;
    await this.shards.map(async (shard) => {
      const events = (await this.catalog.eventsIn(shard)).filter((name) => name === (event ?? name));
      for (const { event: name, days } of await this.eventDays.spansIn(shard, events)) {
        if (!days) {
          // A forgotten event is no longer read, so days that are in no list must be found first.
          const found = (await (scan ??= this.scanner.ownDays())).get(shard.index) ?? [];
          await this.dayKeys.relist(
            shard,
            found.filter((day) => day.event === name),
          );
        }
        await this.summaries.dropWithdrawn(shard, name);
        if (!days) await this.eventDays.forgetIfEmpty(shard, name);
      }
    }, shards);
    if (scan) await this.catalog.recount();
  }
}
