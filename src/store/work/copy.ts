import { Injectable } from '@nestjs/common';
import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { ConflictError, SetupError } from '../../errors';
import { ROLLUP_NAMES } from '../../sets/rollups';
import { eventOf } from '../../sets/series';
import { Base } from '../base/base';
import { topCounter } from '../base/changes';
import { readFence } from '../base/fence';
import { UNFINISHED } from '../base/format/format';
import { familyOf, OWN } from '../base/keys';
import type { Lock } from '../base/lock';
import type { Chunk, Copier, Item } from '../kinds/copier';
import { Kinds } from '../kinds/kinds';

/** Runs one pass over the source's items, which calls `onItem` after each. */
export type Watcher = <Result>(
  pass: string,
  items: number,
  work: (onItem: () => void) => Promise<Result>,
) => Promise<Result>;

export interface CopyReport {
  /** False if the destination held the same data already. */
  wasCopied: boolean;
  events: string[];
  plainDays: number;
  packedDays: number;
  /** How many of the plain days have an expiry, which their copies lack. */
  expiringDays: number;
}

/** An item, and the position of its copier in the list. */
type Listed = Item & { copierIndex: number };

interface ReadOptions {
  stop: AbortSignal;
  onChunk?: (copierIndex: number, chunk: Chunk) => Promise<void>;
  onItem?: () => void;
}

/** Copies flat data into the sharded layout, and proves the copy equal before it may be served. */
export async function reshard(
  source: CopyEnd,
  destination: CopyEnd,
  watch: Watcher,
  stop: AbortSignal,
): Promise<CopyReport> {
  const lastChange = await source.lastChange();
  await source.checkAsSource();
  const items = await source.list();
  if (items.length === 0) {
    throw new ConflictError(
      'The source holds no days; check its Redis settings, KEY_PREFIX, DAY_KEY and ADOPT_EVENTS',
    );
  }
  const readSource = (pass: string, onChunk?: ReadOptions['onChunk']): Promise<bigint> =>
    watch(pass, items.length, (onItem) => source.read(items, { stop, onChunk, onItem }));
  const readCopy = async (): Promise<bigint> => destination.read(await destination.list(), { stop });

  const obstacle = await destination.obstacle();
  if (obstacle !== undefined) {
    const isEqual =
      (await destination.isServable()) && (await readCopy()) === (await readSource('Comparing'));
    if (isEqual) return { wasCopied: false, ...(await source.describe(items)) };
    throw new ConflictError(
      `The destination holds other data, such as ${obstacle}; choose another Redis or --to-prefix`,
    );
  }

  const wasCopied = await destination.lock.ifFree(async ({ signal, confirm }) => {
    await destination.begin();
    const written = await readSource('Copying', (copierIndex, chunk) => {
      // Another run may have begun, and would clear what this one writes.
      signal.throwIfAborted();
      return destination.write(copierIndex, chunk);
    });
    if ((await readCopy()) !== written) {
      throw new ConflictError(
        'The copy does not read back as it was written, and will not be served; run this again',
      );
    }
    const isUnchanged =
      (await readSource('Verifying')) === written &&
      isDeepStrictEqual(await source.list(), items) &&
      (await source.lastChange()) === lastChange;
    if (!isUnchanged) {
      throw new ConflictError(
        'The source changed meanwhile, so the copy will not be served; stop all that writes to it, and run this again',
      );
    }
    await confirm();
    await destination.finish();
  });
  if (wasCopied) return { wasCopied, ...(await source.describe(items)) };
  throw new ConflictError(
    'Another copy to this destination is running, or was killed seconds ago; try again',
  );
}

/** A store as either end of a copy. As the destination, it keeps the copy from mixing with other data. */
@Injectable()
export class CopyEnd {
  /** The rollups' lock is free to use, since no service runs on an unfinished copy. */
  readonly lock: Lock;
  private readonly copiers: readonly Copier[];

  constructor(
    private readonly base: Base,
    kinds: Kinds,
  ) {
    [this.copiers, this.lock] = [kinds.copiers, kinds.derived.rollups.lock];
  }

  async list(): Promise<Listed[]> {
    const items: Listed[] = [];
    for (const [copierIndex, copier] of this.copiers.entries()) {
      for (const item of await copier.list()) items.push({ ...item, copierIndex });
    }
    return items;
  }

