import { Injectable } from '@nestjs/common';
import { stringify } from 'csv-stringify/sync';
import { Calendar } from '../../calendar/calendar';
import { Settings } from '../../config/settings';
import { InputError } from '../../errors';
import { chunksOf } from '../../lists';
import { Download } from '../../operations/download';
import { Operation } from '../../operations/operation.decorator';
import { AGAIN, retry } from '../../retry';
import { restrict } from '../../sets/restrict';
import type { UserSet, Where } from '../../sets/user-set';
import { Inventory, TraitCatalog, WHILE_TRAITS_GROW } from '../../store';
import { nextTurn } from '../../timers';
import { Counters } from '../accounts/counters';
import type { Warned } from '../question.dto';
import { RecentTimes } from '../recent-times';
import { EXPORT_FORMATS, ROWS_PER_PIECE, TEXT_CELLS } from '../segments/export.service';
import { SegmentResolver, type Selected } from '../segments/segment-resolver';
import { type Defaults, defaultsOf } from '../segments/selection';
import { Warnings, withWarnings } from '../warnings';
import { parseWhere } from '../where';
import { Breakdowns, type BrokenDown, checkPropertyDays } from './breakdowns';
import { activeReport } from './definitions/active';
import { funnelReport } from './definitions/funnel';
import { hourlyReport } from './definitions/hourly';
import { lifecycleReport } from './definitions/lifecycle';
import { retentionReport } from './definitions/retention';
import { stickinessReport } from './definitions/stickiness';
import { listsOf, narrowedEventOf, type Report } from './report';
import {
  ActiveQuery,
  type ActiveReport,
  DEFAULT_GROUPS,
  FunnelQuery,
  type FunnelReport,
  type Group,
  HourlyQuery,
  type HourlyReport,
  type LifecycleReport,
  type NarrowedQuery,
  PeriodQuery,
  RetentionQuery,
  type RetentionReport,
  type StickinessReport,
} from './report.dto';

type Reply<Head, Lists> = Head & BrokenDown<Lists> & Warned;

/** A report as it was asked for, and the way to the same report with another `where`. */
interface Asked<Head, Lists> {
  report: Report<Head, Lists>;
  where?: Where;
  narrow: (where: Where) => Report<Head, Lists>;
}

/** Each report is a pure function that names sets, and this counts them. With `format=csv` the reply is a file. */
@Injectable()
export class ReportService {
  constructor(
    private readonly resolver: SegmentResolver,
    private readonly counters: Counters,
    private readonly breakdowns: Breakdowns,
    private readonly inventory: Inventory,
    private readonly traits: TraitCatalog,
    private readonly warnings: Warnings,
    private readonly times: RecentTimes,
    private readonly calendar: Calendar,
    private readonly settings: Settings,
  ) {}

  @Operation(ActiveQuery)
  reportActive(input: ActiveQuery, signal?: AbortSignal): Promise<ActiveReport | Download> {
    return this.run(activeReport, input, signal);
  }

  @Operation(HourlyQuery)
  async reportHourly(input: HourlyQuery, signal?: AbortSignal): Promise<HourlyReport | Download> {
    const times = await this.times.known('The hourly report');
    return this.run((query, defaults) => hourlyReport(query, defaults, times), input, signal);
  }

  @Operation(PeriodQuery)
  reportLifecycle(input: PeriodQuery, signal?: AbortSignal): Promise<LifecycleReport | Download> {
    return this.run(lifecycleReport, input, signal);
  }

  @Operation(RetentionQuery)
  reportRetention(input: RetentionQuery, signal?: AbortSignal): Promise<RetentionReport | Download> {
    return this.run(retentionReport, input, signal);
  }

  @Operation(PeriodQuery)
  reportStickiness(input: PeriodQuery, signal?: AbortSignal): Promise<StickinessReport | Download> {
    return this.run(stickinessReport, input, signal);
  }

  @Operation(FunnelQuery)
  reportFunnel(input: FunnelQuery, signal?: AbortSignal): Promise<FunnelReport | Download> {
    return this.run(funnelReport, input, signal);
  }

