import { Injectable } from '@nestjs/common';
import { Gauge, type Registry } from 'prom-client';
import { Calendar } from '../calendar/calendar';
import { DEFAULT_ONLINE_MINUTES } from '../config/limits';
import { Settings } from '../config/settings';
import { lastMinutes, seenIn } from '../sets/recent';
import { activeIn } from '../sets/user-set';
import { runningUnions } from '../sets/windows';
import { Inventory, Reader } from '../store';

const WINDOWS = [1, 7, 30];

/** The counts of users that a scrape has. */
@Injectable()
export class ActiveUsersMetric {
  constructor(
    private readonly reader: Reader,
    private readonly inventory: Inventory,
    private readonly calendar: Calendar,
    private readonly settings: Settings,
  ) {}

  /** DAU, WAU and MAU of the default event. They end yesterday, so that they do not fall at each midnight. */
  count(): Promise<number[]> {
    const today = this.calendar.today();
    // Each window adds its earlier days to the one before it, so no day is read twice.
    const added = WINDOWS.map((window, index) =>
      activeIn(this.settings.defaultEvent, {
        from: today - window,
        to: today - 1 - (WINDOWS[index - 1] ?? 0),
      }),
    );
    return this.reader.countForScrape(runningUnions(added).slice(1));
  }

  /** One count; none without `RECENT_HOURS`, or while some of the minutes are not known. */
  async countOnline(): Promise<number[]> {
    if (this.settings.recentHours === undefined) return [];
    const minutes = lastMinutes(DEFAULT_ONLINE_MINUTES, this.calendar.now(), this.calendar.zone);
    if (minutes[0]!.start < (await this.inventory.recentSince())) return [];
    return this.reader.countForScrape([seenIn(minutes)]);
  }
}

export function addOnlineUsers(registry: Registry, count: number): void {
  const help = `Distinct users seen in the clock minute under way, or in the ${DEFAULT_ONLINE_MINUTES} before it.`;
  new Gauge({ name: 'rollcall_online_users', help, registers: [registry] }).set(count);
}

export function addActiveUsers(registry: Registry, counts: readonly number[]): void {
  const gauge = new Gauge({
    name: 'rollcall_active_users',
    help: 'Distinct users of the default event in so many days, through yesterday.',
    labelNames: ['window'],
    registers: [registry],
  });
  counts.forEach((count, index) => gauge.set({ window: WINDOWS[index] }, count));
}

export function addSegmentUsers(registry: Registry, sizes: Iterable<[name: string, size: number]>): void {
  const gauge = new Gauge({
    name: 'rollcall_segment_users',
    help: 'Users in the snapshot of a saved segment with rollup.',
    labelNames: ['segment'],
    registers: [registry],
  });
  for (const [segment, size] of sizes) gauge.set({ segment }, size);
}
