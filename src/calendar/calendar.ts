import { Injectable } from '@nestjs/common';
import { checkZoneName } from '../config/names';
import { Settings } from '../config/settings';
import { InputError, quoted } from '../errors';
import { Clock } from './clock';
import { type Day, dayOfDate, formatDay } from './day';
import { readDay, readIsoTime } from './day-parser';
import { Zone } from './zone';

const FIRST_RECORDABLE_DAY = dayOfDate(1990, 1, 1)!;

/** Clocks that differ by no more than this are all taken to be right. */
export const CLOCK_SKEW_MS = 5 * 60_000;

/** Users' visits are mostly of the last few days, and hundreds of their zones may be in use. */
const DAYS_REMEMBERED_BY_USER_ZONE = 100;

/** Days as the service sees them: by its clock, and in `TIME_ZONE` unless a request names another zone. */
@Injectable()
export class Calendar {
  readonly zone: Zone;
  /** By their names in lower case, of which IANA has about 600. */
  private readonly userZones = new Map<string, Zone>();

  constructor(
    private readonly clock: Clock,
    settings: Settings,
  ) {
    this.zone = new Zone(settings.timeZone);
  }

  today(timeZone?: string): Day {
    return this.zoneNamed(timeZone).dayAt(this.clock.now());
  }

  /** The latest day that it can be for another replica. A stamp from any later one was made by a wrong clock. */
  latestDay(): Day {
    return this.zone.dayAt(this.clock.now() + CLOCK_SKEW_MS);
  }

  /** The current instant in ISO 8601. */
  timestamp(): string {
    return new Date(this.clock.now()).toISOString();
  }

  /** The day on which a visit with this `at` is recorded. Its zone also says what today is, and so how late it may be. */
  dayOfVisit(at: string | undefined, timeZone?: string): Day {
    const zone = this.zoneNamed(timeZone);
    const today = zone.dayAt(this.clock.now());
    if (at === undefined) return today;
    const day = readDay(at, today) ?? readIsoTime(at, zone);
    if (day !== undefined) return checkRecordable(day, 'at', today);
    throw new InputError(
      `at must be a calendar day such as 2020-05-17 or a time such as 2020-05-17T10:00:00Z, not ${quoted(at)}`,
    );
  }

  /** The zone of a request's `timeZone`. Checking a name takes longer than recording a visit, so each is checked once. */
  private zoneNamed(timeZone: string | undefined): Zone {
    if (timeZone === undefined) return this.zone;
    const name = timeZone.toLowerCase();
    let zone = this.userZones.get(name);
    if (!zone) {
      checkZoneName(timeZone);
      this.userZones.set(name, (zone = new Zone(name, DAYS_REMEMBERED_BY_USER_ZONE)));
    }
    return zone;
  }
}

export function checkRecordable(day: Day, field: string, today: Day): Day {
  if (day >= FIRST_RECORDABLE_DAY && day <= today + 1) return day;
  throw new InputError(
    `${field} must lie between 1990 and the end of tomorrow (${formatDay(today + 1)}), not on ${formatDay(day)}`,
  );
}
