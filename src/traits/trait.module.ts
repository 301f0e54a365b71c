import { Module } from '@nestjs/common';
import { AnalyticsModule } from '../analytics/analytics.module';
import { StoreModule } from '../store';
import { IdentityService } from './identity.service';
import { TraitImportService } from './trait-import.service';
import { TraitService } from './trait.service';

const SERVICES = [TraitService, IdentityService, TraitImportService];

@Module({ imports: [StoreModule, AnalyticsModule], providers: SERVICES, exports: SERVICES })
export class TraitModule {}
