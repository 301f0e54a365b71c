import { Module } from '@nestjs/common';
import { StoreModule } from '../store/store.module';
import { InfoService } from './info/info.service';
import { Pager } from './paging';
import { ProfileService } from './profiles/profile.service';
import { GroupCounter } from './reports/groups/group.counter';
import { ReportRunner } from './reports/report.runner';
import { ReportService } from './reports/report.service';
import { RollupAnswerService } from './rollups/rollup-answer.service';
import { ExportService } from './segments/export.service';
import { SegmentResolver } from './segments/segment-resolver';
import { SegmentService } from './segments/segment.service';
import { StorageService } from './storage/storage.service';
import { Warnings } from './warnings';

const SERVICES = [
  SegmentService,
  ExportService,
  ProfileService,
  InfoService,
  StorageService,
  RollupAnswerService,
  ReportService,
];
const OFFERED = [...SERVICES, SegmentResolver, Warnings];

@Module({
  imports: [StoreModule],
  providers: [...OFFERED, Pager, ReportRunner, GroupCounter],
  exports: OFFERED,
})
export class AnalyticsModule {}
