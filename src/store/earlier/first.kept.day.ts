import { Injectable } from '@nestjs/common';
import type { Day } from '../../calendar/day';
import { Keys } from '../../layout/keys';
import { RedisConnection } from '../../redis/redis.connection';
import { untilReplicated } from '../../redis/replication';
import { loadScript } from '../../redis/script';

const RAISE = loadScript<null>(__dirname, 'raise');

/** The day before which days were dropped. It is stored, so it holds for replicas without `KEEP_DAYS` too. */
@Injectable()
export class FirstKeptDay {
  private lastRead?: Day;

  constructor(
    private readonly redis: RedisConnection,
    private readonly keys: Keys,
  ) {}

  /** Undefined while all days are kept. */
  async read(): Promise<Day | undefined> {
    const day = await this.redis.run((client) => client.get(this.keys.firstKeptDay));
    return (this.lastRead = day === null ? undefined : Number(day));
  }

  /** As `read`, but it answers while Redis is away too. For display only. */
  lastKnown(): Promise<Day | undefined> {
    return this.read().catch(() => this.lastRead);
  }

  /** Comes before any day is dropped. It never moves back, since dropped days do not return. */
  async raiseTo(day: Day): Promise<void> {
    await this.redis.script(RAISE, [this.keys.firstKeptDay], [day]);
    // If a failover lost this and kept another master's dropping, a dropped day would count as nobody.
    if (this.redis.isCluster) await untilReplicated(this.redis);
  }
}
