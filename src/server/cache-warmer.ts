import { type BeforeApplicationShutdown, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Interval } from '@nestjs/schedule';
import { InfoService } from '../analytics/info/info.service';
import { ReportService } from '../analytics/reports/report.service';
import { SegmentService } from '../analytics/segments/segment.service';
import { Calendar } from '../calendar/calendar';
import type { Day } from '../calendar/day';
import { Settings } from '../config/settings';
import { InputError } from '../errors';
import { Chore } from '../rollup/chore';
import { Reader } from '../store';

const CHECK_EVERY_MS = 10_000;

/** The overview's cards, each as its number of days and how many days ago it ends. */
const CARDS = [
  [1, 0],
  [1, 1],
  [1, 8],
  [7, 1],
  [7, 8],
  [30, 1],
  [30, 8],
  [30, 31],
] as const;

/** The overview's chart has the default range, and the one before it. */
const CHARTED = [{}, { from: '-59d', to: '-30d' }];

/** Asks the dashboard's default questions after a start and after midnight, so that no visitor waits for them. */
@Injectable()
export class CacheWarmer implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly chore = new Chore('Warming the cache', (signal) => this.warm(signal));
  private day?: Day;
  private checksOnDay = 0;

  constructor(
    private readonly reader: Reader,
    private readonly reports: ReportService,
    private readonly segments: SegmentService,
    private readonly info: InfoService,
    private readonly calendar: Calendar,
    private readonly settings: Settings,
  ) {}

  onApplicationBootstrap(): void {
    void this.check();
  }

  /**
   * Any replica's repairs, summaries and packing outdate answers for a while after a start or midnight. So this asks
   * again at doubling intervals, which costs little where nothing has changed.
   */
  @Interval(CHECK_EVERY_MS)
  async check(): Promise<void> {
    const today = this.calendar.today();
    this.checksOnDay = today === this.day ? this.checksOnDay + 1 : 1;
    this.day = today;
    if (this.settings.cacheMb > 0 && Number.isInteger(Math.log2(this.checksOnDay))) await this.chore.run();
  }

  beforeApplicationShutdown(): Promise<void> {
    return this.chore.stop();
  }

  /** One question at a time, which leaves visitors a place among the running queries. */
  private async warm(signal: AbortSignal): Promise<void> {
    const event = await this.usualEvent(signal);
    if (event === undefined) return;
    await this.reader.warmUp(async () => {
      for (const ask of this.questions(event, signal)) await ask().catch(skipRefusal);
    });
  }

  /** The event that the dashboard opens on: the default one or, if that has no data, the one last recorded. */
  private async usualEvent(signal: AbortSignal): Promise<string | undefined> {
    const { events } = await this.info.listEvents({}, signal);
    const latest = events.toSorted((a, b) => b.lastDay.localeCompare(a.lastDay))[0];
    return (events.find(({ name }) => name === this.settings.defaultEvent) ?? latest)?.name;
  }

  private questions(event: string, signal: AbortSignal): (() => Promise<unknown>)[] {
    const { reports, segments } = this;
    return [
      ...CARDS.map(
        ([days, ago]) =>
          () =>
            segments.countActive({ event, from: `-${ago + days - 1}d`, to: `-${ago}d` }, signal),
      ),
      ...[1, 7, 30].flatMap((window) =>
        CHARTED.map((range) => () => reports.reportActive({ event, window, ...range }, signal)),
      ),
      () => reports.reportLifecycle({ event }, signal),
      () => reports.reportStickiness({ event }, signal),
      () => reports.reportRetention({ event, period: 'week' }, signal),
    ];
  }
}

/** A question may reach back to days that are no longer kept. */
function skipRefusal(error: unknown): void {
  if (!(error instanceof InputError)) throw error;
}
