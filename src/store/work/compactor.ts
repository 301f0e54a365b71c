import { Injectable, Logger } from '@nestjs/common';
import { Calendar } from '../../calendar/calendar';
import { type Day, formatDay } from '../../calendar/day';
import { Settings } from '../../config/settings';
import { counted } from '../../errors';
import type { ShardKeys } from '../base/keys';
import { ALL_DAYS } from '../../sets/user-set';
import { Catalog } from '../base/catalog/catalog';
import { Housekeeper } from './upkeep';
import { Shards } from '../base/catalog/shards';
import { ClockWatch } from '../base/clock-watch';
import { DayDropper } from '../earlier/day.dropper';
import { DropSchedule } from '../earlier/drop.schedule';
import { FirstKeptDay } from '../kinds/earlier/first-kept-day';
import { DayPacker } from '../kinds/packed/packing';
import { DayUnpacker } from '../packed/day.unpacker';
import { PackedSummaries } from '../kinds/derived/packed-summaries';
import { PackingPolicy } from '../packed/packing.policy';

/** Drops, packs and unpacks the days of all events. Replicas may do so at once, and may stop at any step. */
@Injectable()
export class Compactor {
  private readonly logger = new Logger('Store');
  private packedOn?: Day;

  constructor(
    private readonly dropper: DayDropper,
    private readonly schedule: DropSchedule,
    private readonly watch: ClockWatch,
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
  ) {}

  /** For a run that somebody asked for. It waits for no midnight, and drops what is old by every clock. */
  async run(signal: AbortSignal): Promise<void> {
    if (!this.hasWork) return;
    const { today, doubt } = await this.watch.check({ isForRun: true });
    const day = doubt?.lastBelieved ?? today;
    await this.schedule.announceRun(day);
    await this.drop(day, signal);
    await this.pack(signal);
  }

  /** Packs once a day and drops when that is due, unless the clock is doubted. */
  async catchUp(signal: AbortSignal): Promise<void> {
    if (!this.hasWork) return;
    const due = await this.schedule.check();
    if (due !== undefined) {
      await this.drop(due, signal);
      this.schedule.noteDone(due);
    }
    const today = this.calendar.today();
    if (today === this.packedOn || this.watch.verdict?.doubt) return;
    await this.pack(signal);
    this.packedOn = today;
  }

  /** Makes every day plain again, and returns how many were packed. */
  async unpack(signal: AbortSignal): Promise<number> {
    await this.housekeeper.repair(signal);
    const days = new Set<string>();
    await this.inEveryEvent(signal, async (shard, event) => {
      for (const day of await this.unpacker.unpackDays(shard, event, ALL_DAYS, signal))
        days.add(`${day} ${event}`);
    });
    return days.size;
  }

  private get hasWork(): boolean {
    return (this.settings.keepDays ?? this.settings.packAfterDays) !== undefined;
  }

  /** Drops the days that are older than `KEEP_DAYS`. */
  private async drop(today: Day, signal: AbortSignal): Promise<void> {
    const { keepDays } = this.settings;
    // An empty store stays empty, and so takes any settings and any history.
    if (keepDays === undefined || (await this.catalog.admitted()).length === 0) return;
    const firstKept = today - keepDays;
    const dropped = { days: new Set<Day>(), events: new Set<string>() };
    await this.firstKeptDay.raiseTo(firstKept);
    try {
      await this.inEveryEvent(signal, async (shard, event) => {
        for await (const day of this.dropper.dropBefore(firstKept, shard, event, signal)) {
          dropped.days.add(day);
          dropped.events.add(event);
        }
      });
      // Another replica's start may have lowered it meanwhile.
      await this.firstKeptDay.raiseTo(firstKept);
    } finally {
      const { days, events } = dropped;
      if (days.size > 0) {
        this.logger[days.size > 1 ? 'warn' : 'log'](
          `KEEP_DAYS=${keepDays} dropped ${counted(days.size, 'day')} of ${counted(events.size, 'event')}, ` +
            `from ${formatDay(Math.min(...days))} to ${formatDay(Math.max(...days))}`,
        );
      }
    }
  }

  /** Packs the days that are older than `PACK_AFTER_DAYS`, where that halves them. */
  private async pack(signal: AbortSignal): Promise<void> {
    if (this.settings.packAfterDays === undefined) return;
    await this.inEveryEvent(signal, async (shard, event) => {
      const days = (await this.catalog.daysIn(shard, event)).filter((day) =>
        this.policy.isPackable(event, day),
      );
      await this.packer.packAll(shard, event, days, signal);
    });
  }

  private async inEveryEvent(
    signal: AbortSignal,
    work: (shard: ShardKeys, event: string) => Promise<void>,
  ): Promise<void> {
    await this.shards.map(async (shard) => {
      for (const event of await this.catalog.eventsIn(shard)) await work(shard, event);
      await this.housekeeper.tidy([shard], { signal });
      await this.summaries.refresh(shard, signal);
    });
  }
}
