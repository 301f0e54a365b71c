import { Module } from '@nestjs/common';
import { StoreModule } from '../store/store.module';
import { InfoController } from './info/info.controller';
import { InfoService } from './info/info.service';
import { Pager } from './segments/pager';
import { ReportController } from './reports/report.controller';
import { ReportService } from './reports/report.service';
import { RollupAnswerController } from './rollups/rollup-answer.controller';
import { RollupAnswerService } from './rollups/rollup-answer.service';
import { SegmentController } from './segments/segment.controller';
import { SegmentService } from './segments/segment.service';
import { SelectionController } from './segments/selection.controller';
import { ProfileController } from './profiles/profile.controller';
import { ProfileService } from './profiles/profile.service';

@Module({
  imports: [StoreModule],
  controllers: [
    SelectionController,
    ProfileController,
    InfoController,
    RollupAnswerController,
    SegmentController,
    ReportController,
  ],
  providers: [SegmentService, ProfileService, InfoService, RollupAnswerService, ReportService, Pager],
})
export class AnalyticsModule {}
