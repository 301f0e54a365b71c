import { type BeforeApplicationShutdown, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Interval, SchedulerRegistry } from '@nestjs/schedule';
import { CronJob } from 'cron';
import { Calendar } from '../calendar/calendar';
import { Settings } from '../config/settings';
import { Housekeeper } from '../store/catalog/housekeeper';
import { Compactor } from '../store/moves/compactor';
import { Chore } from './chore';
import { RollupService } from './rollup.service';
import { SnapshotService } from './snapshot.service';

export const MIDNIGHT_JOB = 'rollups-at-midnight';

/** With the lock's lease, short enough that a late write reaches the keys within a minute. */
const CHECK_EVERY_MS = 10_000;

/** Runs the rollups at start and at midnight, and in between whenever they are behind. */
@Injectable()
export class RollupScheduler implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly rollups: Chore;
  private readonly snapshots: Chore;
  private readonly upkeep: Chore;
  private readonly compaction: Chore;

  constructor(
    private readonly registry: SchedulerRegistry,
    private readonly settings: Settings,
    rollups: RollupService,
    snapshots: SnapshotService,
    housekeeper: Housekeeper,
    compactor: Compactor,
    calendar: Calendar,
  ) {
    this.rollups = new Chore('The rollup run', (signal) => rollups.catchUp(signal));
    this.snapshots = new Chore('Building the snapshots', (signal) => snapshots.catchUp(signal));
    this.upkeep = new Chore('The upkeep', (signal) => housekeeper.refresh(calendar.today(), signal));
    this.compaction = new Chore('Packing and dropping old days', (signal) => compactor.catchUp(signal));
  }

  async onApplicationBootstrap(): Promise<void> {
    await this.rollups.run();
    void this.snapshots.run();
    void this.upkeep.run();
    void this.compaction.run();
    // @Cron cannot take its time zone from the settings.
    const { timeZone } = this.settings;
    const job = CronJob.from({ cronTime: '0 0 * * *', timeZone, onTick: () => this.check(), start: true });
    this.registry.addCronJob(MIDNIGHT_JOB, job);
  }

  /** Also makes up for a midnight that was missed, or whose runner was killed. */
  @Interval(CHECK_EVERY_MS)
  async check(): Promise<void> {
    await this.rollups.run();
    await Promise.all([this.snapshots.run(), this.upkeep.run()]);
    await this.compaction.run();
  }

  /** @nestjs/schedule stops its timers, but does not wait for a run. */
  async beforeApplicationShutdown(): Promise<void> {
    await Promise.all([
      this.rollups.stop(),
      this.snapshots.stop(),
      this.upkeep.stop(),
      this.compaction.stop(),
    ]);
  }
}
