import { Injectable } from '@nestjs/common';
import { Calendar } from '../../calendar/calendar';
import type { Day } from '../../calendar/day';
import { MIN_KEEP_DAYS } from '../../config/settings';
import { Catalog } from '../catalog/catalog';
import { Shards } from '../catalog/shards';
import { eventsAmong, type EventsByShard } from '../moves/moved.events';
import { ALL_DAYS, PackedPieces } from '../packed/packed.pieces';
import { DroppedDays } from './dropped.days';
import { FirstKeptDay } from './first.kept.day';

/** Finds the first kept day even if its key was lost, without which dropped days would count as nobody. */
@Injectable()
export class FirstKeptFinder {
  constructor(
    private readonly firstKeptDay: FirstKeptDay,
    private readonly droppedDays: DroppedDays,
    private readonly pieces: PackedPieces,
    private readonly catalog: Catalog,
    private readonly shards: Shards,
    private readonly calendar: Calendar,
  ) {}

  /** `found` are the events that have a "seen earlier". Undefined while all days are kept. */
  async find(found: EventsByShard): Promise<Day | undefined> {
    const stored = await this.firstKeptDay.read();
    if (stored !== undefined || found.size === 0) return stored;
    const days: Day[] = [];
    let earliest: Day | undefined;
    for (const event of eventsAmong(found)) {
      const dropped = await this.droppedDays.spanOf(event);
      days.push(dropped ? dropped.to + 1 : (earliest ??= await this.earliestStored()));
    }
    return Math.max(...days);
  }

  /** All dropped days lie before this one. */
  private async earliestStored(): Promise<Day> {
    let earliest = this.calendar.today() - MIN_KEEP_DAYS;
    await this.shards.map(async (shard) => {
      for (const event of await this.catalog.eventsIn(shard)) {
        const [plain = earliest] = await this.catalog.daysIn(shard, event);
        const [packed = earliest] = await this.pieces.daysIn(shard, event, ALL_DAYS);
        earliest = Math.min(earliest, plain, packed);
      }
    });
    return earliest;
  }
}
