import { Injectable } from '@nestjs/common';
import type { Source, SourcesOf } from '../../evaluator/plan';
import type { ShardKeys } from '../base/keys';
import { Layout } from '../../users/layout';
import type { StoredSet } from '../../sets/user-set';
import { Catalog } from '../base/catalog/catalog';
import { type DaysByShard, KeyScanner } from '../base/catalog/scanner';
import { DayKeys, type EventKey } from '../days/day.keys';
import { type History, type HistoryQuery, Summaries } from '../kinds/derived/summaries';

type HistoryKey = EventKey & { isSummary?: boolean };

const nameOf = ({ event, before }: HistoryQuery): string => `${before} ${event}`;

/** Binds "everyone before a day" to the latest summary and the days after it. */
@Injectable()
export class HistoryBinder {
  /**
   * Flat lists and summaries may lack what other programs wrote, until this process has repaired
   * them. A command that only reads never does, and reads the days that one scan finds.
   */
  private trustsLists: boolean;
  private scan?: Promise<DaysByShard>;

  constructor(
    private readonly summaries: Summaries,
    private readonly catalog: Catalog,
    private readonly scanner: KeyScanner,
    private readonly dayKeys: DayKeys,
    layout: Layout,
  ) {
    this.trustsLists = layout.isSharded;
  }

  noteRepair(): void {
    [this.trustsLists, this.scan] = [true, undefined];
  }

  async bind(
    shard: ShardKeys,
    sets: readonly StoredSet[],
    usesSummaries = this.trustsLists,
  ): Promise<SourcesOf> {
    const queries = [
      ...new Map(
        sets.flatMap((set) => (set.kind === 'history' ? [[nameOf(set), set] as const] : [])),
      ).values(),
    ];
    const histories = await (usesSummaries
      ? this.summaries.histories(shard, queries)
      : this.daysAlone(shard, queries));
    const keysByName = new Map(histories.map((history) => [nameOf(history), keysOf(shard, history)]));

    const distinct = new Map<string, HistoryKey>();
    for (const keys of keysByName.values()) for (const key of keys) distinct.set(key.key, key);
    const keys = [...distinct.values()];
    const lengths = await this.dayKeys.lengths(shard, keys);
    // A day without a key just has no users, but a summary without one was deleted or evicted.
    if (keys.some(({ isSummary }, index) => isSummary && lengths[index] === 0))
      return this.bind(shard, sets, false);

    const sources = new Map(
      keys.map(({ key }, index): [string, Source] => [key, { key, bytes: lengths[index]! }]),
    );
    return (set) =>
      set.kind === 'history'
        ? keysByName
            .get(nameOf(set))!
            .map(({ key }) => sources.get(key)!)
            .filter(({ bytes }) => bytes > 0)
        : [];
  }

  private async daysAlone(shard: ShardKeys, queries: readonly HistoryQuery[]): Promise<History[]> {
    const histories: History[] = [];
    for (const { event, before } of queries) {
      const found = (await this.unlisted())?.get(shard.index)?.get(event) ?? [];
      const days = new Set([...(await this.catalog.daysIn(shard, event)), ...found]);
      histories.push({ event, before, days: [...days].filter((day) => day < before) });
    }
    return histories;
  }

  private async unlisted(): Promise<DaysByShard | undefined> {
    if (this.trustsLists) return undefined;
    this.scan ??= this.scanner.ownDays();
    return this.scan.catch((error: unknown) => {
      this.scan = undefined;
      throw error;
    });
  }
}

function keysOf(shard: ShardKeys, { event, through, days }: History): HistoryKey[] {
  return [
    ...(through === undefined ? [] : [{ event, key: shard.summary(event, through), isSummary: true }]),
    ...days.map((day) => ({ event, key: shard.day(event, day) })),
  ];
}
