import { Module } from '@nestjs/common';
import { StoreModule } from '../store';
import { ActiveUsersMetric } from './active-users-metric';
import { HealthService } from './health.service';
import { MetricsService } from './metrics.service';

@Module({
  imports: [StoreModule],
  providers: [ActiveUsersMetric, HealthService, MetricsService],
  exports: [HealthService, MetricsService],
})
export class ObservabilityModule {}
