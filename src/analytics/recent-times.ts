import { Injectable } from '@nestjs/common';
import { Calendar } from '../calendar/calendar';
import { MS_PER_HOUR } from '../calendar/day';
import { readIsoMoment } from '../calendar/day-parser';
import { formatInstant, hourAt, type Span, spansBetween } from '../calendar/span';
import type { Zone } from '../calendar/zone';
import { Settings } from '../config/settings';
import { InputError, quoted } from '../errors';
import { lastMinutes } from '../sets/recent';
import { Inventory } from '../store';
import type { Subject } from './warnings';

/** Finds out which minutes and hours a question may name. */
@Injectable()
export class RecentTimes {
  constructor(
    private readonly inventory: Inventory,
    private readonly calendar: Calendar,
    private readonly settings: Settings,
  ) {}

  /** `asker` is what a refusal calls the question. */
  async known(asker: string): Promise<KnownTimes> {
    const { recentHours } = this.settings;
    if (recentHours === undefined) {
      throw new InputError(
        `${asker} needs the times of visits; set RECENT_HOURS to the number of hours for which to keep them`,
      );
    }
    const since = await this.inventory.recentSince();
    return new KnownTimes(this.calendar.now(), since, recentHours, this.calendar.zone);
  }
}

/** The minutes and hours that are known at one moment: those that are still kept, and did not end before they were noted. */
export class KnownTimes {
  private readonly firstHour: Span;

  constructor(
    private readonly now: number,
    /** The instant from which no visit is missing. */
    private readonly since: number,
    private readonly recentHours: number,
    private readonly zone: Zone,
  ) {
    // Another replica may have the store keep more hours than this one answers for.
    this.firstHour = hourAt(Math.max(Math.min(since, now), now - recentHours * MS_PER_HOUR), zone);
  }

  lastMinutes(count: number): Span[] {
    return lastMinutes(count, this.now, this.zone);
  }

  /** Those that have begun, in order. */
  hours(): Span[] {
    return spansBetween('hour', this.firstHour.start, this.now, this.zone);
  }

  /** The hour that begins at a time which a caller wrote. */
  hourBeginning(text: string): Span {
    const start = this.instantOf(text);
    if (start < this.firstHour.start) {
      throw new InputError(
        `hour is ${quoted(text)}, but with RECENT_HOURS=${this.recentHours} ` +
          `the first known hour begins at ${formatInstant(this.firstHour.start)}`,
      );
    }
    const hour = hourAt(start, this.zone);
    if (hour.start === start) return hour;
    throw new InputError(
      `hour must be the start of a clock hour in TIME_ZONE, such as ${formatInstant(hour.start)}, not ${quoted(text)}`,
    );
  }

  /** Whether a span is still under way, or began before the times of visits were noted. */
  isPartial({ start, end }: Span): boolean {
    return end > this.now || start < this.since;
  }

  /** A warning, if a count over these spans may lack visits. */
  subjectsOf(spans: readonly Span[]): Subject[] {
    if (spans.every(({ start }) => start >= this.since)) return [];
    return [
      {
        warning: `The times of visits are complete from ${formatInstant(this.since)} on; earlier ones may be missing`,
      },
    ];
  }

  private instantOf(text: string): number {
    const moment = readIsoMoment(text);
    if (!moment)
      throw new InputError(`hour must be a time such as 2024-05-01T10:00:00Z, not ${quoted(text)}`);
    const [instant, other] = moment.isLocal ? this.zone.instantsOf(moment.ms) : [moment.ms];
    if (other === undefined) return instant!;
    throw new InputError(`hour is ${quoted(text)}, when the clocks of TIME_ZONE change; add its offset`);
  }
}