  /** Reads the items, and returns a checksum that does not depend on the order of their chunks. */
  async read(items: readonly Listed[], { stop, onChunk, onItem }: ReadOptions): Promise<bigint> {
    let checksum = 0n;
    for (const { copierIndex, name } of items) {
      for await (const chunk of this.copiers[copierIndex]!.read(name)) {
        stop.throwIfAborted();
        const hash = createHash('sha256').update(JSON.stringify([copierIndex, chunk.name, chunk.shard]));
        checksum += BigInt(`0x${hash.update(chunk.bytes).digest('hex')}`);
        await onChunk?.(copierIndex, chunk);
      }
      onItem?.();
    }
    return checksum;
  }

  write(copierIndex: number, chunk: Chunk): Promise<void> {
    return this.copiers[copierIndex]!.write(chunk);
  }

  /** Refuses settings other than those that the data was stored with, and data that is half erased. */
  async checkAsSource(): Promise<void> {
    const { redis, existing, keys } = this.base;
    await existing.checkAtStart();
    if ((await readFence(redis, keys.shard(0))).bits.length === 0) return;
    throw new ConflictError(
      'An erasure is under way in the source; let a running service finish it, and try again',
    );
  }

  /** Changes whenever Rollcall writes a flat day, which shows that the source changed during a copy. */
  lastChange(): Promise<number> {
    return topCounter(this.base.redis, this.base.keys.shard(0), 'changes');
  }

  async describe(items: readonly Item[]): Promise<Omit<CopyReport, 'wasCopied'>> {
    const { redis, keys } = this.base;
    const days = items.flatMap(({ day }) => day ?? []);
    const plain = days.filter(({ isPacked }) => !isPacked);
    let expiringDays = 0;
    for (const { series, day } of plain) {
      if ((await redis.run((client) => client.pttl(keys.shard(0).day(series, day)))) >= 0) expiringDays++;
    }
    const events = [...new Set(days.map(({ series }) => eventOf(series)))].sort();
    return { events, plainDays: plain.length, packedDays: days.length - plain.length, expiringDays };
  }

  /** A key that stands in the way of a copy. An unfinished copy's keys do not. */
  async obstacle(): Promise<string | undefined> {
    const recordKey = this.base.keys.of('format');
    const record = await this.base.redis.run((client) => client.get(recordKey));
    if (record?.includes(UNFINISHED)) return undefined;
    if (record !== null && !(await this.base.format.isWithoutData(record))) return recordKey;
    for await (const key of this.copiedKeys()) if (key !== recordKey) return key;
    return this.base.existing.flatDay();
  }

  /** Whether it holds data that a service with these settings would open. */
  isServable(): Promise<boolean> {
    return this.base.format
      .checkAtStart()
      .catch((error: unknown) => (error instanceof SetupError ? false : Promise.reject(error as Error)));
  }

  /** Marks the copy as unfinished, and clears what an earlier attempt left. */
  async begin(): Promise<void> {
    const earlier = await this.base.format.beginCopy();
    if (earlier === null) return;
    if (!earlier.includes(UNFINISHED))
      throw new ConflictError('A service has just written to the destination');
    for await (const key of this.copiedKeys()) await this.base.redis.run((client) => client.unlink(key));
    await this.base.redis.run((client) =>
      client.set(this.base.keys.of('format'), this.base.format.accepted.record),
    );
  }

  async finish(): Promise<void> {
    await this.base.catalog.recount();
    if (!(await this.base.format.finishCopy()))
      throw new ConflictError('Another copy has taken over the destination');
  }

  /** The keys that a copy would have written, or would mix with. */
  private async *copiedKeys(): AsyncGenerator<string> {
    const { redis, keys, settings } = this.base;
    const isCopied = (key: string): boolean => {
      const { tag, name } = keys.untag(key);
      const family = familyOf(name);
      if (tag === undefined) return family !== undefined && !family.isLeftByStart;
      return !!(family ?? keys.dayNames.parse(name)) || ROLLUP_NAMES.some((rollup) => rollup === name);
    };
    // Each begins with a shard's tag or with `OWN`.
    for await (const page of redis.scan(`${settings.keyPrefix}[{${OWN[0]!}]*`)) yield* page.filter(isCopied);
  }
}
