import { randomUUID } from 'node:crypto';
import { UnavailableError } from '../../errors';
import type { RedisConnection } from '../../redis/connection';
import { loadScripts } from '../../redis/script';
import { clearInterval, clearTimeout, performance, setInterval, setTimeout, sleep } from '../../timers';
import lua from './lock.lua';

const SCRIPTS = loadScripts<{ hold: 0 | 1 }>(lua);

/** How long a killed holder keeps the others waiting. */
const TTL_MS = 15_000;
const PATIENCE_MS = 4 * TTL_MS;
const POLL_EVERY_MS = 100;

/** The right to work, which is lost if the holder is out of Redis's reach for too long. */
interface HeldLock {
  /** Fires once another process may hold the lock. */
  signal: AbortSignal;
  /** Asks Redis now, and rejects if the lock is lost. For a step that must not be taken twice. */
  confirm: () => Promise<void>;
}

type Work = (held: HeldLock) => Promise<void>;

/** Lets one process at a time do a piece of work. */
export class Lock {
  constructor(
    private readonly redis: RedisConnection,
    private readonly key: string,
  ) {}

  async isHeld(): Promise<boolean> {
    return (await this.redis.run((client) => client.exists(this.key))) > 0;
  }

  /** Does nothing, and returns false, if another process holds the lock. */
  async ifFree(work: Work): Promise<boolean> {
    const token = randomUUID();
    const hold = (action: 'take' | 'renew' | 'release'): Promise<0 | 1> =>
      this.redis.script(SCRIPTS.hold, { lock: this.key }, { action, token, ttl: TTL_MS });
    if (!(await hold('take'))) return false;

    const lost = new AbortController();
    const lose = (): void =>
      lost.abort(new UnavailableError(`The lock ${this.key} was lost midway; try again`));
    // Redis starts the lock's time before its reply arrives, so this side gives up a little earlier.
    const expiry = setTimeout(lose, TTL_MS * 0.8);
    const confirm = async (): Promise<void> => {
      if (await hold('renew')) expiry.refresh();
      else lose();
      lost.signal.throwIfAborted();
    };
    const renewal = setInterval(() => void confirm().catch(() => undefined), TTL_MS / 5);
    try {
      await work({ signal: lost.signal, confirm });
      return true;
    } finally {
      clearInterval(renewal);
      // If the release fails, the lock expires.
      await hold('release').catch(() => undefined);
      clearTimeout(expiry);
    }
  }

  async whenFree(work: Work): Promise<void> {
    const deadline = performance.now() + PATIENCE_MS;
    while (!(await this.ifFree(work))) {
      if (performance.now() > deadline)
        throw new UnavailableError(`The lock ${this.key} stays taken; try again later`);
      await sleep(POLL_EVERY_MS);
    }
  }
}

/** Takes the lock of each item that no other process holds, and holds them all during some work on those items. */
export async function withFreeLocks<Item>(
  items: readonly Item[],
  lockOf: (item: Item) => Lock,
  work: (taken: Item[]) => Promise<void>,
): Promise<void> {
  if (items.length === 0) return work([]);
  const [first, rest] = [items[0]!, items.slice(1)];
  const wasFree = await lockOf(first).ifFree(() =>
    withFreeLocks(rest, lockOf, (taken) => work([first, ...taken])),
  );
  if (!wasFree) await withFreeLocks(rest, lockOf, work);
}
