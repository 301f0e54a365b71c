import { IANAZone } from 'luxon';
import { type Day, MS_PER_DAY } from './day';

const MS_PER_MINUTE = 60_000;
const MAX_REMEMBERED_DAYS = 50_000;

/** Finds the local day of an instant. Asking luxon takes microseconds, so offsets are remembered. */
export class Zone {
  private readonly rules: IANAZone;
  /** Minutes east of UTC for each UTC day; null when the clocks change during it. */
  private readonly offsets = new Map<Day, number | null>();

  constructor(name: string) {
    this.rules = IANAZone.create(name);
  }

  dayAt(epochMs: number): Day {
    const offset = this.steadyOffset(Math.floor(epochMs / MS_PER_DAY)) ?? this.rules.offset(epochMs);
    return Math.floor((epochMs + offset * MS_PER_MINUTE) / MS_PER_DAY);
  }

  private steadyOffset(utcDay: Day): number | null {
    let offset = this.offsets.get(utcDay);
    if (offset === undefined) {
      const atStart = this.rules.offset(utcDay * MS_PER_DAY);
      offset = atStart === this.rules.offset((utcDay + 1) * MS_PER_DAY) ? atStart : null;
      if (this.offsets.size >= MAX_REMEMBERED_DAYS) this.offsets.clear();
      this.offsets.set(utcDay, offset);
    }
    return offset;
  }
}

/** Whether two names, such as `Asia/Kolkata` and `asia/calcutta`, mean one zone. */
export function isSameZone(first: string, second: string): boolean {
  const canonical = (timeZone: string): string =>
    new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone;
  return canonical(first) === canonical(second);
}
