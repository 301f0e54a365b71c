import { IANAZone } from 'luxon';
import { type Day, MS_PER_DAY, MS_PER_MINUTE } from './day';

/** A zone's offsets at the start and end of a UTC day, in milliseconds east of UTC. They are equal unless the clocks change during it. */
interface Offsets {
  before: number;
  after: number;
  changesAt: number;
}

/** Converts between instants and local time. Asking luxon takes microseconds, so offsets are remembered. */
export class Zone {
  private readonly rules: IANAZone;
  private readonly offsets = new Map<Day, Offsets>();

  constructor(
    name: string,
    private readonly maxRememberedDays = 50_000,
  ) {
    // Luxon keeps every spelling of a name for good.
    this.rules = IANAZone.create(name.toLowerCase());
  }

  dayAt(epochMs: number): Day {
    return Math.floor((epochMs + this.offsetAt(epochMs)) / MS_PER_DAY);
  }

  /** The instants that a local time may mean: one, or two in an hour that the clocks repeat or skip. */
  instantsOf(localMs: number): number[] {
    const [earlier, later] = [this.offsetAt(localMs - MS_PER_DAY), this.offsetAt(localMs + MS_PER_DAY)];
    if (earlier === later) return [localMs - earlier];
    const candidates = [localMs - earlier, localMs - later];
    const real = candidates.filter((instant) => instant + this.offsetAt(instant) === localMs);
    return real.length > 0 ? real : candidates;
  }

  /** In milliseconds east of UTC. */
  offsetAt(epochMs: number): number {
    const utcDay = Math.floor(epochMs / MS_PER_DAY);
    let offsets = this.offsets.get(utcDay);
    if (!offsets) {
      if (this.offsets.size >= this.maxRememberedDays) this.offsets.clear();
      this.offsets.set(utcDay, (offsets = this.lookUp(utcDay)));
    }
    return epochMs < offsets.changesAt ? offsets.before : offsets.after;
  }

  private lookUp(utcDay: Day): Offsets {
    const offsetAt = (epochMs: number): number => this.rules.offset(epochMs) * MS_PER_MINUTE;
    let [unchanged, changed] = [utcDay * MS_PER_DAY, (utcDay + 1) * MS_PER_DAY];
    const [before, after] = [offsetAt(unchanged), offsetAt(changed)];
    while (before !== after && changed - unchanged > 1) {
      const middle = Math.floor((unchanged + changed) / 2);
      if (offsetAt(middle) === before) unchanged = middle;
      else changed = middle;
    }
    return { before, after, changesAt: changed };
  }
}

/** Whether two names, such as `Asia/Kolkata` and `asia/calcutta`, mean one zone. */
export function isSameZone(first: string, second: string): boolean {
  const canonical = (timeZone: string): string =>
    new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone;
  return canonical(first) === canonical(second);
}
