import { Injectable } from '@nestjs/common';
import { SegmentResolver } from '../analytics/segments/segment-resolver';
import { Calendar } from '../calendar/calendar';
import { Clock } from '../calendar/clock';
import { messageOf, quoted } from '../errors';
import { Keys } from '../store/base/keys';
import { Shards } from '../store/base/catalog/shards';
import { type BitmapIn, SetReader } from '../store/work/reader';
import { RollupJournal, savedRun } from '../store/base/journal';
import { RollupLock } from '../store/base/lock';
import { type SavedRollup, SavedSegments } from '../store/kinds/saved-segments';
import { SnapshotWriter } from '../store/snapshots/snapshot.writer';
import { isCurrent, Snapshots, type Stamp } from '../store/kinds/derived/snapshots';

type Scope = 'stale' | 'all';

/** Keeps a snapshot of each saved segment with `rollup`. Each has a lock, so one process builds it at a time. */
@Injectable()
export class SnapshotService {
  constructor(
    private readonly saved: SavedSegments,
    private readonly resolver: SegmentResolver,
    private readonly reader: SetReader,
    private readonly snapshots: Snapshots,
    private readonly writer: SnapshotWriter,
    private readonly journal: RollupJournal,
    private readonly lock: RollupLock,
    private readonly shards: Shards,
    private readonly keys: Keys,
    private readonly calendar: Calendar,
    private readonly clock: Clock,
  ) {}

  /** Builds a snapshot anew, or drops one that is no longer wanted. A failed build shows in its status. */
  async rebuild(name: string): Promise<void> {
    await this.lock.whenFree(async ({ signal }) => {
      await this.update(name, 'all', signal);
    }, this.keys.snapshotLock(name));
  }

  async rebuildAll(): Promise<void> {
    for (const { name } of await this.saved.rollups()) await this.rebuild(name);
  }

  /** Does what a new day or an interrupted request has left to do, unless another replica is at it. */
  async catchUp(stop: AbortSignal): Promise<void> {
    const due = await this.due();
    // The run that holds this lock may not have taken in other programs' days yet.
    if (due.length === 0 || (await this.lock.isHeld())) return;
    const failures: string[] = [];
    for (const name of due) {
      stop.throwIfAborted();
      await this.lock.ifFree(async ({ signal }) => {
        const failure = await this.update(name, 'stale', AbortSignal.any([stop, signal]));
        if (failure !== undefined) failures.push(`${quoted(name)}: ${failure}`);
      }, this.keys.snapshotLock(name));
    }
    if (failures.length > 0) throw new Error(failures.join('; '));
  }

  private async due(): Promise<string[]> {
    const [wanted, shards] = [await this.saved.rollups(), await this.snapshots.stamps()];
    const day = this.calendar.today();
    const due = new Set(shards.flatMap(({ stamps }) => [...stamps.keys()]));
    for (const { name, revision } of wanted) {
      const run = await this.journal.read(savedRun(name));
      const isBuilt = shards.every(({ stamps }) =>
        isCurrent(stamps.get(name), { revision, day }, this.calendar.latestDay()),
      );
      if (isBuilt && run.day !== undefined && run.lastError === null) due.delete(name);
      else due.add(name);
    }
    return [...due];
  }

  /** Reads the definition under the lock, so that the last to hold it leaves the latest. Returns why a build failed. */
  private async update(name: string, scope: Scope, signal: AbortSignal): Promise<string | undefined> {
    const rollup = (await this.saved.rollups()).find((wanted) => wanted.name === name);
    if (!rollup) {
      await this.shards.map((shard) => this.snapshots.drop(shard, name));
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
    const due = (await this.snapshots.stamps(name)).filter(
      ({ stamps }) => isRedone || !isCurrent(stamps.get(name), stamp, this.calendar.latestDay()),
    );
    if (due.length === 0 && !isRedone && day !== undefined) return;

    const resolved = await this.resolver.resolve({ saved: name }, { today: stamp.day });
    const bitmapIn: BitmapIn = (shard) =>
      resolved.ask(({ users }) => this.reader.fetch(users, shard, signal));
    // One shard at a time, which leaves room for other questions.
    for (const { shard } of due) await this.writer.write(shard, { name, bitmapIn, stamp }, signal);
    const durationMs = Math.round(performance.now() - startedAt);
    await this.journal.noteSuccess(savedRun(name), {
      day: stamp.day,
      succeededAt: this.clock.now(),
      durationMs,
    });
  }
}
