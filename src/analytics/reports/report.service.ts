import { Injectable } from '@nestjs/common';
import { stringify } from 'csv-stringify/sync';
import { Calendar } from '../../calendar/calendar';
import { LIMITS } from '../../config/limits';
import { Settings } from '../../config/settings';
import { grouped, InputError } from '../../errors';
import { chunksOf, sumOf } from '../../lists';
import { Download } from '../../operations/download';
import { Operation } from '../../operations/operation.decorator';
import { AGAIN, retry } from '../../retry';
import { restrict } from '../../sets/restrict';
import type { Trait } from '../../sets/stored-set';
import { withAnyValue, withNumbers } from '../../sets/trait';
import { ANYONE, minus, or, type UserSet } from '../../sets/user-set';
import { TraitCatalog, WHILE_TRAITS_GROW } from '../../store';
import { nextTurn } from '../../timers';
import { type Counter, Counters } from '../accounts/counters';
import { type NumberedValue, ValuePager } from '../accounts/value-pager';
import type { Warned } from '../question.dto';
import { RecentTimes } from '../recent-times';
import { EXPORT_FORMATS, ROWS_PER_PIECE, TEXT_CELLS } from '../segments/export.service';
import { SegmentResolver, type Selected } from '../segments/segment-resolver';
import { Warnings, withWarnings } from '../warnings';
import { activeReport } from './definitions/active';
import { funnelReport } from './definitions/funnel';
import { hourlyReport } from './definitions/hourly';
import { lifecycleReport } from './definitions/lifecycle';
import { retentionReport } from './definitions/retention';
import { stickinessReport } from './definitions/stickiness';
import type { Report, ReportDefaults } from './report';
import {
  ActiveQuery,
  type ActiveReport,
  DEFAULT_GROUPS,
  EventReportQuery,
  FunnelQuery,
  type FunnelReport,
  type Group,
  HourlyQuery,
  type HourlyReport,
  type LifecycleReport,
  PeriodQuery,
  type ReportQuery,
  RetentionQuery,
  type RetentionReport,
  type StickinessReport,
} from './report.dto';

type Reply<Head, Lists> = Head & Lists & Warned & { breakdown?: (Group & Lists)[] };

/** What `by` asks for. */
interface Breakdown {
  /** Undefined if there is no such trait, so that nobody has a value. */
  trait: Trait | undefined;
  /** How many values may get a group of their own. */
  groups: number;
  /** The users by whom values are ranked. */
  audience: UserSet;
  /** Whether the groups can overlap, as those of accounts do, and so do not add up to the total. */
  overlaps: boolean;
}

/** The sizes of a report's sets, in their order. */
interface Counts {
  totals: number[];
  groups?: (Group & { counts: number[] })[];
}

