import { Module } from '@nestjs/common';
import { StoreModule } from '../store/store.module';
import { InfoService } from './info/info.service';
import { ProfileService } from './profiles/profile.service';
import { ReportService } from './reports/report.service';
import { RollupAnswerService } from './rollups/rollup-answer.service';
import { Pager } from './segments/pager';
import { SegmentService } from './segments/segment.service';
import { StorageService } from './storage/storage.service';

const SERVICES = [
  SegmentService,
  ProfileService,
  InfoService,
  StorageService,
  RollupAnswerService,
  ReportService,
];

@Module({ imports: [StoreModule], providers: [...SERVICES, Pager], exports: SERVICES })
export class AnalyticsModule {}
