import { Injectable } from '@nestjs/common';
import type { Day } from '../../calendar/day';
import { Keys } from './keys';
import { RedisConnection } from '../../redis/connection';
import { loadScript } from '../../redis/script';
import type { RollupName } from '../../sets/rollups';

const NOTE = loadScript<null>(`${__dirname}/../rollups`, 'note-run');

export type RunName = RollupName | `saved:${string}`;

/** A saved segment may have a built-in rollup's name, so its runs go under another. */
export const savedRun = (name: string): RunName => `saved:${name}`;

export interface Success {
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

@Injectable()
export class RollupJournal {
  constructor(
    private readonly redis: RedisConnection,
    private readonly keys: Keys,
  ) {}

  async read(name: RunName): Promise<RunHistory> {
    const fields = ['success', 'lastError', 'failures'].map((field) => `${name}:${field}`);
    const [success, lastError, failures] = await this.redis.run((client) =>
      client.hmget(this.keys.rollupRuns, ...fields),
    );
    return {
      ...(JSON.parse(success ?? '{}') as Partial<Success>),
      lastError: lastError || null,
      failures: Number(failures),
    };
  }

  async noteSuccess(name: RunName, success: Success): Promise<void> {
    const fields = [`${name}:success`, JSON.stringify(success), `${name}:lastError`, ''];
    await this.redis.script(NOTE, [this.keys.rollupRuns], [`${name}:successes`, ...fields]);
  }

  /** What `ClockWatch` last noted. */
  readClock(): Promise<string | null> {
    return this.redis.run((client) => client.hget(this.keys.rollupRuns, 'clock'));
  }

  async noteClock(note: string): Promise<void> {
    await this.redis.script(NOTE, [this.keys.rollupRuns], ['clock:notes', 'clock', note]);
  }

  async forget(name: RunName): Promise<void> {
    const fields = ['success', 'successes', 'lastError', 'failures'].map((field) => `${name}:${field}`);
    await this.redis.run((client) => client.hdel(this.keys.rollupRuns, ...fields));
  }

  async noteFailure(name: RunName, message: string): Promise<void> {
    await this.redis.script(NOTE, [this.keys.rollupRuns], [`${name}:failures`, `${name}:lastError`, message]);
  }
}
