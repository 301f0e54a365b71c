import { Injectable } from '@nestjs/common';
import { Calendar } from '../../calendar/calendar';
import type { Day } from '../../calendar/day';
import { Settings } from '../../config/settings';
import type { ShardKeys } from '../../layout/keys';
import { Catalog } from '../catalog/catalog';
import { Housekeeper } from '../catalog/housekeeper';
import { Shards } from '../catalog/shards';
import { DayDropper } from '../earlier/day.dropper';
import { FirstKeptDay } from '../earlier/first.kept.day';
import { DayPacker } from '../packed/day.packer';
import { DayUnpacker } from '../packed/day.unpacker';
import { ALL_DAYS } from '../packed/packed.pieces';
import { PackedSummaries } from '../packed/packed.summaries';
import { PackingPolicy } from '../packed/packing.policy';

/** Drops, packs and unpacks the days of all events. Replicas may do so at once, and may stop at any step. */
@Injectable()
export class Compactor {
  private readonly startedOn: Day;
  private doneOn?: Day;

  constructor(
    private readonly dropper: DayDropper,
    private readonly packer: DayPacker,
    private readonly unpacker: DayUnpacker,
    private readonly summaries: PackedSummaries,
    private readonly policy: PackingPolicy,
    private readonly firstKeptDay: FirstKeptDay,
    private readonly catalog: Catalog,
    private readonly shards: Shards,
    private readonly housekeeper: Housekeeper,
    private readonly calendar: Calendar,
    private readonly settings: Settings,
  ) {
    this.startedOn = calendar.today();
  }

  async run(signal: AbortSignal): Promise<void> {
    await this.drop(signal);
    await this.pack(signal);
  }

  /** Runs once a day. It drops nothing on the day of a start, which leaves time to mend a mistyped `KEEP_DAYS`. */
  async catchUp(signal: AbortSignal): Promise<void> {
    const today = this.calendar.today();
    if (today === this.doneOn) return;
    await (today > this.startedOn ? this.run(signal) : this.pack(signal));
    this.doneOn = today;
  }

  /** Makes every day plain again, and returns how many were packed. */
  async unpack(signal: AbortSignal): Promise<number> {
    await this.housekeeper.repair(signal);
    const days = new Set<string>();
    await this.forEachEvent(signal, async (shard, event) => {
      for (const day of await this.unpacker.unpackDays(shard, event, ALL_DAYS, signal))
        days.add(`${day} ${event}`);
    });
    return days.size;
  }

  /** Drops the days that are older than `KEEP_DAYS`. */
  private async drop(signal: AbortSignal): Promise<void> {
    const { keepDays } = this.settings;
    // An empty store stays empty, and so takes any settings and any history.
    if (keepDays === undefined || (await this.catalog.admitted()).length === 0) return;
    const firstKept = this.calendar.today() - keepDays;
    await this.firstKeptDay.raiseTo(firstKept);
    await this.forEachEvent(signal, (shard, event) =>
      this.dropper.dropBefore(firstKept, shard, event, signal),
    );
  }

  /** Packs the days that are older than `PACK_AFTER_DAYS`, where that halves them. */
  private async pack(signal: AbortSignal): Promise<void> {
    if (this.settings.packAfterDays === undefined) return;
    await this.forEachEvent(signal, async (shard, event) => {
      for (const day of await this.catalog.daysIn(shard, event)) {
        signal.throwIfAborted();
        if (this.policy.isPackable(event, day)) await this.packer.pack(shard, { event, day });
      }
    });
  }

  private async forEachEvent(
    signal: AbortSignal,
    work: (shard: ShardKeys, event: string) => Promise<void>,
  ): Promise<void> {
    await this.shards.map(async (shard) => {
      for (const event of await this.catalog.eventsIn(shard)) await work(shard, event);
      await this.housekeeper.tidy([shard]);
      await this.summaries.refresh(shard, signal);
    });
  }
}
