import { Injectable } from '@nestjs/common';
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { UnavailableError } from '../../errors';
import { Keys } from './keys';
import { RedisConnection } from '../../redis/connection';
import { loadScript } from '../../redis/script';

const HOLD = loadScript<1 | null>(`${__dirname}/../rollups`, 'hold-lock');

/** How long a killed runner keeps the others waiting. */
const LEASE_MS = 15_000;
const PATIENCE_MS = 4 * LEASE_MS;
const POLL_EVERY_MS = 100;

/** The right to work, which is lost if the holder is out of Redis's reach for too long. */
export interface Lease {
  /** Fires once another process may hold the lock. */
  signal: AbortSignal;
  /** Asks Redis now, and rejects if the lease is lost. For a step that must not be taken twice. */
  confirm: () => Promise<void>;
}

type Work = (lease: Lease) => Promise<void>;

/** Lets one process at a time do a piece of work. Without a key, that is the run of the rollups. */
@Injectable()
export class RollupLock {
  constructor(
    private readonly redis: RedisConnection,
    private readonly keys: Keys,
  ) {}

  async isHeld(): Promise<boolean> {
    return (await this.redis.run((client) => client.exists(this.keys.rollupLock))) > 0;
  }

  /** Does nothing, and returns false, if another process holds the lock. */
  async ifFree(work: Work, key = this.keys.rollupLock): Promise<boolean> {
    const token = randomUUID();
    const hold = (action: 'take' | 'renew' | 'release'): Promise<1 | null> =>
      this.redis.script(HOLD, [key], [action, token, LEASE_MS]);
    if (!(await hold('take'))) return false;

    const lost = new AbortController();
    const lose = (): void => lost.abort(new UnavailableError(`The lock ${key} was lost midway; try again`));
    // Redis starts a lease before its reply arrives, so this side gives up a little earlier.
    const expiry = setTimeout(lose, LEASE_MS * 0.8);
    const confirm = async (): Promise<void> => {
      if (await hold('renew')) expiry.refresh();
      else lose();
      lost.signal.throwIfAborted();
    };
    const renewal = setInterval(() => void confirm().catch(() => undefined), LEASE_MS / 5);
    try {
      await work({ signal: lost.signal, confirm });
      return true;
    } finally {
      clearInterval(renewal);
      // If the release fails, the lease runs out.
      await hold('release').catch(() => undefined);
      clearTimeout(expiry);
    }
  }

  /** Holds the locks of those items that no other process holds, and does some work on those. */
  async withFree<Item>(
    items: Iterable<Item>,
    keyOf: (item: Item) => string,
    work: (taken: Item[]) => Promise<void>,
  ): Promise<void> {
    const all = [...items];
    const takeFrom = async (index: number, taken: Item[]): Promise<void> => {
      if (index === all.length) return work(taken);
      const item = all[index]!;
      const isTaken = await this.ifFree(() => takeFrom(index + 1, [...taken, item]), keyOf(item));
      if (!isTaken) await takeFrom(index + 1, taken);
    };
    await takeFrom(0, []);
  }

  async whenFree(work: Work, key: string): Promise<void> {
    const deadline = performance.now() + PATIENCE_MS;
    while (!(await this.ifFree(work, key))) {
      if (performance.now() > deadline)
        throw new UnavailableError(`The lock ${key} stays taken; try again later`);
      await sleep(POLL_EVERY_MS);
    }
  }
}
