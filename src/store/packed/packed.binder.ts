import { Injectable } from '@nestjs/common';
import type { Day, DayRange } from '../../calendar/day';
import { checkDaysOfAllEvents } from '../../config/limits';
import type { Source, SourcesOf } from '../../evaluator/plan';
import type { ShardKeys } from '../base/keys';
import { groupBy } from '../../lists';
import { SliceReader } from '../../redis/slices';
import { ALL_DAYS, ANY_EVENT, type StoredSet } from '../../sets/user-set';
import { visitInTurns } from '../../turns';
import { forEachEvent } from '../base/catalog/catalog';
import { PackedPieces } from '../kinds/packed/pieces';
import { PackedReader } from '../kinds/packed/packed-reader';
import { PackedSource } from './packed.source';
import { PIECE_BITS, pieceNumberOf } from './piece';
import { type Order, type Part, PieceFetcher } from '../kinds/packed/piece-fetcher';
import { roaringHas } from '../base/roaring';

/** The days that a set reads. */
function rangeOf(set: StoredSet): DayRange {
  if (set.kind === 'day') return { from: set.day, to: set.day };
  return set.kind === 'history' ? { ...ALL_DAYS, to: set.before - 1 } : ALL_DAYS;
}

/** Finds the packed parts of days and histories. Each becomes one source, however many pieces it has. */
@Injectable()
export class PackedBinder {
  constructor(
    private readonly store: PackedPieces,
    private readonly slices: SliceReader,
  ) {}

  /** The packed days of an event in which a bit is set. */
  async daysHaving(shard: ShardKeys, event: string, bit: number): Promise<Day[]> {
    const days: Day[] = [];
    const names = (await this.store.list(shard, event)).filter(({ number }) => number === pieceNumberOf(bit));
    const orders = names.map((name): Order => ({
      parts: [{ event, pieces: [name] }],
      take: (piece) => roaringHas(piece, bit % PIECE_BITS) && days.push(name.day),
    }));
    await new PieceFetcher(this.slices, shard).fetch(orders);
    return days;
  }

  /** A set that stands under several events gets one source for all of them. */
  async bind(shard: ShardKeys, setsByEvent: ReadonlyMap<string, readonly StoredSet[]>): Promise<SourcesOf> {
    const found = new Map<StoredSet, PackedSource>();
    let days = 0;
    await forEachEvent(setsByEvent.keys(), undefined, async (event) => {
      const key = shard.packed(event);
      for (const [set, part] of await this.partsOf(shard, event, setsByEvent.get(event)!)) {
        (found.get(set) ?? found.set(set, new PackedSource()).get(set)!).add(key, part);
        if ('event' in set && set.event === ANY_EVENT) checkDaysOfAllEvents(++days);
      }
    });

    const reader = new PackedReader(new PieceFetcher(this.slices, shard), shard);
    const sources = new Map<StoredSet, Source[]>();
    await visitInTurns(found, undefined, ([set, source]) => {
      const event = 'event' in set ? set.event : ANY_EVENT;
      sources.set(set, [
        reader.sourceOf(event, `${set.kind === 'day' ? 'on' : 'through'} ${source.lastDay}`, source),
      ]);
    });
    return (set) => sources.get(set) ?? [];
  }

  private async partsOf(
    shard: ShardKeys,
    event: string,
    sets: readonly StoredSet[],
  ): Promise<[StoredSet, Part][]> {
    const range = sets
      .map(rangeOf)
      .reduce((a, b) => ({ from: Math.min(a.from, b.from), to: Math.max(a.to, b.to) }));
    const all = await this.store.list(shard, event, range);
    if (all.length === 0) return [];
    const byDay = groupBy(all, ({ day }) => day);
    const summaries =
      range.from === ALL_DAYS.from ? await this.store.namesIn(shard.packedSummaries(event)) : [];
    const parts = sets.map((set): [StoredSet, Part] => {
      if (set.kind === 'day') return [set, { event, pieces: byDay.get(set.day) ?? [] }];
      const { to } = rangeOf(set);
      const [pieces, usable] = [all, summaries].map((names) => names.filter(({ day }) => day <= to));
      return [set, { event, pieces: pieces!, summaries: usable }];
    });
    return parts.filter(([, { pieces }]) => pieces.length > 0);
  }
}
