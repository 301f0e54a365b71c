import { Injectable } from '@nestjs/common';
import type { Download } from '../../operations/download';
import { Operation } from '../../operations/operation.decorator';
import { activeReport } from './definitions/active';
import { funnelReport } from './definitions/funnel';
import { lifecycleReport } from './definitions/lifecycle';
import type {
  ActiveReport,
  FunnelReport,
  LifecycleReport,
  RetentionReport,
  StickinessReport,
} from './report-reply.dto';
import { ActiveQuery, EventReportQuery, FunnelQuery, PeriodQuery, RetentionQuery } from './report.dto';
import { ReportRunner } from './report.runner';
import { retentionReport } from './definitions/retention';
import { stickinessReport } from './definitions/stickiness';

/** Each report is a pure function that names sets, and the runner counts them. With `format=csv` the reply is a file. */
@Injectable()
export class ReportService {
  constructor(private readonly runner: ReportRunner) {}

  @Operation(ActiveQuery)
  reportActive(input: ActiveQuery, signal?: AbortSignal): Promise<ActiveReport | Download> {
    return this.runner.run(activeReport, input, signal);
  }

  @Operation(PeriodQuery)
  reportLifecycle(input: PeriodQuery, signal?: AbortSignal): Promise<LifecycleReport | Download> {
    return this.runner.run(lifecycleReport, input, signal);
  }

  @Operation(RetentionQuery)
  reportRetention(input: RetentionQuery, signal?: AbortSignal): Promise<RetentionReport | Download> {
    return this.runner.run(retentionReport, input, signal);
  }

  @Operation(EventReportQuery)
  reportStickiness(input: EventReportQuery, signal?: AbortSignal): Promise<StickinessReport | Download> {
    return this.runner.run(stickinessReport, input, signal);
  }

  @Operation(FunnelQuery)
  reportFunnel(input: FunnelQuery, signal?: AbortSignal): Promise<FunnelReport | Download> {
    return this.runner.run(funnelReport, input, signal);
  }
}
