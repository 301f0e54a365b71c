import type { Redis } from 'ioredis';
import { performance, sleep } from '../timers';
import type { RedisConnection } from './connection';
import { redisUnavailable } from './redis-errors';

// A failover loses the writes that no replica has yet. Work can wait for them, or repair afterwards.

// A replica reports its progress once a second.
const PATIENCE_MS = 3_000;
const POLL_EVERY_MS = 50;

/** Waits until the connected replicas have all that was written so far. WAIT would hold up visits meanwhile. */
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

/**
 * One master of a cluster can lose its latest writes while the others keep those that followed.
 * This runs a repair at first use, and after each interruption. A single master needs no repair:
 * whatever it loses, the rest is consistent.
 */
export class FailoverRepair {
  private latest?: { interruptions: number; done: Promise<void> };

  constructor(
    private readonly redis: RedisConnection,
    private readonly repair: () => Promise<void>,
  ) {}

  /** Callers share one run, and one that failed is tried again. */
  async ensure(): Promise<void> {
    const { isCluster, interruptions } = this.redis;
    if (!isCluster) return;
    if (this.latest?.interruptions !== interruptions) {
      this.latest = { interruptions, done: this.redis.ping().then(this.repair) };
    }
    const run = this.latest;
    await run.done.catch((error: unknown) => {
      if (this.latest === run) this.latest = undefined;
      throw error;
    });
  }
}
