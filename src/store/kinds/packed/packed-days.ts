import { Injectable } from '@nestjs/common';
import type { Day, DayRange } from '../../../calendar/day';
import { Settings } from '../../../config/settings';
import type { SourcesOf } from '../../../evaluator/plan';
import type { EventDay } from '../../../layout/day.pattern';
import type { ShardKeys } from '../../base/keys';
import { groupBy } from '../../../lists';
import { ALL_DAYS, type StoredSet } from '../../../sets/user-set';
import type { Pass } from '../../base/catalog/scanner';
import { Shards } from '../../base/catalog/shards';
import type { Erasure } from '../../base/fence';
import { MovedEvents } from '../../moves/moved.events';
import type { StoredKind, Usage } from '../kind';
import { DayUnpacker } from '../../packed/day.unpacker';
import { PackedBinder } from '../../packed/packed.binder';
import { PackedCopier } from '../../packed/packed.copier';
import { PackedIndex } from '../../packed/packed.index';
import { PackedPieces } from './pieces';
import { PackedRemover } from '../../packed/packed.remover';
import { PackedSummaries } from '../derived/packed-summaries';
import { PackingPolicy } from '../../packed/packing.policy';

/** Days in Roaring's form. A day is the union of its packed part and its plain key, and may have both. */
@Injectable()
export class PackedKind implements StoredKind {
  constructor(
    readonly copier: PackedCopier,
    private readonly binder: PackedBinder,
    private readonly pieces: PackedPieces,
    private readonly index: PackedIndex,
    private readonly remover: PackedRemover,
    private readonly summaries: PackedSummaries,
    private readonly unpacker: DayUnpacker,
    private readonly policy: PackingPolicy,
    private readonly movedEvents: MovedEvents,
    private readonly shards: Shards,
    private readonly settings: Settings,
  ) {}

  bind(shard: ShardKeys, sets: readonly StoredSet[]): Promise<SourcesOf> {
    return this.binder.bind(
      shard,
      groupBy(
        sets.filter((set) => 'event' in set),
        ({ event }) => event,
      ),
    );
  }

  bindAllEvents(shard: ShardKeys, sets: readonly StoredSet[], events: readonly string[]): Promise<SourcesOf> {
    return this.binder.bind(shard, new Map(events.map((event) => [event, sets])));
  }

  daysOfUser(shard: ShardKeys, event: string, bit: number): Promise<Day[]> {
    return this.binder.daysHaving(shard, event, bit);
  }

  dayList(shard: ShardKeys, event: string): string {
    return shard.packedDays(event);
  }

  removeRecord(shard: ShardKeys, day: EventDay, bit: number): Promise<void> {
    return this.remover.removeRecord(shard, day, bit);
  }

  removeDays(shard: ShardKeys, event: string, range: DayRange): Promise<void> {
    return this.remover.removeDays(shard, event, range);
  }

  async erase(erasure: Erasure): Promise<void> {
    const found = (await erasure.otherKeys()).packed;
    await this.shards.map(async (shard) => {
      for (const event of found.get(shard.index) ?? []) {
        await this.index.repair(shard, event);
        await this.remover.erase(erasure, shard, event);
      }
    }, erasure.shards);
  }

  async repair({ signal, otherKeys }: Pass): Promise<void> {
    const found = (await otherKeys()).packed;
    await this.movedEvents.forEach(found, signal, async (shard, event) => {
      await this.index.repair(shard, event);
      if (event !== this.settings.defaultEvent) return;
      // The rollups read plain keys, and their days may have been packed under another `DEFAULT_EVENT`.
      await this.unpacker.unpackDays(
        shard,
        event,
        { ...ALL_DAYS, from: this.policy.firstRolledUpDay },
        signal,
      );
    });
  }

  async refresh(_today: Day, signal: AbortSignal): Promise<void> {
    for (const shard of await this.shards.list()) await this.summaries.refresh(shard, signal);
  }

  async measure(shard: ShardKeys, event: string): Promise<Usage> {
    const names = await this.pieces.list(shard, event);
    const summaries = shard.packedSummaries(event);
    const days = [...new Set(names.map(({ day }) => day))];
    const bytes =
      (await this.pieces.bytesOf(shard.packed(event), names)) +
      (await this.pieces.bytesOf(summaries, await this.pieces.namesIn(summaries)));
    return { days, packedDays: days, bytes };
  }
}
