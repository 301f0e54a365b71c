import type { Day } from '../../calendar/day';
import type { RedisConnection } from '../../redis/connection';
import type { RollupName } from '../../sets/rollups';
import type { Keys } from './keys';
import { countAndSet } from './when-full';

type RunName = RollupName | `saved:${string}`;

/** A saved segment may have a built-in rollup's name, so its runs go under another. */
export const savedRun = (name: string): RunName => `saved:${name}`;

interface Success {
  /** The day on which it ran. */
  day: Day;
  /** Milliseconds since 1970. */
  succeededAt: number;
  durationMs: number;
}

/** How a rollup's runs went, on any replica. */
export interface RunHistory extends Partial<Success> {
  /** Why the latest run failed; null if it did not. */
  lastError: string | null;
  failures: number;
}

/** What replicas tell each other of the runs: how those of rollups and snapshots went, and the time that was last believed. */
export class Journal {
  private readonly key: string;

  constructor(
    private readonly redis: RedisConnection,
    keys: Keys,
  ) {
    this.key = keys.of('runs');
  }

  async read(name: RunName): Promise<RunHistory> {
    const fields = ['success', 'lastError', 'failures'].map((field) => `${name}:${field}`);
    const [success, lastError, failures] = await this.redis.run((client) =>
      client.hmget(this.key, ...fields),
    );
    return {
      ...(JSON.parse(success ?? '{}') as Partial<Success>),
      lastError: lastError || null,
      failures: Number(failures),
    };
  }

  noteSuccess(name: RunName, success: Success): Promise<void> {
    const fields = { [`${name}:success`]: JSON.stringify(success), [`${name}:lastError`]: '' };
    return countAndSet(this.redis, this.key, `${name}:successes`, fields);
  }

  noteFailure(name: RunName, message: string): Promise<void> {
    return countAndSet(this.redis, this.key, `${name}:failures`, { [`${name}:lastError`]: message });
  }

  async forget(name: RunName): Promise<void> {
    const fields = ['success', 'successes', 'lastError', 'failures'].map((field) => `${name}:${field}`);
    await this.redis.run((client) => client.hdel(this.key, ...fields));
  }

  /** What `ClockWatch` last noted. */
  readClock(): Promise<string | null> {
    return this.redis.run((client) => client.hget(this.key, 'clock'));
  }

  noteClock(clock: string): Promise<void> {
    return countAndSet(this.redis, this.key, 'clock:notes', { clock });
  }
}
