import { type BeforeApplicationShutdown, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Interval, SchedulerRegistry } from '@nestjs/schedule';
import { CronJob } from 'cron';
import { Settings } from '../config/settings';
import { Compactor, Upkeep } from '../store';
import { Chore } from './chore';
import { RollupService } from './rollup.service';
import { SnapshotService } from './snapshot.service';

export const MIDNIGHT_JOB = 'rollups-at-midnight';

/** With the lock's lease, short enough that a late write reaches the keys within a minute. */
const CHECK_EVERY_MS = 10_000;

/** Runs the rollups at start and at midnight, and in between whenever they are behind. */
@Injectable()
export class RollupScheduler implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly chores: Record<
    'clock' | 'rollups' | 'announcement' | 'snapshots' | 'upkeep' | 'compaction',
    Chore
  >;

  constructor(
    private readonly registry: SchedulerRegistry,
    private readonly settings: Settings,
    private readonly upkeep: Upkeep,
    private readonly compactor: Compactor,
    rollups: RollupService,
    snapshots: SnapshotService,
  ) {
    this.chores = {
      clock: new Chore('Checking the clock', () => compactor.checkClock()),
      rollups: new Chore('The rollup run', (signal) => rollups.catchUp(signal)),
      announcement: new Chore('Announcing the next drop', () => compactor.announceDrop()),
      snapshots: new Chore('Building the snapshots', (signal) => snapshots.catchUp(signal)),
      upkeep: new Chore('The upkeep', (signal) => upkeep.refresh(signal)),
      compaction: new Chore('Packing and dropping old days', (signal) => compactor.catchUp(signal)),
    };
  }

  async onApplicationBootstrap(): Promise<void> {
    const firstRun = async (): Promise<void> => {
      await this.runRollups();
      void this.runOthers();
    };
    await this.upkeep.start(firstRun, this.chores.rollups.signal);
    // @Cron cannot take its time zone from the settings.
    const { timeZone } = this.settings;
    const job = CronJob.from({ cronTime: '0 0 * * *', timeZone, onTick: () => this.check(), start: true });
    this.registry.addCronJob(MIDNIGHT_JOB, job);
  }

  /** Also makes up for a midnight that was missed, or whose runner was killed. */
  @Interval(CHECK_EVERY_MS)
  async check(): Promise<void> {
    await this.runRollups();
    await this.runOthers();
  }

  /** Aborts the work that is under way. @nestjs/schedule stops its timers, but does not wait for a run. */
  async beforeApplicationShutdown(): Promise<void> {
    await Promise.all(Object.values(this.chores).map((chore) => chore.stop()));
  }

  private async runRollups(): Promise<void> {
    await this.chores.clock.run();
    await this.chores.rollups.run();
  }

  private async runOthers(): Promise<void> {
    const { announcement, snapshots, upkeep, compaction } = this.chores;
    await announcement.run();
    await Promise.all([this.compactor.isClockOutvoted ? undefined : snapshots.run(), upkeep.run()]);
    await compaction.run();
  }
}
