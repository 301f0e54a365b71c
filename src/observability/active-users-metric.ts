import { Injectable } from '@nestjs/common';
import { Gauge, type Registry } from 'prom-client';
import { Calendar } from '../calendar/calendar';
import { Settings } from '../config/settings';
import { activeIn } from '../sets/user-set';
import { runningUnions } from '../sets/windows';
import { Reader } from '../store';

const WINDOWS = [1, 7, 30];

/** DAU, WAU and MAU of the default event. They end yesterday, so that they do not fall at each midnight. */
@Injectable()
export class ActiveUsersMetric {
  constructor(
    private readonly reader: Reader,
    private readonly calendar: Calendar,
    private readonly settings: Settings,
  ) {}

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
