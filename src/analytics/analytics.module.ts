import { Module } from '@nestjs/common';
import { StoreModule } from '../store/store.module';
import { InfoController } from './info.controller';
import { InfoService } from './info.service';
import { Pager } from './pager';
import { ReportController } from './report.controller';
import { ReportService } from './report.service';
import { RollupAnswerController } from './rollup-answer.controller';
import { RollupAnswerService } from './rollup-answer.service';
import { SegmentController } from './segment.controller';
import { SegmentService } from './segment.service';
import { SelectionController } from './selection.controller';
import { UserController } from './user.controller';
import { UserService } from './user.service';

@Module({
  imports: [StoreModule],
  controllers: [
    SelectionController,
    UserController,
    InfoController,
    RollupAnswerController,
    SegmentController,
    ReportController,
  ],
  providers: [SegmentService, UserService, InfoService, RollupAnswerService, ReportService, Pager],
})
export class AnalyticsModule {}
