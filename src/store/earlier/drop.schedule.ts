import { Injectable, Logger } from '@nestjs/common';
import { Calendar } from '../../calendar/calendar';
import { type Day, formatDay } from '../../calendar/day';
import { Settings } from '../../config/settings';
import { counted } from '../../errors';
import { ALL_DAYS } from '../../sets/user-set';
import { Catalog, forEachEvent } from '../base/catalog/catalog';
import { EventDays } from '../work/inventory';
import { Shards } from '../base/catalog/shards';
import { ClockWatch } from '../base/clock-watch';
import { FirstKeptDay } from '../kinds/earlier/first-kept-day';

export interface Drop {
  /** The day at whose start it happens. */
  on: Day;
  /** How many days that have records go. */
  days: number;
  firstKept: Day;
}

/** When `KEEP_DAYS` next drops days, and which. */
@Injectable()
export class DropSchedule {
  private readonly logger = new Logger('Store');
  private lastDay?: Day;
  private dueOn?: Day;
  private announcedFor?: Day;

  constructor(
    private readonly watch: ClockWatch,
    private readonly eventDays: EventDays,
    private readonly firstKeptDay: FirstKeptDay,
    private readonly catalog: Catalog,
    private readonly shards: Shards,
    private readonly calendar: Calendar,
    private readonly settings: Settings,
  ) {}

  /**
   * Checks the clock, and returns today if a drop is due. That is at midnight, or once the clock is believed again.
   * It is never on the day of a start, which leaves time to mend a mistyped `KEEP_DAYS`.
   */
  async check(): Promise<Day | undefined> {
    const { today, doubt } = await this.watch.check();
    if (today !== this.lastDay && today - 1 !== this.lastDay) this.dueOn = today + 1;
    this.lastDay = today;
    return !doubt && today >= this.dueOn! ? today : undefined;
  }

  noteDone(day: Day): void {
    this.dueOn = day + 1;
  }

  /** Undefined if no day is old enough by then. */
  next(): Promise<Drop | undefined> {
    return this.dropOn(this.nextDay);
  }

  /** Logs the next drop, once. */
  async announce(): Promise<void> {
    const on = this.nextDay;
    if (on === this.announcedFor) return;
    const drop = await this.dropOn(on);
    this.announcedFor = on;
    if (drop)
      this.logger[drop.days > 1 ? 'warn' : 'log'](this.inWords(drop, `at the start of ${formatDay(on)}`));
  }

  /** Logs the drop that a run is about to make. */
  async announceRun(today: Day): Promise<void> {
    const drop = await this.dropOn(today);
    if (drop) this.logger.warn(this.inWords(drop, 'now, in this run'));
  }

  private get nextDay(): Day {
    return Math.max(this.dueOn ?? this.calendar.today() + 1, this.watch.verdict?.doubt?.endsOn ?? -Infinity);
  }

  private async dropOn(on: Day): Promise<Drop | undefined> {
    const { keepDays } = this.settings;
    if (keepDays === undefined) return undefined;
    const firstKept = on - keepDays;
    const range = { from: (await this.firstKeptDay.read()) ?? ALL_DAYS.from, to: firstKept - 1 };
    const days = new Set<Day>();
    await this.shards.map(async (shard) => {
      const spans = await this.eventDays.spansIn(shard, await this.catalog.eventsIn(shard), range.from);
      const longer: string[] = [];
      for (const { event, days: own } of spans) {
        // On a usual night only each event's first day goes, and no list need be read.
        if (own?.from === range.to) days.add(own.from);
        else if (own && own.from < range.to) longer.push(event);
      }
      await forEachEvent(longer, undefined, async (event) => {
        for (const day of await this.eventDays.daysIn(shard, event, range)) days.add(day);
      });
    });
    return days.size > 0 ? { on, days: days.size, firstKept } : undefined;
  }

  private inWords({ days, firstKept }: Drop, when: string): string {
    return `KEEP_DAYS=${this.settings.keepDays!} will drop ${counted(days, 'day')} for good ${when}: all before ${formatDay(firstKept)}`;
  }
}
