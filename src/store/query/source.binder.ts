import { Injectable } from '@nestjs/common';
import type { SourcesOf } from '../../evaluator/plan';
import type { ShardKeys } from '../../layout/keys';
import { END_OF_TIME, type StoredSet } from '../../sets/user-set';
import { Catalog } from '../catalog/catalog';
import { DayKeys, type EventKey } from '../days/day.keys';
import { type History, type HistoryQuery, Summaries } from '../summaries/summaries';

interface SourceKey extends EventKey {
  isSummary?: boolean;
}

const nameOf = ({ event, before }: HistoryQuery): string => `${event} ${before}`;

/** Finds the keys that hold a query's stored sets in one shard, and measures them. */
@Injectable()
export class SourceBinder {
  constructor(
    private readonly catalog: Catalog,
    private readonly summaries: Summaries,
    private readonly dayKeys: DayKeys,
  ) {}

  async bind(shard: ShardKeys, sets: readonly StoredSet[], usesSummaries = true): Promise<SourcesOf> {
    const events = sets.some(({ kind }) => kind === 'anyone') ? await this.catalog.eventsIn(shard) : [];
    const everything = events.map((event) => ({ event, before: END_OF_TIME }));
    const queries = [...everything, ...sets.filter((set) => set.kind === 'history')];
    const histories = await this.historyKeys(shard, queries, usesSummaries);

    const keysOf = (set: StoredSet): SourceKey[] => {
      if (set.kind === 'day') return [{ event: set.event, key: shard.day(set.event, set.day) }];
      return (set.kind === 'history' ? [set] : everything).flatMap((query) => histories.get(nameOf(query))!);
    };
    const keysBySet = new Map(sets.map((set) => [set, keysOf(set)]));
    const distinct = new Map<string, SourceKey>();
    for (const keys of new Set(keysBySet.values())) for (const key of keys) distinct.set(key.key, key);

    const keys = [...distinct.values()];
    const lengths = await this.dayKeys.lengths(shard, keys);
    // A missing day is nobody, but a missing summary has been dropped or evicted.
    if (keys.some(({ isSummary }, index) => isSummary && lengths[index] === 0))
      return this.bind(shard, sets, false);
    const bytesOf = new Map(keys.map(({ key }, index) => [key, lengths[index]!]));
    return (set) =>
      keysBySet
        .get(set)!
        .map(({ key }) => ({ key, bytes: bytesOf.get(key)! }))
        .filter(({ bytes }) => bytes > 0);
  }

  private async historyKeys(
    shard: ShardKeys,
    queries: readonly HistoryQuery[],
    usesSummaries: boolean,
  ): Promise<Map<string, SourceKey[]>> {
    const distinct = [...new Map(queries.map((query) => [nameOf(query), query])).values()];
    const histories = await (usesSummaries
      ? this.summaries.histories(shard, distinct)
      : this.daysAlone(shard, distinct));
    const keysOf = ({ event, through, days }: History): SourceKey[] => [
      ...(through === undefined ? [] : [{ event, key: shard.summary(event, through), isSummary: true }]),
      ...days.map((day) => ({ event, key: shard.day(event, day) })),
    ];
    return new Map(histories.map((history) => [nameOf(history), keysOf(history)]));
  }

  private async daysAlone(shard: ShardKeys, queries: readonly HistoryQuery[]): Promise<History[]> {
    const histories: History[] = [];
    for (const { event, before } of queries) {
      const days = await this.catalog.daysIn(shard, event);
      histories.push({ event, before, days: days.filter((day) => day < before) });
    }
    return histories;
  }
}
