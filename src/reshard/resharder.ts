import { isDeepStrictEqual } from 'node:util';
import { ConflictError } from '../errors';
import type { EventDay } from '../store/days/day.keys';
import type { RollupLock } from '../store/rollups/rollup.lock';
import { digestOf, type Part } from './contents';
import type { DestinationGuard } from './destination.guard';
import type { FlatSource } from './flat.source';
import type { ShardedCopy } from './sharded.copy';

export interface Destination {
  copy: ShardedCopy;
  guard: DestinationGuard;
  /** Free to use, since no service runs the rollups of an unfinished copy. */
  lock: RollupLock;
}

/** Runs one pass over the source's days, which calls `onDay` after each. */
export type Watcher = <Result>(
  pass: string,
  days: number,
  work: (onDay: () => void) => Promise<Result>,
) => Promise<Result>;

export interface ReshardReport {
  days: EventDay[];
  /** False if the destination held the same data already. */
  wasCopied: boolean;
}

/** Copies flat data into the sharded layout, and proves the copy equal before it may be served. */
export class Resharder {
  constructor(
    private readonly source: FlatSource,
    private readonly destination: Destination,
    private readonly watch: Watcher,
    private readonly stop: AbortSignal,
  ) {}

  async run(): Promise<ReshardReport> {
    const { guard, lock } = this.destination;
    const lastChange = await this.source.lastChange();
    const days = await this.source.days();
    if (days.length === 0) {
      throw new ConflictError(
        'The source holds no days; check its Redis settings, KEY_PREFIX and ADOPT_EVENTS',
      );
    }
    await this.source.checkFormat();

    const obstacle = await guard.obstacle();
    if (obstacle !== undefined) {
      if (
        (await guard.isServable()) &&
        (await this.readCopy()) === (await this.readSource('Comparing', days))
      ) {
        return { days, wasCopied: false };
      }
      throw new ConflictError(
        `The destination holds other data, such as ${obstacle}; choose another Redis or --to-prefix`,
      );
    }
    let wasCopied = false as boolean;
    await lock.ifFree(async () => {
      await this.copy(days, lastChange);
      wasCopied = true;
    });
    if (wasCopied) return { days, wasCopied };
    throw new ConflictError(
      'Another copy to this destination is running, or was killed seconds ago; try again',
    );
  }

  private async copy(days: EventDay[], lastChange: string): Promise<void> {
    const { copy, guard } = this.destination;
    await guard.begin();
    const written = await this.readSource('Copying', days, (part) => copy.write(part));
    if ((await this.readCopy()) !== written) {
      throw new ConflictError(
        'The copy does not read back as it was written, and will not be served; run this again',
      );
    }
    const isUnchanged =
      (await this.readSource('Verifying', days)) === written &&
      isDeepStrictEqual(await this.source.days(), days) &&
      (await this.source.lastChange()) === lastChange;
    if (!isUnchanged) {
      throw new ConflictError(
        'The source changed meanwhile, so the copy will not be served; stop all that writes to it, and run this again',
      );
    }
    await guard.finish();
  }

  private readSource(pass: string, days: EventDay[], visit?: (part: Part) => Promise<void>): Promise<bigint> {
    return this.watch(pass, days.length, (onDay) =>
      digestOf(this.source.parts(days, onDay), this.stop, visit),
    );
  }

  private readCopy(): Promise<bigint> {
    return digestOf(this.destination.copy.parts(), this.stop);
  }
}
