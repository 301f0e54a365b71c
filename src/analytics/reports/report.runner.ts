import { Injectable } from '@nestjs/common';
import { Calendar } from '../../calendar/calendar';
import type { Day } from '../../calendar/day';
import { Settings } from '../../config/settings';
import { InputError } from '../../errors';
import type { Download } from '../../operations/download';
import { parseJson } from '../../operations/json.reader';
import { restrict } from '../../sets/restrict';
import type { UserSet } from '../../sets/user-set';
import { SetReader } from '../../store/query/set.reader';
import { TraitCatalog } from '../../store/traits/trait.catalog';
import type { ResolvedSegment, Selected } from '../segments/resolved.segment';
import { SegmentResolver } from '../segments/segment-resolver';
import { Warnings } from '../warnings';
import type { Warned } from '../warnings/warnings.dto';
import { type Breakdown, GroupCounter } from './groups/group.counter';
import type { Group } from './groups/group.dto';
import type { Report, ReportDefaults } from './report';
import { csvOf } from './report.csv';
import { DEFAULT_GROUPS, type ReportQuery } from './report.dto';

type Reply<Head, Lists> = Head & Lists & { breakdown?: (Group & Lists)[] };

/** Has a report's sets counted, and gives every report its `filter`, `by`, `format` and warnings. */
@Injectable()
export class ReportRunner {
  constructor(
    private readonly resolver: SegmentResolver,
    private readonly reader: SetReader,
    private readonly groupCounter: GroupCounter,
    private readonly traits: TraitCatalog,
    private readonly warnings: Warnings,
    private readonly calendar: Calendar,
    private readonly settings: Settings,
  ) {}

  async run<Input extends ReportQuery, Head, Lists>(
    define: (input: Input, defaults: ReportDefaults) => Report<Head, Lists>,
    input: Input,
    signal?: AbortSignal,
  ): Promise<(Reply<Head, Lists> & Warned) | Download> {
    if (input.by === undefined && input.groups !== undefined)
      throw new InputError('groups needs by, the name of a trait');
    const today = this.calendar.today();
    const report = define(input, {
      today,
      event: this.settings.defaultEvent,
      weekStart: this.settings.weekStart,
    });
    const filter = await this.resolveFilter(input.filter, today);
    const reply = await (filter?.ask((selected) => this.answer(report, input, selected, signal)) ??
      this.answer(report, input, undefined, signal));
    return input.format === 'csv' ? csvOf(report, reply) : reply;
  }

  private async resolveFilter(filter: unknown, today: Day): Promise<ResolvedSegment | undefined> {
    if (filter === undefined) return undefined;
    const segment = typeof filter === 'string' ? parseJson(filter, 'filter') : filter;
    return this.resolver.resolve(segment, { today, field: 'filter' });
  }

  private async answer<Head, Lists>(
    report: Report<Head, Lists>,
    { by, groups = DEFAULT_GROUPS }: ReportQuery,
    filter: Selected | undefined,
    signal?: AbortSignal,
  ): Promise<Reply<Head, Lists> & Warned> {
    const filtered = (sets: UserSet[]): UserSet[] => (filter ? restrict(sets, filter.users) : sets);
    const subjects = [...report.subjects, ...(filter?.subjects ?? [])];
    let breakdown: Breakdown | undefined;
    if (by !== undefined) {
      breakdown = { trait: await this.traits.find(by), groups, audience: filtered([report.audience])[0]! };
      subjects.push({ trait: by, stored: breakdown.trait });
    }
    return this.warnings.attach(subjects, this.count(report, filtered(report.sets), breakdown, signal));
  }

  /** `sets` stand in the places of the report's own. */
  private async count<Head, Lists>(
    report: Report<Head, Lists>,
    sets: UserSet[],
    breakdown: Breakdown | undefined,
    signal?: AbortSignal,
  ): Promise<Reply<Head, Lists>> {
    const places = new Map(report.sets.map((set, index) => [set, index]));
    const listsOf = (counts: number[]): Lists => report.listsOf((set) => counts[places.get(set)!]!);
    if (!breakdown)
      return { ...report.head, ...listsOf(await this.reader.count(sets, signal)) } as Reply<Head, Lists>;
    const { totals, groups } = await this.groupCounter.count(sets, breakdown, signal);
    return {
      ...report.head,
      ...listsOf(totals),
      breakdown: groups.map(({ kind, value, counts }) => ({ kind, value, ...listsOf(counts) })),
    };
  }
}
