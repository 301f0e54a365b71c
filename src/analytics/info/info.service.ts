import { Inject, Injectable } from '@nestjs/common';
import { Calendar } from '../../calendar/calendar';
import { type Day, formatDay } from '../../calendar/day';
import { Settings } from '../../config/settings';
import { VERSION } from '../../config/version';
import { sumOf } from '../../lists';
import { Operation } from '../../operations/operation.decorator';
import { RedisConnection } from '../../redis/connection';
import { Catalog, forEachEvent } from '../../store/base/catalog/catalog';
import { EventDays } from '../../store/work/inventory';
import { FirstRepair } from '../../store/base/first-repair';
import { Shards } from '../../store/base/catalog/shards';
import { DropSchedule } from '../../store/earlier/drop.schedule';
import { FirstKeptDay } from '../../store/kinds/earlier/first-kept-day';
import { STORED_KINDS, type StoredKind } from '../../store/kinds/kind';
import { TraitKeys } from '../../store/kinds/traits/digits';
import type { EventList, EventStorage, Info, Storage } from './info.dto';

interface EventTotal {
  days: Set<Day>;
  packedDays: Set<Day>;
  bytes: number;
}

/** Describes the service and what it stores. */
@Injectable()
export class InfoService {
  constructor(
    private readonly eventDays: EventDays,
    private readonly firstKeptDay: FirstKeptDay,
    private readonly drops: DropSchedule,
    private readonly firstRepair: FirstRepair,
    private readonly redis: RedisConnection,
    private readonly shards: Shards,
    private readonly catalog: Catalog,
    @Inject(STORED_KINDS) private readonly kinds: StoredKind[],
    private readonly traitKeys: TraitKeys,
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

  @Operation()
  async getStorage(): Promise<Storage> {
    await this.firstRepair.wait();
    return {
      events: await this.eventSizes(),
      traits: await this.traitKeys.sizes(),
      ...(await this.memory()),
    };
  }

  private async eventSizes(): Promise<EventStorage[]> {
    const totals = new Map<string, EventTotal>();
    await this.shards.map(async (shard) => {
      await forEachEvent(await this.catalog.eventsIn(shard), undefined, async (event) => {
        const total = totals.get(event) ?? { days: new Set(), packedDays: new Set(), bytes: 0 };
        totals.set(event, total);
        const usages = await Promise.all(this.kinds.flatMap((kind) => kind.measure?.(shard, event) ?? []));
        for (const { days = [], packedDays = [], bytes } of usages) {
          for (const day of days) total.days.add(day);
          for (const day of packedDays) total.packedDays.add(day);
          total.bytes += bytes;
        }
      });
    });
    return [...totals]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([name, { days, packedDays, bytes }]) => ({
        name,
        days: days.size,
        packedDays: packedDays.size,
        bytes,
      }));
  }

  private async memory(): Promise<Pick<Storage, 'usedBytes' | 'maxBytes'>> {
    const infos = await Promise.all(
      this.redis.masters().map((master) => this.redis.run(() => master.info('memory'))),
    );
    const valuesOf = (field: string): number[] =>
      infos.map((info) => Number(new RegExp(`^${field}:(\\d+)`, 'm').exec(info)?.[1] ?? 0));
    const limits = valuesOf('maxmemory');
    return { usedBytes: sumOf(valuesOf('used_memory')), maxBytes: limits.includes(0) ? null : sumOf(limits) };
  }
}
