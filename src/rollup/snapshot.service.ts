import { Injectable } from '@nestjs/common';
import { SegmentResolver } from '../analytics/segments/segment-resolver';
import { Calendar } from '../calendar/calendar';
import { Clock } from '../calendar/clock';
import { messageOf, quoted } from '../errors';
import {
  type BitmapIn,
  Journal,
  Reader,
  Rollups,
  type SavedRollup,
  savedRun,
  SavedSegments,
  Snapshots,
  type Stamp,
} from '../store';
import { performance } from '../timers';
import type { SnapshotState, SnapshotStatus } from './rollup.dto';

type Scope = 'stale' | 'all';

/** Keeps a snapshot of each saved segment with `rollup`. Each has a lock, so one process builds it at a time. */
@Injectable()
export class SnapshotService {
  constructor(
    private readonly saved: SavedSegments,
    private readonly resolver: SegmentResolver,
    private readonly reader: Reader,
    private readonly snapshots: Snapshots,
    private readonly journal: Journal,
    private readonly rollups: Rollups,
    private readonly calendar: Calendar,
    private readonly clock: Clock,
  ) {}

  /** Builds a snapshot anew, or drops one that is no longer wanted. A failed build shows in its status. */
  async rebuild(name: string): Promise<void> {
    await this.snapshots.lockOf(name).whenFree(async ({ signal }) => {
      await this.update(name, 'all', signal);
    });
  }

  async rebuildAll(): Promise<void> {
    for (const { name } of await this.saved.rollups()) await this.rebuild(name);
  }

  /** Does what a new day or an interrupted request has left to do, unless another replica is at it. */
  async catchUp(stop: AbortSignal): Promise<void> {
    const due = await this.due();
    // The run that holds this lock may not have taken in other programs' days yet.
    if (due.length === 0 || (await this.rollups.lock.isHeld())) return;
    const failures: string[] = [];
    for (const name of due) {
      stop.throwIfAborted();
      await this.snapshots.lockOf(name).ifFree(async ({ signal }) => {
        const failure = await this.update(name, 'stale', AbortSignal.any([stop, signal]));
        if (failure !== undefined) failures.push(`${quoted(name)}: ${failure}`);
      });
    }
    if (failures.length > 0) throw new Error(failures.join('; '));
  }

  async stateOf(name: string): Promise<SnapshotState> {
    const { succeededAt, lastError } = await this.journal.read(savedRun(name));
    return {
      key: this.snapshots.keyOf(name),
      count: await this.snapshots.count(name),
      computedAt: succeededAt === undefined ? null : new Date(succeededAt).toISOString(),
      lastError,
    };
  }

  /** Sorted by name. */
  async statuses(): Promise<SnapshotStatus[]> {
    const wanted = await this.saved.rollups();
    if (wanted.length === 0) return [];
    const [stored, day] = [await this.snapshots.stored(), this.calendar.today()];
    const statuses: SnapshotStatus[] = [];
    for (const { name, revision } of wanted.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
      const current = stored.staleShards(name, { revision, day }).length === 0;
      const { durationMs = null } = await this.journal.read(savedRun(name));
      statuses.push({ name, ...(await this.stateOf(name)), current, durationMs });
    }
    return statuses;
  }

  private async due(): Promise<string[]> {
    const [wanted, stored] = [await this.saved.rollups(), await this.snapshots.stored()];
    const day = this.calendar.today();
    const due = new Set(stored.names);
    for (const { name, revision } of wanted) {
      const run = await this.journal.read(savedRun(name));
      const isBuilt = stored.staleShards(name, { revision, day }).length === 0;
      if (isBuilt && run.day !== undefined && run.lastError === null) due.delete(name);
      else due.add(name);
    }
    return [...due];
  }

  /** Reads the definition under the lock, so that the last to hold it leaves the latest. Returns why a build failed. */
  private async update(name: string, scope: Scope, signal: AbortSignal): Promise<string | undefined> {
    const rollup = (await this.saved.rollups()).find((wanted) => wanted.name === name);
    if (!rollup) {
      await this.snapshots.delete(name);
      await this.journal.forget(savedRun(name));
      return undefined;
    }
    try {
      await this.build(rollup, scope, signal);
      return undefined;
    } catch (error) {
      signal.throwIfAborted();
      await this.journal.noteFailure(savedRun(name), messageOf(error));
      return messageOf(error);
    }
  }

  private async build({ name, revision }: SavedRollup, scope: Scope, signal: AbortSignal): Promise<void> {
    const startedAt = performance.now();
    const stamp: Stamp = { revision, day: this.calendar.today() };
    const { day, lastError } = await this.journal.read(savedRun(name));
    const isRedone = scope === 'all' || lastError !== null;
    const stored = await this.snapshots.stored(name);
    const due = isRedone ? stored.allShards : stored.staleShards(name, stamp);
    if (due.length === 0 && !isRedone && day !== undefined) return;

    const resolved = await this.resolver.resolve({ saved: name }, { today: stamp.day });
    const bitmapIn: BitmapIn = (shard) =>
      resolved.ask(({ users }) => this.reader.fetch(users, shard, signal));
    // One shard at a time, which leaves room for other questions.
    for (const shard of due) await this.snapshots.build(shard, name, stamp, () => bitmapIn(shard), signal);
    const durationMs = Math.round(performance.now() - startedAt);
    await this.journal.noteSuccess(savedRun(name), {
      day: stamp.day,
      succeededAt: this.clock.now(),
      durationMs,
    });
  }
}
