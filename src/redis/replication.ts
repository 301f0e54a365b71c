import type { Redis } from 'ioredis';
import { setTimeout as sleep } from 'node:timers/promises';
import type { RedisConnection } from './connection';
import { redisUnavailable } from './redis-errors';

// A replica reports its progress once a second.
const PATIENCE_MS = 3_000;
const POLL_EVERY_MS = 50;

/** Waits until the connected replicas have all that was written so far. WAIT would hold up logins meanwhile. */
export async function untilReplicated(redis: RedisConnection): Promise<void> {
  const deadline = performance.now() + PATIENCE_MS;
  const follow = async (master: Redis): Promise<void> => {
    let target: number | undefined;
    for (;;) {
      const info = await redis.run(() => master.info('replication'));
      const written = (target ??= Number(/^master_repl_offset:(\d+)/m.exec(info)?.[1]));
      const replicas = [...info.matchAll(/state=online,offset=(\d+)/g)];
      if (replicas.every(([, offset]) => Number(offset) >= written)) return;
      if (performance.now() > deadline) throw redisUnavailable('a replica lags behind');
      await sleep(POLL_EVERY_MS);
    }
  };
  await Promise.all(redis.masters().map(follow));
}
