import { Module } from '@nestjs/common';
import { AnalyticsModule } from '../analytics/analytics.module';
import { StoreModule } from '../store/store.module';
import { SnapshotReporter } from './snapshot.reporter';
import { SnapshotService } from './snapshot.service';

const SERVICES = [SnapshotService, SnapshotReporter];

/** The part of the RollupModule that saving a segment needs, with or without the schedule. */
@Module({ imports: [StoreModule, AnalyticsModule], providers: SERVICES, exports: SERVICES })
export class SnapshotModule {}
