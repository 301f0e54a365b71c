import { Controller, Get, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { ClientGone } from '../../server/contract/client-gone.decorator';
import { Endpoint } from '../../server/contract/endpoint.decorator';
import { ActiveReport, LifecycleReport, RetentionReport, StickinessReport } from './report-reply.dto';
import { ActiveQuery, PeriodQuery, ReportQuery, RetentionQuery } from './report.dto';
import { ReportService } from './report.service';

@ApiTags('Reports')
@Controller('v1/reports')
export class ReportController {
  constructor(private readonly reports: ReportService) {}

  @Get('active')
  @Endpoint({ role: 'read', summary: 'Active users over time: DAU, WAU and MAU', reply: ActiveReport })
  reportActive(@Query() query: ActiveQuery, @ClientGone() signal: AbortSignal): Promise<ActiveReport> {
    return this.reports.reportActive(query, signal);
  }

  @Get('lifecycle')
  @Endpoint({
    role: 'read',
    summary: 'New, returning, resurrected and dormant users',
    reply: LifecycleReport,
  })
  reportLifecycle(@Query() query: PeriodQuery, @ClientGone() signal: AbortSignal): Promise<LifecycleReport> {
    return this.reports.reportLifecycle(query, signal);
  }

  @Get('retention')
  @Endpoint({ role: 'read', summary: 'How many of each cohort came back', reply: RetentionReport })
  reportRetention(
    @Query() query: RetentionQuery,
    @ClientGone() signal: AbortSignal,
  ): Promise<RetentionReport> {
    return this.reports.reportRetention(query, signal);
  }

  @Get('stickiness')
  @Endpoint({ role: 'read', summary: 'Users by their number of active days', reply: StickinessReport })
  reportStickiness(
    @Query() query: ReportQuery,
    @ClientGone() signal: AbortSignal,
  ): Promise<StickinessReport> {
    return this.reports.reportStickiness(query, signal);
  }
}
