import { type BeforeApplicationShutdown, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Interval, SchedulerRegistry } from '@nestjs/schedule';
import { CronJob } from 'cron';
import { Calendar } from '../calendar/calendar';
import { Settings } from '../config/settings';
import { FirstRepair } from '../store/base/first-repair';
import { Housekeeper } from '../store/work/upkeep';
import { ClockWatch } from '../store/base/clock-watch';
import { DropSchedule } from '../store/earlier/drop.schedule';
import { FirstKeptFinder } from '../store/earlier/first.kept.finder';
import { Compactor } from '../store/work/compactor';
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
    private readonly firstRepair: FirstRepair,
    private readonly finder: FirstKeptFinder,
    private readonly watch: ClockWatch,
    rollups: RollupService,
    snapshots: SnapshotService,
    housekeeper: Housekeeper,
    compactor: Compactor,
    drops: DropSchedule,
    calendar: Calendar,
  ) {
    this.chores = {
      clock: new Chore('Checking the clock', () => drops.check()),
      rollups: new Chore('The rollup run', (signal) => rollups.catchUp(signal)),
      announcement: new Chore('Announcing the next drop', () => drops.announce()),
      snapshots: new Chore('Building the snapshots', (signal) => snapshots.catchUp(signal)),
      upkeep: new Chore('The upkeep', (signal) => housekeeper.refresh(calendar.today(), signal)),
      compaction: new Chore('Packing and dropping old days', (signal) => compactor.catchUp(signal)),
    };
  }

  /** It does not wait for the first run, whose repair takes the longer the more keys there are. */
  async onApplicationBootstrap(): Promise<void> {
    // Until this is done, even today may be refused. If it fails, the repair tries again and logs why.
    await this.finder.recover().catch(() => undefined);
    // A repair does not go by this replica's KEEP_DAYS, since another may be dropping by a lower one.
    const recovery = this.finder.recover(this.settings.keepDays).catch(() => undefined);
    const first = recovery.then(() => this.runRollups());
    this.firstRepair.begin(first, this.chores.rollups.signal);
    void first.then(() => this.runOthers());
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
    await Promise.all([this.watch.verdict?.isOutvoted ? undefined : snapshots.run(), upkeep.run()]);
    await compaction.run();
  }
}
