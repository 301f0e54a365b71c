import { applyDecorators, Controller, Get, Query, type StreamableFile, type Type } from '@nestjs/common';
import { ClientGone } from '../../operations/http/client-gone.decorator';
import { Endpoint } from '../../operations/http/endpoint.decorator';
import { streamed } from '../../operations/http/streamed';
import { ApiExtraModels, ApiTags, getSchemaPath } from '../../operations/http/swagger';
import { ExperimentQuery, ExperimentReport, SignalsQuery, SignalsReport } from './goals/goal.dto';
import {
  ActiveQuery,
  ActiveReport,
  FunnelQuery,
  FunnelReport,
  HourlyQuery,
  HourlyReport,
  LifecycleReport,
  PeriodQuery,
  RetentionQuery,
  RetentionReport,
  StickinessReport,
} from './report.dto';
import { ReportService } from './report.service';

type Sent<Report> = Promise<Report | StreamableFile>;

/** A question whose reply is JSON or, with `format`, CSV. */
export function ReportEndpoint(report: Type, summary: string): MethodDecorator {
  const content = {
    'application/json': { schema: { $ref: getSchemaPath(report) } },
    'text/csv': { schema: { type: 'string' } },
  };
  return applyDecorators(ApiExtraModels(report), Endpoint({ role: 'read', summary, reply: { content } }));
}

@ApiTags('Reports')
@Controller('v1/reports')
export class ReportController {
  constructor(private readonly reports: ReportService) {}

  @Get('active')
  @ReportEndpoint(ActiveReport, 'Active users over time: DAU, WAU and MAU')
  reportActive(@Query() query: ActiveQuery, @ClientGone() signal: AbortSignal): Sent<ActiveReport> {
    return streamed(this.reports.reportActive(query, signal));
  }

  @Get('hourly')
  @ReportEndpoint(HourlyReport, 'Users in each hour, with RECENT_HOURS')
  reportHourly(@Query() query: HourlyQuery, @ClientGone() signal: AbortSignal): Sent<HourlyReport> {
    return streamed(this.reports.reportHourly(query, signal));
  }

  @Get('lifecycle')
  @ReportEndpoint(LifecycleReport, 'New, returning, resurrected and dormant users')
  reportLifecycle(@Query() query: PeriodQuery, @ClientGone() signal: AbortSignal): Sent<LifecycleReport> {
    return streamed(this.reports.reportLifecycle(query, signal));
  }

  @Get('retention')
  @ReportEndpoint(RetentionReport, 'How many of each cohort came back')
  reportRetention(@Query() query: RetentionQuery, @ClientGone() signal: AbortSignal): Sent<RetentionReport> {
    return streamed(this.reports.reportRetention(query, signal));
  }

  @Get('stickiness')
  @ReportEndpoint(StickinessReport, 'Users by their number of active days')
  reportStickiness(@Query() query: PeriodQuery, @ClientGone() signal: AbortSignal): Sent<StickinessReport> {
    return streamed(this.reports.reportStickiness(query, signal));
  }

  @Get('funnel')
  @ReportEndpoint(FunnelReport, 'How many users reached each step, in order')
  reportFunnel(@Query() query: FunnelQuery, @ClientGone() signal: AbortSignal): Sent<FunnelReport> {
    return streamed(this.reports.reportFunnel(query, signal));
  }

  @Get('experiment')
  @ReportEndpoint(ExperimentReport, 'Whether the arms of an A/B test differ by more than chance')
  reportExperiment(
    @Query() query: ExperimentQuery,
    @ClientGone() signal: AbortSignal,
  ): Sent<ExperimentReport> {
    return streamed(this.reports.reportExperiment(query, signal));
  }

  @Get('signals')
  @ReportEndpoint(SignalsReport, 'Which early actions go with staying')
  reportSignals(@Query() query: SignalsQuery, @ClientGone() signal: AbortSignal): Sent<SignalsReport> {
    return streamed(this.reports.reportSignals(query, signal));
  }
}
