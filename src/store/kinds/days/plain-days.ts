import { Injectable } from '@nestjs/common';
import { type Day, type DayRange, daysOf, lengthOf } from '../../../calendar/day';
import { LIMITS } from '../../../config/limits';
import type { Source, SourcesOf } from '../../../evaluator/plan';
import type { EventDay } from '../../../layout/day.pattern';
import type { ShardKeys } from '../../base/keys';
import { sumOf } from '../../../lists';
import type { StoredSet } from '../../../sets/user-set';
import { Catalog, forEachEvent } from '../../base/catalog/catalog';
import { KeyScanner, type Pass } from '../../base/catalog/scanner';
import { Shards } from '../../base/catalog/shards';
import type { Erasure } from '../../base/fence';
import { FormatRecord } from '../../base/format/format-record';
import type { StoredKind, Usage } from '../kind';
import { DayCopier } from '../../days/day.copier';
import { DayKeys } from '../../days/day.keys';

/** Plain day keys. They are the truth, so erasure and repair find them by scanning, not in the lists. */
@Injectable()
export class DayKind implements StoredKind {
  constructor(
    readonly copier: DayCopier,
    private readonly dayKeys: DayKeys,
    private readonly scanner: KeyScanner,
    private readonly catalog: Catalog,
    private readonly shards: Shards,
    private readonly format: FormatRecord,
  ) {}

  async bind(shard: ShardKeys, sets: readonly StoredSet[]): Promise<SourcesOf> {
    const days = sets
      .filter((set) => set.kind === 'day')
      .map((set) => ({ set, event: set.event, key: shard.day(set.event, set.day) }));
    const lengths = await this.dayKeys.lengths(shard, days);
    const sources = new Map<StoredSet, Source[]>();
    days.forEach(({ set, key }, index) => {
      if (lengths[index]! > 0) sources.set(set, [{ key, bytes: lengths[index]! }]);
    });
    return (set) => sources.get(set) ?? [];
  }

  async daysOfUser(shard: ShardKeys, event: string, bit: number, named: readonly Day[]): Promise<Day[]> {
    const days = new Set([...(await this.catalog.daysIn(shard, event)), ...named]);
    return this.dayKeys.having(shard, event, [...days], bit);
  }

  dayList(shard: ShardKeys, event: string): string {
    return shard.days(event);
  }

  removeRecord(shard: ShardKeys, day: EventDay, bit: number): Promise<void> {
    return this.dayKeys.clear(shard, day, bit);
  }

  /** Of a range that is too long to go through, it deletes the listed days. */
  async removeDays(shard: ShardKeys, event: string, range: DayRange): Promise<void> {
    const days =
      lengthOf(range) > LIMITS.rangeDays ? await this.catalog.daysIn(shard, event, range) : daysOf(range);
    await this.dayKeys.drop(shard, event, days);
  }

  async measure(shard: ShardKeys, event: string): Promise<Usage> {
    const days = await this.catalog.daysIn(shard, event);
    const keys = days.map((day) => ({ event, key: shard.day(event, day) }));
    return { days, bytes: sumOf(await this.dayKeys.lengths(shard, keys)) };
  }

  async erase(erasure: Erasure): Promise<void> {
    const found = await this.scanner.ownDays(erasure.signal);
    await this.shards.map((shard) => {
      const days = found.get(shard.index) ?? new Map<string, Set<Day>>();
      const erase = (event: string): Promise<void> =>
        this.dayKeys.erase(erasure, shard, event, [...days.get(event)!]);
      // With one user, round trips take as long as Redis's work. With more, logins would only wait behind a second script.
      return forEachEvent(days.keys(), erasure.signal, erase, erasure.bitsIn(shard).length === 1 ? 2 : 1);
    }, erasure.shards);
  }

  async repair({ signal }: Pass): Promise<void> {
    const found = await this.scanner.ownDays(signal);
    if (found.size > 0) await this.format.admit();
    await this.shards.register([...found.keys()]);
    await this.shards.map(async (shard) => {
      const days = found.get(shard.index);
      await forEachEvent(
        [...(days?.keys() ?? []), ...(await this.catalog.eventsIn(shard))],
        signal,
        (event) => this.dayKeys.relist(shard, event, days?.get(event) ?? new Set()),
      );
    });
  }
}
