import { Module } from '@nestjs/common';
import { MetricsModule } from './metrics.module';
import { StoreModule } from '../store/store.module';
import { HealthController } from './health.controller';
import { MetricsController } from './metrics.controller';
import { MetricsService } from './metrics.service';

@Module({
  imports: [MetricsModule, StoreModule],
  controllers: [HealthController, MetricsController],
  providers: [MetricsService],
})
export class HealthModule {}
