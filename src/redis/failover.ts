import type { RedisConnection } from './connection';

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
