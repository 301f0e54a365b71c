import { Injectable } from '@nestjs/common';
import { Calendar } from '../../calendar/calendar';
import { formatRange } from '../../calendar/day';
import { periodAt } from '../../calendar/period';
import { checkLength, resolveReportRange } from '../../calendar/range';
import { LIMITS } from '../../config/limits';
import { Settings } from '../../config/settings';
import { InputError } from '../../errors';
import { Operation } from '../../operations/operation.decorator';
import { activeIn, type UserSet } from '../../sets/user-set';
import { SetReader } from '../../store/query/set.reader';
import { rollingUsers } from './active';
import { lifecyclesOf } from './lifecycle';
import type { ActiveReport, LifecycleReport, RetentionReport, StickinessReport } from './report-reply.dto';
import { ActiveQuery, PeriodQuery, ReportQuery, RetentionQuery } from './report.dto';
import { cohortsOf, overallRates } from './retention';
import { stickinessOf } from './stickiness';
import { boundsOf, Timeline } from './timeline';

const POINTS = { most: LIMITS.reportPoints, noun: 'points' };
const COHORTS = { most: LIMITS.cohorts, noun: 'cohorts' };

/** Resolves a report's input, has its sets counted in one pass, and puts the counts in their places. */
@Injectable()
export class ReportService {
  constructor(
    private readonly reader: SetReader,
    private readonly calendar: Calendar,
    private readonly settings: Settings,
  ) {}

  @Operation(ActiveQuery)
  async reportActive(input: ActiveQuery, signal?: AbortSignal): Promise<ActiveReport> {
    const { event = this.settings.defaultEvent, window = 1 } = input;
    const timeline = new Timeline(input, this.calendar.today(), POINTS);
    const { periods, range } = timeline;
    if (input.window !== undefined && timeline.period !== 'day')
      throw new InputError('window needs period=day');
    const sets =
      window > 1 && periods.length > 0
        ? rollingUsers(event, { from: range.from, to: periods.at(-1)!.to }, window)
        : periods.map((period) => activeIn(event, period));

    const counts = await this.reader.count(sets, signal);
    const points = periods.map((period, index) => ({
      ...boundsOf({ from: period.from - window + 1, to: period.to }),
      count: counts[index]!,
      partial: timeline.isPartial(period),
    }));
    return { ...formatRange(range), points };
  }

  @Operation(PeriodQuery)
  async reportLifecycle(input: PeriodQuery, signal?: AbortSignal): Promise<LifecycleReport> {
    const { event = this.settings.defaultEvent } = input;
    const timeline = new Timeline(input, this.calendar.today(), POINTS);
    const { periods, range } = timeline;
    const lifecycles = lifecyclesOf(event, periodAt(range.from, timeline.period, -1), periods);

    const countOf = await this.count(
      lifecycles.flatMap((sets) => Object.values({ ...sets })),
      signal,
    );
    const points = lifecycles.map((sets, index) => ({
      ...boundsOf(periods[index]!),
      new: countOf(sets.new),
      returning: countOf(sets.returning),
      resurrected: countOf(sets.resurrected),
      dormant: countOf(sets.dormant),
      partial: timeline.isPartial(periods[index]!),
    }));
    return { ...formatRange(range), points };
  }

  @Operation(RetentionQuery)
  async reportRetention(input: RetentionQuery, signal?: AbortSignal): Promise<RetentionReport> {
    const { event = this.settings.defaultEvent, returnEvent = event, cohort = 'new', mode = 'on' } = input;
    const timeline = new Timeline(input, this.calendar.today(), COHORTS);
    const { periods, range } = timeline;
    const sets = cohortsOf(periods, { event, returnEvent, cohort, mode, lastDay: range.to });

    const countOf = await this.count(
      sets.flatMap(({ size, retained }) => [size, ...retained]),
      signal,
    );
    const cohorts = sets.map(({ size, retained }, index) => ({
      ...boundsOf(periods[index]!),
      size: countOf(size),
      retained: retained.map((users, distance) => ({
        count: countOf(users),
        partial: timeline.isPartial(periods[index + distance]!),
      })),
    }));
    return { ...formatRange(range), cohorts, overall: overallRates(cohorts) };
  }

  @Operation(ReportQuery)
  async reportStickiness(input: ReportQuery, signal?: AbortSignal): Promise<StickinessReport> {
    const { event = this.settings.defaultEvent } = input;
    const range = checkLength(
      resolveReportRange(input, this.calendar.today()),
      LIMITS.countedDays,
      'stickiness',
    );
    const counts = await this.reader.count(stickinessOf(event, range), signal);
    return { ...formatRange(range), buckets: counts.map((count, index) => ({ days: index + 1, count })) };
  }

  private async count(sets: UserSet[], signal?: AbortSignal): Promise<(set: UserSet) => number> {
    const counts = await this.reader.count(sets, signal);
    const countOf = new Map(sets.map((set, index) => [set, counts[index]!]));
    return (set) => countOf.get(set)!;
  }
}
