import { Module } from '@nestjs/common';
import { StoreModule } from '../store/store.module';
import { HealthService } from './health.service';
import { MetricsService } from './metrics.service';

@Module({
  imports: [StoreModule],
  providers: [HealthService, MetricsService],
  exports: [HealthService, MetricsService],
})
export class ObservabilityModule {}