  /** Gives every report its `where`, `filter`, `unit`, breakdown, `format` and warnings. */
  private async run<Input extends NarrowedQuery, Head, Lists>(
    define: (input: Input, defaults: Defaults, where?: Where) => Report<Head, Lists>,
    input: Input,
    signal?: AbortSignal,
  ): Promise<Reply<Head, Lists> | Download> {
    const where = parseWhere(input.where);
    checkBreakdown(input, where);
    const defaults = defaultsOf(this.settings, this.calendar.today());
    const narrow = (to: Where): Report<Head, Lists> => define(input, defaults, to);
    const whole = define(input, defaults);
    if (where) checkPropertyDays(whole, where);
    const asked = { report: where ? narrow(where) : whole, where, narrow };
    const filter = await this.resolver.resolveFilter(input.filter, defaults.today);
    const reply = await retry(WHILE_TRAITS_GROW, () =>
      filter
        ? filter.attempt((selected) => this.answer(asked, input, selected, signal))
        : this.answer(asked, input, undefined, signal),
    );
    return input.format === 'csv' ? csvOf(whole, reply) : reply;
  }

  private async answer<Head, Lists>(
    { report, where, narrow }: Asked<Head, Lists>,
    { unit, by, byProperty, groups = DEFAULT_GROUPS }: NarrowedQuery,
    filter: Selected | undefined,
    signal?: AbortSignal,
  ): Promise<Reply<Head, Lists> | typeof AGAIN> {
    const filtered = (sets: UserSet[]): UserSet[] => (filter ? restrict(sets, filter.users) : sets);
    const counter = await this.counters.of(unit, signal);
    const counting = { counter, filtered, groups, signal };
    const subjects = [...report.subjects, ...(filter?.subjects ?? []), ...counter.subjects];
    let counted: Promise<BrokenDown<Lists> | Lists | typeof AGAIN>;
    if (by !== undefined) {
      const trait = await this.traits.find(by);
      subjects.push({ trait: by, stored: trait });
      counted = this.breakdowns.byTrait(report, trait, counting);
    } else if (byProperty !== undefined) {
      const all = where ?? {
        name: byProperty,
        values: (await this.inventory.properties()).get(byProperty) ?? [],
      };
      checkPropertyDays(report, all);
      if (!where) subjects.push({ ...narrowedEventOf(report), where: all });
      counted = this.breakdowns.byProperty(report, all, narrow, counting);
    } else {
      counted = counter.count(filtered(report.sets)).then((totals) => listsOf(report, totals));
    }
    const [lists, warnings] = await Promise.all([counted, this.warnings.about(subjects)]);
    return lists === AGAIN
      ? AGAIN
      : withWarnings({ ...report.head, ...(lists as BrokenDown<Lists>) }, warnings);
  }
}

function checkBreakdown({ by, byProperty, groups }: NarrowedQuery, where: Where | undefined): void {
  if (groups !== undefined && (by ?? byProperty) === undefined) {
    throw new InputError('groups needs by, the name of a trait, or byProperty');
  }
  if (byProperty === undefined) return;
  if (by !== undefined)
    throw new InputError('byProperty takes the place of by; give one, and put the trait in filter');
  if (where && where.name !== byProperty) {
    throw new InputError(
      'where and byProperty must name the same property, since two could come from different visits of a day',
    );
  }
}

/** A report as one flat table. With groups, it has no rows for the total, so that a trait's column can be summed. */
function csvOf<Head, Lists>(
  { name, columns, rowsOf }: Report<Head, Lists>,
  reply: Reply<Head, Lists>,
): Download {
  const { breakdown } = reply;
  const header = breakdown ? ['kind', 'value', ...columns] : columns;
  const options = { ...TEXT_CELLS, columns: header, cast: { boolean: String } };

  async function* pieces(): AsyncGenerator<string> {
    yield `${header.join()}\n`;
    for (const part of breakdown ?? [reply]) {
      const { kind, value } = part as Partial<Group>;
      for (const rows of chunksOf(rowsOf(part), ROWS_PER_PIECE)) {
        await nextTurn();
        yield stringify(
          rows.map((row) => ({ kind, value, ...row })),
          options,
        );
      }
    }
  }
  return new Download(EXPORT_FORMATS.csv.mediaType, pieces(), `${name}.csv`);
}
