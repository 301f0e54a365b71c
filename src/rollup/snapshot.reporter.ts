import { Injectable } from '@nestjs/common';
import { Calendar } from '../calendar/calendar';
import { Keys } from '../store/base/keys';
import { RollupJournal, savedRun } from '../store/base/journal';
import { SavedSegments } from '../store/kinds/saved-segments';
import { isCurrent, Snapshots } from '../store/kinds/derived/snapshots';
import type { SnapshotState, SnapshotStatus } from './rollup.dto';

/** Says what the snapshots hold, and how their builds went. */
@Injectable()
export class SnapshotReporter {
  constructor(
    private readonly saved: SavedSegments,
    private readonly snapshots: Snapshots,
    private readonly journal: RollupJournal,
    private readonly keys: Keys,
    private readonly calendar: Calendar,
  ) {}

  async stateOf(name: string): Promise<SnapshotState> {
    const { succeededAt, lastError } = await this.journal.read(savedRun(name));
    return {
      key: this.keys
        .shard(0)
        .snapshot(name)
        .replace(/^([^{]*)\{0\}rollcall:/, '$1rollcall:'),
      count: await this.snapshots.count(name),
      computedAt: succeededAt === undefined ? null : new Date(succeededAt).toISOString(),
      lastError,
    };
  }

  /** Sorted by name. */
  async statuses(): Promise<SnapshotStatus[]> {
    const rollups = await this.saved.rollups();
    const shards = rollups.length > 0 ? await this.snapshots.stamps() : [];
    const day = this.calendar.today();
    const statuses: SnapshotStatus[] = [];
    for (const { name, revision } of rollups.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
      const current = shards.every(({ stamps }) =>
        isCurrent(stamps.get(name), { revision, day }, this.calendar.latestDay()),
      );
      const { durationMs = null } = await this.journal.read(savedRun(name));
      statuses.push({ name, ...(await this.stateOf(name)), current, durationMs });
    }
    return statuses;
  }
}
