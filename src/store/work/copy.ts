import { isDeepStrictEqual } from 'node:util';
import { ConflictError } from '../../errors';
import type { Lease, RollupLock } from '../base/lock';
import type { Contents, Item, Reading } from '../../reshard/contents';
import type { DestinationGuard } from '../../reshard/destination.guard';
import type { FlatSource } from '../../reshard/flat.source';

export interface Destination {
  copy: Contents;
  guard: DestinationGuard;
  /** Free to use, since no service runs the rollups of an unfinished copy. */
  lock: RollupLock;
}

/** Runs one pass over the source's items, which calls `onItem` after each. */
export type Watcher = <Result>(
  pass: string,
  items: number,
  work: (onItem: () => void) => Promise<Result>,
) => Promise<Result>;

/** Copies flat data into the sharded layout, and proves the copy equal before it may be served. */
export class Resharder {
  constructor(
    private readonly source: FlatSource,
    private readonly destination: Destination,
    private readonly watch: Watcher,
    private readonly stop: AbortSignal,
  ) {}

  /** Returns false if the destination held the same data already. */
  async run(): Promise<boolean> {
    const { guard, lock } = this.destination;
    const lastChange = await this.source.lastChange();
    await this.source.check();
    const items = await this.source.contents.list();
    if (items.length === 0) {
      throw new ConflictError(
        'The source holds no days; check its Redis settings, KEY_PREFIX, DAY_KEY and ADOPT_EVENTS',
      );
    }

    const obstacle = await guard.obstacle();
    if (obstacle !== undefined) {
      if (
        (await guard.isServable()) &&
        (await this.readCopy()) === (await this.readSource('Comparing', items))
      ) {
        return false;
      }
      throw new ConflictError(
        `The destination holds other data, such as ${obstacle}; choose another Redis or --to-prefix`,
      );
    }
    if (await lock.ifFree((lease) => this.copy(items, lastChange, lease))) return true;
    throw new ConflictError(
      'Another copy to this destination is running, or was killed seconds ago; try again',
    );
  }

  private async copy(items: Item[], lastChange: string, lease: Lease): Promise<void> {
    const { copy, guard } = this.destination;
    await guard.begin();
    const written = await this.readSource('Copying', items, (kind, piece) => {
      // Another run may have begun, and would clear what this one writes.
      lease.signal.throwIfAborted();
      return copy.write(kind, piece);
    });
    if ((await this.readCopy()) !== written) {
      throw new ConflictError(
        'The copy does not read back as it was written, and will not be served; run this again',
      );
    }
    const isUnchanged =
      (await this.readSource('Verifying', items)) === written &&
      isDeepStrictEqual(await this.source.contents.list(), items) &&
      (await this.source.lastChange()) === lastChange;
    if (!isUnchanged) {
      throw new ConflictError(
        'The source changed meanwhile, so the copy will not be served; stop all that writes to it, and run this again',
      );
    }
    await lease.confirm();
    await guard.finish();
  }

  private readSource(pass: string, items: Item[], onPiece?: Reading['onPiece']): Promise<bigint> {
    return this.watch(pass, items.length, (onItem) =>
      this.source.contents.read(items, { stop: this.stop, onPiece, onItem }),
    );
  }

  private async readCopy(): Promise<bigint> {
    const { copy } = this.destination;
    return copy.read(await copy.list(), { stop: this.stop });
  }
}
