import { Injectable } from '@nestjs/common';
import { Calendar } from '../../calendar/calendar';
import type { Day } from '../../calendar/day';
import { Settings } from '../../config/settings';
import { ClockWatch } from '../base/clock-watch';
import { rollupOn } from '../../sets/rollups';

/** Which days may be packed. */
@Injectable()
export class PackingPolicy {
  constructor(
    private readonly calendar: Calendar,
    private readonly watch: ClockWatch,
    private readonly settings: Settings,
  ) {}

  /** The rollups are built from the default event's plain keys, from this day on. */
  get firstRolledUpDay(): Day {
    return rollupOn(this.calendar.today(), 'month_loginOnce', this.settings.defaultEvent).from;
  }

  isPackable(event: string, day: Day): boolean {
    const { packAfterDays, defaultEvent } = this.settings;
    if (packAfterDays === undefined || day >= this.calendar.today() - packAfterDays) return false;
    // By a clock that is ahead, even the days of the rollups would be old.
    if (this.watch.verdict?.doubt) return false;
    return event !== defaultEvent || day < this.firstRolledUpDay;
  }
}
