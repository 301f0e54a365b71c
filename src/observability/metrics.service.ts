import { Injectable } from '@nestjs/common';
import { Counter, Gauge, prometheusContentType, Registry } from 'prom-client';
import { RollcallError } from '../errors';
import { Download } from '../operations/download';
import { Operation } from '../operations/operation.decorator';
import { ROLLUP_NAMES, type RollupName } from '../store/rollups/rollup.definition';
import { RollupJournal, type RunHistory } from '../store/rollups/rollup.journal';
import { Metrics } from './metrics';

type Histories = (RunHistory & { rollup: RollupName })[];

/** Adds to a replica's own metrics what Redis knows of the rollups, on which all replicas agree. */
@Injectable()
export class MetricsService {
  constructor(
    private readonly metrics: Metrics,
    private readonly journal: RollupJournal,
  ) {}

  @Operation()
  async getMetrics(): Promise<Download> {
    const text = await this.metrics.render(registryOf(await this.histories()));
    return new Download(prometheusContentType, [text]);
  }

  /** None while Redis is away, which is when the other metrics are needed most. */
  private async histories(): Promise<Histories> {
    try {
      return await Promise.all(
        ROLLUP_NAMES.map(async (rollup) => ({ rollup, ...(await this.journal.read(rollup)) })),
      );
    } catch (error) {
      if (error instanceof RollcallError) return [];
      throw error;
    }
  }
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
