import { Injectable } from '@nestjs/common';
import { stringify } from 'csv-stringify/sync';
import { Calendar } from '../../calendar/calendar';
import type { Day } from '../../calendar/day';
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
import { type Subject, Warnings, withWarnings } from '../warnings';
import { parseWhere } from '../where';
import { Breakdowns, type BrokenDown, checkPropertyDays, type Counting } from './breakdowns';
import { activeReport } from './definitions/active';
import { funnelReport } from './definitions/funnel';
import { hourlyReport } from './definitions/hourly';
import { lifecycleReport } from './definitions/lifecycle';
import { retentionReport } from './definitions/retention';
import { stickinessReport } from './definitions/stickiness';
import { experimentReport } from './goals/experiment';
import { ExperimentQuery, type ExperimentReport, SignalsQuery, type SignalsReport } from './goals/goal.dto';
import { signalsReport } from './goals/signals';
import { listsOf, narrowedEventOf, type Outline, type Report } from './report';
import {
  ActiveQuery,
  type ActiveReport,
  DEFAULT_GROUPS,
  type FilteredQuery,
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

/** A count that is under way, and what more it names. The warnings are looked for meanwhile. */
interface Started<Lists> {
  subjects: Subject[];
  lists: Promise<BrokenDown<Lists> | typeof AGAIN>;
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

  @Operation(ExperimentQuery)
  async reportExperiment(input: ExperimentQuery, signal?: AbortSignal): Promise<ExperimentReport | Download> {
    const defaults = this.defaults();
    const report = await narrowed(
      (where) => experimentReport(input, defaults, where),
      parseWhere(input.where),
    );
    return this.answer(report, input, defaults.today, signal, async (counting) => {
      const trait = await this.traits.find(input.by);
      return {
        subjects: [{ trait: input.by, stored: trait }],
        lists: this.breakdowns.compare(report, trait, counting),
      };
    });
  }

  @Operation(SignalsQuery)
  async reportSignals(input: SignalsQuery, signal?: AbortSignal): Promise<SignalsReport | Download> {
    const [defaults, where] = [this.defaults(), parseWhere(input.where)];
    const [listed, firstKeptDay] = await Promise.all([
      input.events ? [] : this.inventory.events(signal),
      this.inventory.firstKeptDay(),
    ]);
    // Another program's days count at once, although their event is listed only after the next run.
    const events = [...listed.map(([event]) => event), ...this.settings.adoptedEvents];
    const report = await narrowed(
      (to) => signalsReport(input, defaults, { events, firstKeptDay }, to),
      where,
    );
    return this.answer(report, input, defaults.today, signal, (counting) => countWhole(report, counting));
  }

  private defaults(): Defaults {
    return defaultsOf(this.settings, this.calendar.today());
  }

  /** Answers a report that can have a breakdown. */
  private async run<Input extends NarrowedQuery, Head, Lists>(
    define: (input: Input, defaults: Defaults, where?: Where) => Report<Head, Lists>,
    input: Input,
    signal?: AbortSignal,
  ): Promise<Reply<Head, Lists> | Download> {
    const { by, byProperty, groups = DEFAULT_GROUPS } = input;
    const [defaults, where] = [this.defaults(), parseWhere(input.where)];
    checkBreakdown(input, where);
    const narrow = (to?: Where): Report<Head, Lists> => define(input, defaults, to);
    const report = await narrowed(narrow, where);
    return this.answer(report, input, defaults.today, signal, async (counting) => {
      if (by !== undefined) {
        const trait = await this.traits.find(by);
        return {
          subjects: [{ trait: by, stored: trait }],
          lists: this.breakdowns.byTrait(report, trait, { ...counting, groups }),
        };
      }
      if (byProperty === undefined) return countWhole(report, counting);
      const all = where ?? {
        name: byProperty,
        values: (await this.inventory.properties()).get(byProperty) ?? [],
      };
      checkPropertyDays(report, all);
      return {
        subjects: where ? [] : [{ ...narrowedEventOf(report), where: all }],
        lists: this.breakdowns.byProperty(report, all, narrow, { ...counting, groups }),
      };
    });
  }

  /** Gives every report its `filter`, `unit`, `format` and warnings. */
  private async answer<Head, Lists>(
    report: Outline<Head, Lists>,
    input: FilteredQuery,
    today: Day,
    signal: AbortSignal | undefined,
    start: (counting: Counting) => Started<Lists> | Promise<Started<Lists>>,
  ): Promise<Reply<Head, Lists> | Download> {
    const attempt = async (filter?: Selected): Promise<Reply<Head, Lists> | typeof AGAIN> => {
      const filtered = (sets: UserSet[]): UserSet[] => (filter ? restrict(sets, filter.users) : sets);
      const counter = await this.counters.of(input.unit, signal);
      const started = await start({ counter, filtered, signal });
      const subjects = [report, filter, counter, started].flatMap((part) => part?.subjects ?? []);
      const [lists, warnings] = await Promise.all([started.lists, this.warnings.about(subjects)]);
      return lists === AGAIN ? AGAIN : withWarnings({ ...report.head, ...lists }, warnings);
    };
    const filter = await this.resolver.resolveFilter(input.filter, today);
    const reply = await retry(WHILE_TRAITS_GROW, () => (filter ? filter.attempt(attempt) : attempt()));
    return input.format === 'csv' ? csvOf(report, reply) : reply;
  }
}

/** A report with its `where`. It is first defined without, so that too many days are refused before their sets are built. */
async function narrowed<Defined extends { subjects: Subject[] }>(
  define: (where?: Where) => Defined | Promise<Defined>,
  where: Where | undefined,
): Promise<Defined> {
  const whole = await define();
  if (!where) return whole;
  checkPropertyDays(whole, where);
  return define(where);
}

function countWhole<Lists>(report: Report<unknown, Lists>, { counter, filtered }: Counting): Started<Lists> {
  const counted = counter.count(filtered(report.sets));
  return { subjects: [], lists: counted.then((counts) => listsOf(report, counts) as BrokenDown<Lists>) };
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
  { name, columns, rowsOf }: Outline<Head, Lists>,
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
