import { Module } from '@nestjs/common';
import { StoreModule } from '../store';
import { InfoService } from './info/info.service';
import { LeaderboardService } from './leaderboard/leaderboard.service';
import { Pager } from './paging';
import { ProfileService } from './profiles/profile.service';
import { RecentTimes } from './recent-times';
import { ReportService } from './reports/report.service';
import { RollupAnswerService } from './rollups/rollup-answer.service';
import { ExportService } from './segments/export.service';
import { SegmentResolver } from './segments/segment-resolver';
import { SegmentService } from './segments/segment.service';
import { Warnings } from './warnings';

const OFFERED = [
  SegmentService,
  ExportService,
  ProfileService,
  InfoService,
  RollupAnswerService,
  ReportService,
  LeaderboardService,
  SegmentResolver,
  Warnings,
];

@Module({
  imports: [StoreModule],
  providers: [...OFFERED, Pager, RecentTimes],
  exports: OFFERED,
})
export class AnalyticsModule {}
