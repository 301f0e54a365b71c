import { Injectable } from '@nestjs/common';
import { type DayRange, daysOf } from '../../calendar/day';
import type { Source, SourcesOf } from '../../evaluator/plan';
import type { EventDay } from '../../layout/day.pattern';
import type { ShardKeys } from '../../layout/keys';
import { sumOf } from '../../lists';
import type { StoredSet } from '../../sets/user-set';
import { Catalog } from '../catalog/catalog';
import { DayScanner } from '../catalog/day.scanner';
import { Shards } from '../catalog/shards';
import type { Erasure } from '../erasure/erasure';
import { FormatRecord } from '../format/format.record';
import type { StoredKind, Usage } from '../stored.kind';
import { DayCopier } from './day.copier';
import { DayKeys } from './day.keys';

/** Plain day keys. They are the truth, so erasure and repair find them by scanning, not in the lists. */
@Injectable()
export class DayKind implements StoredKind {
  constructor(
    readonly copier: DayCopier,
    private readonly dayKeys: DayKeys,
    private readonly scanner: DayScanner,
    private readonly catalog: Catalog,
    private readonly shards: Shards,
    private readonly format: FormatRecord,
  ) {}

  async bind(shard: ShardKeys, sets: readonly StoredSet[]): Promise<SourcesOf> {
    const days = sets.flatMap((set) =>
      set.kind === 'day' ? { ...set, set, key: shard.day(set.event, set.day) } : [],
    );
    const lengths = await this.dayKeys.lengths(shard, days);
    const sources = new Map<StoredSet, Source[]>();
    days.forEach(({ set, key }, index) => {
      if (lengths[index]! > 0) sources.set(set, [{ key, bytes: lengths[index]! }]);
    });
    return (set) => sources.get(set) ?? [];
  }

  dayList(shard: ShardKeys, event: string): string {
    return shard.days(event);
  }

  removeRecord(shard: ShardKeys, day: EventDay, bit: number): Promise<void> {
    return this.dayKeys.clear(shard, day, bit);
  }

  removeDays(shard: ShardKeys, event: string, range: DayRange): Promise<void> {
    return this.dayKeys.drop(
      shard,
      daysOf(range).map((day) => ({ event, day })),
    );
  }

  async measure(shard: ShardKeys, event: string): Promise<Usage> {
    const days = await this.catalog.daysIn(shard, event);
    const keys = days.map((day) => ({ event, key: shard.day(event, day) }));
    return { days, bytes: sumOf(await this.dayKeys.lengths(shard, keys)) };
  }

  async erase(erasure: Erasure): Promise<void> {
    const found = await this.scanner.ownDays(erasure.signal);
    await this.shards.map(
      (shard) => this.dayKeys.erase(erasure, shard, found.get(shard.index) ?? []),
      erasure.shards,
    );
  }

  async repair(signal: AbortSignal): Promise<void> {
    const found = await this.scanner.ownDays(signal);
    if (found.size > 0) await this.format.admit();
    await this.shards.register([...found.keys()]);
    await this.shards.map(async (shard) => {
      signal.throwIfAborted();
      const days: EventDay[] = found.get(shard.index) ?? [];
      const seen = new Set(days.map(({ event, day }) => `${day} ${event}`));
      for (const event of new Set([
        ...days.map(({ event }) => event),
        ...(await this.catalog.eventsIn(shard)),
      ])) {
        for (const day of await this.catalog.daysIn(shard, event)) {
          if (!seen.has(`${day} ${event}`)) days.push({ event, day });
        }
      }
      await this.dayKeys.relist(shard, days);
    });
  }
}
