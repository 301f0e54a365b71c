import { Module } from '@nestjs/common';
import { AnalyticsModule } from '../analytics/analytics.module';
import { SnapshotModule } from '../rollup/snapshot.module';
import { StoreModule } from '../store';
import { SavedService } from './saved.service';

@Module({
  imports: [StoreModule, AnalyticsModule, SnapshotModule],
  providers: [SavedService],
  exports: [SavedService],
})
export class SavedModule {}