/** Each report is a pure function that names sets, and this counts them. With `format=csv` the reply is a file. */
@Injectable()
export class ReportService {
  constructor(
    private readonly resolver: SegmentResolver,
    private readonly counters: Counters,
    private readonly valuePager: ValuePager,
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

  @Operation(EventReportQuery)
  reportStickiness(input: EventReportQuery, signal?: AbortSignal): Promise<StickinessReport | Download> {
    return this.run(stickinessReport, input, signal);
  }

  @Operation(FunnelQuery)
  reportFunnel(input: FunnelQuery, signal?: AbortSignal): Promise<FunnelReport | Download> {
    return this.run(funnelReport, input, signal);
  }

  /** Gives every report its `filter`, `unit`, `by`, `format` and warnings. */
  private async run<Input extends ReportQuery, Head, Lists>(
    define: (input: Input, defaults: ReportDefaults) => Report<Head, Lists>,
    input: Input,
    signal?: AbortSignal,
  ): Promise<Reply<Head, Lists> | Download> {
    if (input.by === undefined && input.groups !== undefined) {
      throw new InputError('groups needs by, the name of a trait');
    }
    const today = this.calendar.today();
    const { defaultEvent: event, weekStart } = this.settings;
    const report = define(input, { today, event, weekStart });
    const filter = await this.resolver.resolveFilter(input.filter, today);
    const reply = await retry(WHILE_TRAITS_GROW, () =>
      filter
        ? filter.attempt((selected) => this.answer(report, input, selected, signal))
        : this.answer(report, input, undefined, signal),
    );
    return input.format === 'csv' ? csvOf(report, reply) : reply;
  }

  private async answer<Head, Lists>(
    report: Report<Head, Lists>,
    { unit, by, groups = DEFAULT_GROUPS }: ReportQuery,
    filter: Selected | undefined,
    signal?: AbortSignal,
  ): Promise<Reply<Head, Lists> | typeof AGAIN> {
    const filtered = (sets: UserSet[]): UserSet[] => (filter ? restrict(sets, filter.users) : sets);
    const counter = await this.counters.of(unit, signal);
    const subjects = [...report.subjects, ...(filter?.subjects ?? []), ...counter.subjects];
    let breakdown: Breakdown | undefined;
    if (by !== undefined) {
      breakdown = {
        trait: await this.traits.find(by),
        groups,
        audience: filtered([report.audience])[0]!,
        overlaps: unit !== undefined,
      };
      subjects.push({ trait: by, stored: breakdown.trait });
    }
    const sets = filtered(report.sets);
    const [counts, warnings] = await Promise.all([
      breakdown
        ? this.countGroups(sets, breakdown, counter, signal)
        : counter.count(sets).then((totals) => ({ totals })),
      this.warnings.about(subjects),
    ]);
    return counts === AGAIN ? AGAIN : withWarnings(replyOf(report, counts), warnings);
  }

  /** All groups are counted in one pass, so a user whose trait changes meanwhile is in exactly one. */
  private async countGroups(
    sets: UserSet[],
    breakdown: Breakdown,
    counter: Counter,
    signal?: AbortSignal,
  ): Promise<Counts | typeof AGAIN> {
    checkSize(sets.length, breakdown);
    const shown = await this.shownValues(breakdown, counter, signal);
    const groups = groupsOf(breakdown.trait, shown);
    const perGroup = [breakdown.audience, ...sets];
    const inGroups = groups.flatMap(({ users }) => restrict(perGroup, users));
    const all = await counter.count(breakdown.overlaps ? [...inGroups, ...sets] : inGroups);
    const counted = chunksOf(all.slice(0, inGroups.length), perGroup.length)
      .map(([audience, ...counts], index) => ({ ...groups[index]!, audience: audience!, counts }))
      .filter(({ counts }) => counts.some((count) => count > 0));
    // While there is room for more values, `other` can only hold those that nobody had when they were chosen.
    if (shown.length < breakdown.groups && counted.some(({ kind }) => kind === 'other')) return AGAIN;
    const totals = breakdown.overlaps
      ? all.slice(inGroups.length)
      : sets.map((_, index) => sumOf(counted.map(({ counts }) => counts[index]!)));
    return { totals, groups: counted.sort(byRank) };
  }

  /** The values that get a group of their own: those with most of the audience, and then any that somebody has. */
  private async shownValues(
    { trait, groups, audience }: Breakdown,
    counter: Counter,
    signal?: AbortSignal,
  ): Promise<NumberedValue[]> {
    if (!trait) return [];
    const isAll = trait.size <= groups;
    const counts = isAll
      ? new Uint32Array(trait.size + 1).fill(1)
      : await counter.countByValue(audience, trait);
    const shown = await this.valuePager.first({ trait, counts }, { limit: groups, signal });
    if (!isAll && shown.length < groups) {
      // They can still count, as dormant users do.
      const holders = await counter.countHolders(trait);
      const others = holders.map((count, number) => Number(count > 0 && !counts[number]));
      shown.push(
        ...(await this.valuePager.first({ trait, counts: others }, { limit: groups - shown.length, signal })),
      );
    }
    return shown;
  }
}

function checkSize(perGroup: number, { trait, groups }: Breakdown): void {
  const withOtherAndNone = Math.min(groups, trait?.size ?? 0) + 2;
  if (perGroup * withOtherAndNone <= LIMITS.reportCounts) return;
  throw new InputError(
    `groups, from and to give ${grouped(perGroup * withOtherAndNone)} counts, with other and none; ` +
      `the limit is ${grouped(LIMITS.reportCounts)}. Ask for fewer groups, or a shorter range`,
  );
}

/** Splits all users into those of each shown value, of any other, and of none. */
function groupsOf(trait: Trait | undefined, shown: readonly NumberedValue[]): (Group & { users: UserSet })[] {
  if (!trait) return [{ kind: 'none', value: null, users: minus(ANYONE, or()) }];
  const own = shown.map(({ value, number }) => ({
    kind: 'value' as const,
    value,
    users: withNumbers(trait, [number]),
  }));
  const anyValue = withAnyValue(trait);
  return [
    ...own,
    // Even when all values are shown, since the trait may gain one while the report is counted.
    { kind: 'other', value: null, users: minus(anyValue, or(...own.map(({ users }) => users))) },
    { kind: 'none', value: null, users: minus(ANYONE, anyValue) },
  ];
}

interface Ranked {
  value: string | null;
  /** How many of the report's audience have the value. */
  audience: number;
}

/** Sorts values by their audience, largest first, and then by their text. `other` and `none` stay last. */
function byRank(first: Ranked, second: Ranked): number {
  if (first.value === null || second.value === null) {
    return Number(first.value === null) - Number(second.value === null);
  }
  return second.audience - first.audience || (first.value < second.value ? -1 : 1);
}

function replyOf<Head, Lists>(report: Report<Head, Lists>, { totals, groups }: Counts): Reply<Head, Lists> {
  const places = new Map(report.sets.map((set, index) => [set, index]));
  const listsOf = (counts: number[]): Lists => report.listsOf((set) => counts[places.get(set)!]!);
  const breakdown = groups?.map(({ kind, value, counts }) => ({ kind, value, ...listsOf(counts) }));
  return { ...report.head, ...listsOf(totals), ...(breakdown && { breakdown }) };
}

/** A report as one flat table. With groups, it has no rows for the total, so that a column can be summed. */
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
