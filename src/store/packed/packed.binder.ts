import { Injectable } from '@nestjs/common';
import pMap from 'p-map';
import type { Source, SourcesOf } from '../../evaluator/plan';
import type { ShardKeys } from '../../layout/keys';
import { groupBy } from '../../lists';
import { SliceReader } from '../../redis/slices/slice.reader';
import { ALL_DAYS, type StoredSet } from '../../sets/user-set';
import { PackedPieces } from './packed.pieces';
import { PackedReader } from './packed.reader';
import { Order, PieceFetcher } from './piece.fetcher';
import { Day } from '../../calendar/day';
import { pieceNumberOf, PIECE_BITS } from './piece';
import { roaringHas } from './roaring';

const EVENTS_AT_ONCE = { concurrency: 16 };

type EventSet = Extract<StoredSet, { kind: 'day' | 'history' }>;

/** Finds the packed parts of days and histories. Each becomes one source, however many pieces it has. */
@Injectable()
export class PackedBinder {
  /** Only sources that share a reader can be united before they are expanded, so a query has one. */
  private readonly readers = new WeakMap<object, PackedReader>();

  constructor(
    private readonly store: PackedPieces,
    private readonly slices: SliceReader,
  ) {}

  /** The packed days of an event in which a bit is set. */
  async daysHaving(shard: ShardKeys, event: string, bit: number): Promise<Day[]> {
    const days: Day[] = [];
    const names = (await this.store.list(shard, event)).filter(({ number }) => number === pieceNumberOf(bit));
    const orders = names.map((name): Order => ({
      event,
      pieces: [name],
      take: (piece) => roaringHas(piece, bit % PIECE_BITS) && days.push(name.day),
    }));
    await new PieceFetcher(this.slices, shard).fetch(orders);
    return days;
  }

  async bind(shard: ShardKeys, sets: readonly StoredSet[], query: object): Promise<SourcesOf> {
    const reader = this.readers.get(query) ?? new PackedReader(new PieceFetcher(this.slices, shard), shard);
    this.readers.set(query, reader);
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
