import { Injectable } from '@nestjs/common';
import { Calendar } from '../../calendar/calendar';
import { formatDay } from '../../calendar/day';
import { Settings } from '../../config/settings';
import { VERSION } from '../../config/version';
import { Operation } from '../../operations/operation.decorator';
import { EventDays } from '../../store/catalog/event.days';
import { FirstRepair } from '../../store/catalog/first.repair';
import { DropSchedule } from '../../store/earlier/drop.schedule';
import { FirstKeptDay } from '../../store/earlier/first.kept.day';
import type { EventList, Info } from './info.dto';

@Injectable()
export class InfoService {
  constructor(
    private readonly eventDays: EventDays,
    private readonly firstKeptDay: FirstKeptDay,
    private readonly drops: DropSchedule,
    private readonly firstRepair: FirstRepair,
    private readonly calendar: Calendar,
    private readonly settings: Settings,
  ) {}

  @Operation()
  async getInfo(): Promise<Info> {
    const { timeZone, userIds, defaultEvent, idBase, weekStart } = this.settings;
    const today = formatDay(this.calendar.today());
    const [firstKept, drop] = await Promise.all([
      this.firstKeptDay.lastKnown(),
      this.drops.next().catch(() => undefined),
    ]);
    const firstKeptDay = firstKept === undefined ? null : formatDay(firstKept);
    const nextDrop = drop && {
      on: formatDay(drop.on),
      days: drop.days,
      firstKeptDay: formatDay(drop.firstKept),
    };
    return {
      version: VERSION,
      today,
      timeZone,
      userIds,
      defaultEvent,
      idBase,
      weekStart,
      firstKeptDay,
      nextDrop,
    };
  }

  @Operation()
  async listEvents(_input?: object, signal?: AbortSignal): Promise<EventList> {
    await this.firstRepair.wait(signal);
    const [all, firstKept] = await Promise.all([this.eventDays.spans(), this.firstKeptDay.read()]);
    // Dropped days cannot be asked about, so they are named only for an event that has no others.
    const kept = firstKept === undefined ? [] : await this.eventDays.spans(firstKept);
    const spans = [...new Map([...all, ...kept])].sort(([a], [b]) => (a < b ? -1 : 1));
    return {
      events: spans.map(([name, { from, to }]) => ({
        name,
        firstDay: formatDay(from),
        lastDay: formatDay(to),
      })),
    };
  }
}
