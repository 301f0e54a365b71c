import { Injectable, Logger } from '@nestjs/common';
import { Calendar } from '../calendar/calendar';
import { Clock } from '../calendar/clock';
import { type Day, formatDay, formatRange } from '../calendar/day';
import { Settings } from '../config/settings';
import { ConflictError, InputError, messageOf } from '../errors';
import { Operation } from '../operations/operation.decorator';
import { ROLLUP_NAMES, type RollupName, rollupOn } from '../sets/rollups';
import { Compactor, Journal, Rollups, Upkeep } from '../store';
import { performance } from '../timers';
import type { RollupStatus, RollupStatusList } from './rollup.dto';
import { SnapshotService } from './snapshot.service';

/** Runs the rollups. The day always comes from the clock: a cron tick can come twice, or not at all. */
@Injectable()
export class RollupService {
  private readonly logger = new Logger('Rollups');
  private repairedOn?: Day;
  /** Other programs' SETBITs leave no trace, so after a repair flat keys are built again though they look current. */
  private scope: 'stale' | 'all' = 'stale';

  constructor(
    private readonly store: Rollups,
    private readonly journal: Journal,
    private readonly snapshots: SnapshotService,
    private readonly upkeep: Upkeep,
    private readonly compactor: Compactor,
    private readonly calendar: Calendar,
    private readonly clock: Clock,
    private readonly settings: Settings,
  ) {}

  /** Builds both rollups and all snapshots anew, whoever else is at it. Then it drops and packs old days. */
  @Operation()
  async runRollups(_input?: object, signal = new AbortController().signal): Promise<RollupStatusList> {
    let today: Day;
    do {
      today = this.calendar.today();
      await this.upkeep.repair(signal);
      try {
        await this.buildBoth(today, 'all');
        await this.snapshots.rebuildAll();
      } finally {
        // A full Redis refuses the rollups, and this is what makes room again.
        await this.compactor.run(signal);
      }
    } while (today < this.calendar.today());
    return this.getRollupStatus();
  }

  /** Builds what a new day or a late write has outdated, unless another replica is doing so. */
  async catchUp(stopping: AbortSignal): Promise<void> {
    // Each replica repairs at its start, whoever holds the lock.
    await (this.repairedOn === undefined
      ? this.repair(this.calendar.today(), stopping)
      : this.upkeep.checkFormat());
    // This replica would overwrite the keys of those whose clocks are right.
    if (this.compactor.isClockOutvoted) return;
    await this.store.lock.ifFree(async ({ signal }) => {
      // Read once: a day must not be noted as done unless its keys were repaired on that day.
      const today = this.calendar.today();
      const runs = await Promise.all(ROLLUP_NAMES.map((name) => this.journal.read(name)));
      if (
        this.repairedOn !== today &&
        runs.every(({ day = 0 }) => day < today || day > this.calendar.latestDay())
      )
        await this.repair(today, stopping);
      signal.throwIfAborted();
      await this.buildBoth(today, this.scope);
      this.scope = 'stale';
    });
  }

  @Operation()
  async getRollupStatus(): Promise<RollupStatusList> {
    await this.upkeep.untilRepaired();
    const today = this.calendar.today();
    const statusOf = async (name: RollupName): Promise<RollupStatus> => {
      const rollup = rollupOn(today, name, this.settings.defaultEvent);
      const { isCurrent: current, computedAt } = await this.store.state(rollup);
      const { durationMs = null, lastError } = await this.journal.read(name);
      return {
        name,
        event: rollup.event,
        ...formatRange(rollup),
        current,
        computedAt,
        durationMs,
        lastError,
      };
    };
    return {
      rollups: await Promise.all(ROLLUP_NAMES.map(statusOf)),
      snapshots: await this.snapshots.statuses(),
    };
  }

  private async repair(today: Day, signal: AbortSignal): Promise<void> {
    await this.upkeep.repair(signal);
    this.repairedOn = today;
    if (this.settings.layout === 'flat') this.scope = 'all';
  }

  /** One rollup's failure does not hold up the other. */
  private async buildBoth(today: Day, scope: 'stale' | 'all'): Promise<void> {
    const failures: unknown[] = [];
    for (const name of ROLLUP_NAMES) {
      await this.build(name, today, scope).catch(async (error: unknown) => {
        // A window with dropped days can only be waited out, so it must not fail the rest of the run.
        if (!(error instanceof InputError)) failures.push(error);
        // If Redis is away, the caller's log is the only place for the error.
        await this.journal.noteFailure(name, messageOf(error)).catch(() => undefined);
      });
    }
    if (failures.length > 0) throw failures[0];
  }

  private async build(name: RollupName, today: Day, scope: 'stale' | 'all'): Promise<void> {
    const startedAt = performance.now();
    const outcomes = await this.store.build(rollupOn(today, name, this.settings.defaultEvent), scope);
    if (outcomes.includes('outrun')) {
      // Midnight has passed here too, and another replica was quicker.
      if (today < this.calendar.today()) return;
      throw new ConflictError(
        `${name} already covers ${formatDay(today)}, since another replica's clock has passed midnight; try again shortly`,
      );
    }
    const durationMs = Math.round(performance.now() - startedAt);
    const { day, lastError } = await this.journal.read(name);
    if (!outcomes.includes('built') && day === today && lastError === null) return;
    await this.journal.noteSuccess(name, { day: today, succeededAt: this.clock.now(), durationMs });
    if (day !== today) this.logger.log(`Built ${name} through ${formatDay(today - 1)} in ${durationMs} ms`);
  }
}
