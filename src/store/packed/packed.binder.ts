import { Injectable } from '@nestjs/common';
import pMap from 'p-map';
import type { Source, SourcesOf } from '../../evaluator/plan';
import type { ShardKeys } from '../../layout/keys';
import { groupBy } from '../../lists';
import { SliceReader } from '../../redis/slices/slice.reader';
import type { StoredSet } from '../../sets/user-set';
import { ALL_DAYS, PackedPieces } from './packed.pieces';
import { PackedReader } from './packed.reader';
import { PieceFetcher } from './piece.fetcher';

const EVENTS_AT_ONCE = { concurrency: 16 };

type EventSet = Extract<StoredSet, { kind: 'day' | 'history' }>;

/** Finds the packed parts of days and histories. Each becomes one source, however many pieces it has. */
@Injectable()
export class PackedBinder {
  constructor(
    private readonly store: PackedPieces,
    private readonly slices: SliceReader,
  ) {}

  async bind(shard: ShardKeys, sets: readonly StoredSet[]): Promise<SourcesOf> {
    const reader = new PackedReader(new PieceFetcher(this.slices, shard), shard);
    const sources = new Map<StoredSet, Source[]>();
    const eventSets = sets.filter((set) => set.kind === 'day' || set.kind === 'history');
    const bindEvent = async ([event, own]: [string, EventSet[]]): Promise<void> => {
      const from = own.reduce(
        (first, set) => Math.min(first, set.kind === 'day' ? set.day : ALL_DAYS.from),
        ALL_DAYS.to,
      );
      const to = own.reduce(
        (last, set) => Math.max(last, set.kind === 'day' ? set.day : set.before - 1),
        from,
      );
      const all = await this.store.list(shard, event, { from, to });
      if (all.length === 0) return;
      const byDay = groupBy(all, ({ day }) => day);
      const summaries = from === ALL_DAYS.from ? await this.store.namesIn(shard.packedSummaries(event)) : [];
      for (const set of own) {
        if (set.kind === 'day') {
          const pieces = byDay.get(set.day);
          if (pieces) sources.set(set, [reader.sourceOf(`on ${set.day}`, { event, pieces })]);
        } else {
          const [pieces, usable] = [all, summaries].map((names) =>
            names.filter(({ day }) => day < set.before),
          );
          const name = `through ${pieces!.at(-1)?.day}`;
          if (pieces!.length > 0)
            sources.set(set, [reader.sourceOf(name, { event, pieces: pieces!, summaries: usable })]);
        }
      }
    };
    await pMap(
      groupBy(eventSets, ({ event }) => event),
      bindEvent,
      EVENTS_AT_ONCE,
    );
    return (set) => sources.get(set) ?? [];
  }
}
