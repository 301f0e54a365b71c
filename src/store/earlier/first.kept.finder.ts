import { Injectable, Logger } from '@nestjs/common';
import { Calendar } from '../../calendar/calendar';
import { type Day, formatDay } from '../../calendar/day';
import { MIN_KEEP_DAYS } from '../../config/settings';
import { ALL_DAYS } from '../../sets/user-set';
import { Catalog, forEachEvent } from '../base/catalog/catalog';
import { eventsAmong, type EventsByShard, KeyScanner } from '../base/catalog/scanner';
import { Shards } from '../base/catalog/shards';
import { PackedPieces } from '../kinds/packed/pieces';
import { DroppedDays } from './dropped.days';
import { FirstKeptDay } from '../kinds/earlier/first-kept-day';

/** Finds the first kept day from the dropped days, if its key was lost or a wrong clock has set it. */
@Injectable()
export class FirstKeptFinder {
  private readonly logger = new Logger('Store');

  constructor(
    private readonly scanner: KeyScanner,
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
    const ends = await this.lastDroppedDays(found);
    const unlisted = ends.includes(undefined) ? await this.earliestStored() : -Infinity;
    return Math.max(...ends.map((end) => (end === undefined ? unlisted : end + 1)));
  }

  /** A first kept day that is later than `keepDays` gives today moves back, to just after the last day that was really dropped. */
  async recover(keepDays = MIN_KEEP_DAYS): Promise<void> {
    const stored = await this.firstKeptDay.read();
    if (stored === undefined || stored <= this.calendar.latestDay() - keepDays) return;
    const afterDropped = async (): Promise<Day | undefined> => {
      const ends = await this.lastDroppedDays((await this.scanner.otherKeys()).earlier);
      return ends.length > 0
        ? Math.max(...ends.map((end) => (end === undefined ? stored : end + 1)))
        : undefined;
    };
    const lowest = await afterDropped();
    if (lowest !== undefined && lowest >= stored) return;
    await this.firstKeptDay.lower(stored, lowest);
    // By another clock or setting, another replica may be dropping days just now.
    const firstKept = await afterDropped();
    if (firstKept !== undefined) await this.firstKeptDay.raiseTo(firstKept);
    const outcome =
      firstKept === undefined
        ? 'No day was dropped, so all can be asked about again'
        : `It is now ${formatDay(firstKept)}. The days before were dropped, and only a backup has them`;
    this.logger.warn(
      `The first kept day was ${formatDay(stored)}, as a wrong clock or a lower KEEP_DAYS leaves it. ${outcome}`,
    );
  }

  /** Undefined for an event whose list is lost. */
  private async lastDroppedDays(found: EventsByShard): Promise<(Day | undefined)[]> {
    const ends: (Day | undefined)[] = [];
    await forEachEvent(eventsAmong(found), undefined, async (event) =>
      ends.push((await this.droppedDays.spanOf(event))?.to),
    );
    return ends;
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
