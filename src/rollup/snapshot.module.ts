import { Module } from '@nestjs/common';
import { AnalyticsModule } from '../analytics/analytics.module';
import { StoreModule } from '../store';
import { SnapshotService } from './snapshot.service';

/** The part of the RollupModule that saving a segment needs, with or without the schedule. */
@Module({ imports: [StoreModule, AnalyticsModule], providers: [SnapshotService], exports: [SnapshotService] })
export class SnapshotModule {}
