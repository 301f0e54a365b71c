import { Injectable } from '@nestjs/common';
import { Counter, Gauge, prometheusContentType, Registry } from 'prom-client';
import { RollcallError } from '../errors';
import { Metrics } from '../metrics/metrics';
import { Download } from '../operations/download';
import { Operation } from '../operations/operation.decorator';
import { infoOfMasters, RedisConnection } from '../redis/connection';
import { ROLLUP_NAMES } from '../sets/rollups';
import { Journal, type RunHistory, savedRun, SavedSegments, Snapshots } from '../store';
import { ActiveUsersMetric, addActiveUsers, addOnlineUsers, addSegmentUsers } from './active-users-metric';
import { addRedisMetrics } from './redis-metrics';

type Histories = (RunHistory & { rollup: string })[];

/** Adds to a replica's own metrics what Redis knows of the rollups, on which all replicas agree. */
@Injectable()
export class MetricsService {
  constructor(
    private readonly metrics: Metrics,
    private readonly journal: Journal,
    private readonly saved: SavedSegments,
    private readonly snapshots: Snapshots,
    private readonly activeUsers: ActiveUsersMetric,
    private readonly redis: RedisConnection,
  ) {}

  @Operation()
  async getMetrics(): Promise<Download> {
    const [histories, masters, activeUsers, [online], segmentUsers] = await Promise.all([
      this.histories().catch(noneInOutage),
      infoOfMasters(this.redis).catch(noneInOutage),
      this.activeUsers.count().catch(noneInOutage),
      this.activeUsers.countOnline().catch(noneInOutage),
      this.snapshots.sizes().catch(noneInOutage),
    ]);
    const registry = registryOf(histories);
    if (masters.length > 0) addRedisMetrics(registry, masters);
    addActiveUsers(registry, activeUsers);
    if (online !== undefined) addOnlineUsers(registry, online);
    addSegmentUsers(registry, segmentUsers);
    return new Download(prometheusContentType, [await this.metrics.render(registry)]);
  }

  private async histories(): Promise<Histories> {
    const saved = (await this.saved.rollups()).map(({ name }) => savedRun(name));
    return Promise.all(
      [...ROLLUP_NAMES, ...saved].map(async (rollup) => ({ rollup, ...(await this.journal.read(rollup)) })),
    );
  }
}

/** A scrape must succeed while Redis is away, which is when the other metrics are needed most. */
function noneInOutage(error: unknown): never[] {
  if (error instanceof RollcallError) return [];
  throw error;
}

function registryOf(histories: Histories): Registry {
  const registry = new Registry();
  const byRollup = { labelNames: ['rollup'], registers: [registry] };
  const redisUp = new Gauge({
    name: 'rollcall_redis_up',
    help: 'Whether Redis answered for this scrape.',
    registers: [registry],
  });
  const lastSuccess = new Gauge({
    name: 'rollcall_rollup_last_success_timestamp_seconds',
    help: 'When a rollup was last built, on any replica; 0 if never.',
    ...byRollup,
  });
  const failed = new Counter({
    name: 'rollcall_rollup_failures_total',
    help: 'Failed runs of a rollup, on all replicas.',
    ...byRollup,
  });

  redisUp.set(histories.length > 0 ? 1 : 0);
  for (const { rollup, succeededAt = 0, failures } of histories) {
    lastSuccess.set({ rollup }, succeededAt / 1000);
    failed.inc({ rollup }, failures);
  }
  return registry;
}
