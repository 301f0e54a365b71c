import { Injectable } from '@nestjs/common';
import { Calendar } from '../../calendar/calendar';
import { formatDay } from '../../calendar/day';
import { Settings } from '../../config/settings';
import { VERSION } from '../../config/version';
import { sumOf } from '../../lists';
import { Operation } from '../../operations/operation.decorator';
import { infoOfMasters, RedisConnection } from '../../redis/connection';
import { Compactor, Inventory } from '../../store';
import type { EventList, Info, Storage } from './info.dto';

/** Describes the service and what it stores. */
@Injectable()
export class InfoService {
  constructor(
    private readonly inventory: Inventory,
    private readonly compactor: Compactor,
    private readonly redis: RedisConnection,
    private readonly calendar: Calendar,
    private readonly settings: Settings,
  ) {}

  @Operation()
  async getInfo(): Promise<Info> {
    const { timeZone, userIds, defaultEvent, idBase, weekStart, recentHours = null } = this.settings;
    const today = formatDay(this.calendar.today());
    const [firstKept, drop] = await Promise.all([
      this.inventory.lastKnownFirstKeptDay(),
      this.compactor.nextDrop().catch(() => undefined),
    ]);
    const firstKeptDay = firstKept === undefined ? null : formatDay(firstKept);
    const nextDrop = drop && {
      on: formatDay(drop.on),
      days: drop.days,
      firstKeptDay: formatDay(drop.firstKept),
    };
    return {
      version: VERSION,
      // The core knows no keys, and refuses nobody. The server puts its caller's role here.
      role: 'admin',
      today,
      timeZone,
      userIds,
      defaultEvent,
      idBase,
      weekStart,
      firstKeptDay,
      recentHours,
      nextDrop,
    };
  }

  @Operation()
  async listEvents(_input?: object, signal?: AbortSignal): Promise<EventList> {
    const spans = await this.inventory.events(signal);
    return {
      events: spans.map(([name, { from, to }]) => ({
        name,
        firstDay: formatDay(from),
        lastDay: formatDay(to),
      })),
    };
  }

  @Operation()
  async getStorage(): Promise<Storage> {
    const usage = await this.inventory.usage();
    const infos = await infoOfMasters(this.redis, 'memory');
    const valuesOf = (field: string): number[] => infos.map((info) => Number(info[field] ?? 0));
    const limits = valuesOf('maxmemory');
    return {
      ...usage,
      usedBytes: sumOf(valuesOf('used_memory')),
      maxBytes: limits.includes(0) ? null : sumOf(limits),
    };
  }
}
