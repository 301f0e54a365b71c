import { Module } from '@nestjs/common';
import { AnalyticsModule } from '../analytics/analytics.module';
import { SnapshotModule } from '../rollup/snapshot.module';
import { StoreModule } from '../store/store.module';
import { Dependents } from './dependents';
import { SavedService } from './saved.service';

@Module({
  imports: [StoreModule, AnalyticsModule, SnapshotModule],
  providers: [SavedService, Dependents],
  exports: [SavedService],
})
export class SavedModule {}
