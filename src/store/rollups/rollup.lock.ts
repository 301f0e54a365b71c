import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Keys } from '../../layout/keys';
import { RedisConnection } from '../../redis/redis.connection';
import { loadScript } from '../../redis/script';

const HOLD = loadScript<1 | null>(__dirname, 'hold-lock');

/** How long a killed runner keeps the others waiting. */
const LEASE_MS = 15_000;

/** Lets one replica run the rollups. It only saves work: two runs at once leave the same keys. */
@Injectable()
export class RollupLock {
  constructor(
    private readonly redis: RedisConnection,
    private readonly keys: Keys,
  ) {}

  /** Does nothing if another replica holds the lock. */
  async ifFree(work: () => Promise<void>): Promise<void> {
    const token = randomUUID();
    const hold = (ms: number): Promise<1 | null> =>
      this.redis.script(HOLD, [this.keys.rollupLock], [token, ms]);
    if (!(await hold(LEASE_MS))) return;
    // If a renewal or the release fails, the lease runs out.
    const renewal = setInterval(() => void hold(LEASE_MS).catch(() => undefined), LEASE_MS / 3);
    try {
      await work();
    } finally {
      clearInterval(renewal);
      await hold(0).catch(() => undefined);
    }
  }
}
