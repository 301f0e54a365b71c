import type { Type } from '@nestjs/common';
import { type Period, PERIODS } from '../../calendar/period';
import { LIMITS } from '../../config/limits';
import type { WeekStart } from '../../config/settings';
import { ApiProperty, IntersectionType } from '../../operations/api-property';
import { ChoiceInput, CountInput, FlagInput, RangeEndInput } from '../../operations/input.decorators';
import {
  CountOutput,
  DayOutput,
  FlagOutput,
  ListOutput,
  TextOutput,
  TimeOutput,
} from '../../operations/output.decorators';
import { FilterInput } from '../filter';
import { AskedEventInput, PropertyInput, ToInput, TraitInput, UnitInput, Warned } from '../question.dto';
import type { Attempts } from '../segments/funnel';
import { AttemptsInput, StepsInput, WeekStartInput, WithinInput } from '../segments/leaves.dto';
import { WhereInput } from '../where';

export const DEFAULT_GROUPS = 10;
export const FORMATS = ['json', 'csv'] as const;
const COHORTS = ['new', 'active'] as const;
const MODES = ['on', 'onOrAfter'] as const;

/** What every report takes. */
export class FilteredQuery {
  @RangeEndInput('first', {
    description: 'The first day. Default: so that the range has 30 days, or 12 weeks or months.',
  })
  from?: string;

  @ToInput()
  to?: string;

  @FilterInput()
  filter?: unknown;

  @UnitInput()
  unit?: string;

  @ChoiceInput(FORMATS, {
    description: '`json` (default), or `csv`: one flat table.',
  })
  format?: (typeof FORMATS)[number];
}

/** What the reports that can be broken down take. */
class ReportQuery extends FilteredQuery {
  @TraitInput({ description: 'A trait. The reply gains a `breakdown` by its values.' })
  by?: string;

  @CountInput(LIMITS.reportGroups, {
    description: `With \`by\` or \`byProperty\`: how many values get a group of their own. Default: ${DEFAULT_GROUPS}.`,
  })
  groups?: number;

  @WeekStartInput()
  weekStart?: WeekStart;
}

export class HourlyQuery extends ReportQuery {
  @RangeEndInput('first', { description: 'The first day. Default: the day before `to`.' })
  declare from?: string;
}

/** What the reports on events take. Hours have no events, and so no properties. */
export class NarrowedQuery extends ReportQuery {
  @WhereInput("`event`, or a funnel's first step,")
  where?: unknown;

  @PropertyInput({
    description:
      'A property, in place of `by`. Each group of the `breakdown` is the report with `where` set to one of its values.',
  })
  byProperty?: string;
}

export class FunnelQuery extends NarrowedQuery {
  @StepsInput()
  steps!: string[];

  @WithinInput()
  within?: number;

  @AttemptsInput()
  attempts?: Attempts;

  @FlagInput({ description: 'Whether the reply gains `daysToConvert`. Default: false.' })
  timing?: boolean;
}

export class PeriodQuery extends NarrowedQuery {
  @AskedEventInput()
  event?: string;

  @ChoiceInput(PERIODS, {
    description: '`day` (default), `week` or calendar `month`. The range is widened to whole periods.',
  })
  period?: Period;
}

export class ActiveQuery extends PeriodQuery {
  @CountInput(LIMITS.countedDays, {
    description: 'With `period=day`, counts this many days ending on each day: 7 is WAU, 30 is MAU.',
  })
  window?: number;

  @CountInput(LIMITS.countedDays, {
    description: "With `window`, counts the users active on at least this many of the window's days.",
  })
  minDays?: number;
}

export class RetentionQuery extends PeriodQuery {
  @ChoiceInput(COHORTS, {
    description:
      'Who did `event` in a period for the first time ever (`new`, default), or at all (`active`).',
  })
  cohort?: (typeof COHORTS)[number];

  @ChoiceInput(MODES, {
    description:
      'Who came back exactly k periods later (`on`, default), or then or later while they are followed (`onOrAfter`).',
  })
  mode?: (typeof MODES)[number];

  @AskedEventInput({ description: 'What counts as coming back. Default: `event`. `where` never narrows it.' })
  returnEvent?: string;

  @CountInput(LIMITS.daysAfter, {
    description:
      'Follows each cohort for this many periods after its own, also past `to`. Default: up to `to`.',
  })
  periods?: number;
}

const KINDS = ['value', 'other', 'none'] as const;

export class Group {
  @ApiProperty({
    enum: KINDS,
    description: 'Users with one `value`; with any `other` value than those shown; or with `none`.',
  })
  kind!: (typeof KINDS)[number];

  @TextOutput("The trait's or the property's value; null for `other` and `none`.", { nullable: true })
  value!: string | null;
}

const BreakdownOutput = (group: Type): PropertyDecorator =>
  ApiProperty({
    type: [group],
    required: false,
    description:
      'With `by` or `byProperty`: the values with the most users, then `other`, and for a trait `none`. ' +
      'They add up to the total, except with `unit` or `byProperty`, where they can overlap. A group that counts nobody is left out.',
  });

const PartialOutput = (): PropertyDecorator => FlagOutput('Whether its period is still under way.');

export class ReportRange {
  @DayOutput('The first day of the range, widened to a whole period.')
  from!: string;

  @DayOutput('The last day of the range, widened to a whole period.')
  to!: string;
}

class Span {
  @DayOutput('The first day counted.')
  start!: string;

  @DayOutput('The last day counted.')
  end!: string;
}

class ActivePoint extends Span {
  @CountOutput('Distinct users from `start` to `end`.')
  count!: number;

  @PartialOutput()
  partial!: boolean;
}

export class ActiveLists {
  @ListOutput(ActivePoint, 'One for each period that has begun.')
  points!: ActivePoint[];
}

class ActiveGroup extends IntersectionType(Group, ActiveLists) {}

export class ActiveReport extends IntersectionType(ReportRange, ActiveLists, Warned) {
  @BreakdownOutput(ActiveGroup)
  breakdown?: ActiveGroup[];
}

class HourlyPoint {
  @TimeOutput('When the clock hour begins, in UTC. The segment `{"hour": start}` has its users.')
  start!: string;

  @CountOutput('Distinct users seen in it, whatever their event.')
  count!: number;

  @FlagOutput('Whether it is still under way, or began before `RECENT_HOURS` was set.')
  partial!: boolean;
}

export class HourlyLists {
  @ListOutput(HourlyPoint, 'One for each hour of those days that has begun, and is known.')
  points!: HourlyPoint[];
}

class HourlyGroup extends IntersectionType(Group, HourlyLists) {}

export class HourlyReport extends IntersectionType(ReportRange, HourlyLists, Warned) {
  @BreakdownOutput(HourlyGroup)
  breakdown?: HourlyGroup[];
}

class LifecyclePoint extends Span {
  @CountOutput('Active for the first time ever.')
  new!: number;

  @CountOutput('Active, and in the previous period too.')
  returning!: number;

  @CountOutput('Active, but neither new nor returning.')
  resurrected!: number;

  @CountOutput('Active in the previous period, and not in this one.')
  dormant!: number;

  @PartialOutput()
  partial!: boolean;
}

export class LifecycleLists {
  @ListOutput(LifecyclePoint, 'One for each period that has begun.')
  points!: LifecyclePoint[];
}

class LifecycleGroup extends IntersectionType(Group, LifecycleLists) {}

export class LifecycleReport extends IntersectionType(ReportRange, LifecycleLists, Warned) {
  @BreakdownOutput(LifecycleGroup)
  breakdown?: LifecycleGroup[];
}

class RetentionCell {
  @CountOutput("The cohort's users who came back.")
  count!: number;

  @PartialOutput()
  partial!: boolean;
}

class Cohort extends Span {
  @CountOutput("The cohort's users.")
  size!: number;

  @ListOutput(RetentionCell, 'Element k is for k periods later, from 0.')
  retained!: RetentionCell[];
}

class RetentionSum {
  @CountOutput('The sum of the counts of the cells that are not partial.')
  count!: number;

  @CountOutput("The sum of the sizes of those cells' cohorts.")
  size!: number;
}

export class RetentionLists {
  @ListOutput(Cohort, 'One for each period that has begun.')
  cohorts!: Cohort[];

  @ApiProperty({
    type: 'array',
    items: { type: 'number', minimum: 0, maximum: 1, nullable: true },
    description:
      'For each k, the counts over the sizes of the cells that are not partial; null if there is nobody.',
  })
  overall!: (number | null)[];

  @ListOutput(RetentionSum, 'For each k, the sums behind `overall`.')
  overallCounts!: RetentionSum[];
}

class RetentionGroup extends IntersectionType(Group, RetentionLists) {}

export class RetentionReport extends IntersectionType(ReportRange, RetentionLists, Warned) {
  @BreakdownOutput(RetentionGroup)
  breakdown?: RetentionGroup[];
}

class StickinessBucket {
  @CountOutput('A number of days, or with `period` of weeks or months, from 1.')
  days!: number;

  @CountOutput('Users active in exactly that many of those in the range.')
  count!: number;
}

export class StickinessLists {
  @ListOutput(StickinessBucket, 'One for each number, empty ones included.')
  buckets!: StickinessBucket[];
}

class StickinessGroup extends IntersectionType(Group, StickinessLists) {}

export class StickinessReport extends IntersectionType(ReportRange, StickinessLists, Warned) {
  @BreakdownOutput(StickinessGroup)
  breakdown?: StickinessGroup[];
}

class FunnelStep {
  @TextOutput("The step's event.")
  event!: string;

  @CountOutput('Users who completed this step and all before it.')
  count!: number;
}

class ConversionTime {
  @CountOutput('The days from the first step to the last; 0 is the same day.')
  days!: number;

  @CountOutput('Users who completed the funnel in that time, and no sooner.')
  count!: number;
}

export class FunnelHead {
  @DayOutput('The first day on which a user may enter.')
  from!: string;

  @DayOutput('The last day on which a user may enter.')
  to!: string;

  @CountOutput('The days that a user has for all steps, the day of entry included.')
  within!: number;

  @FlagOutput("Whether the last entrants' days have not ended yet.")
  partial!: boolean;
}

export class FunnelLists {
  @ListOutput(FunnelStep, 'One for each step, in order.')
  steps!: FunnelStep[];

  @ApiProperty({
    type: [ConversionTime],
    required: false,
    description:
      "With `timing`: one for each number of days from 0 to `within` - 1. They add up to the last step's count.",
  })
  daysToConvert?: ConversionTime[];
}

class FunnelGroup extends IntersectionType(Group, FunnelLists) {}

export class FunnelReport extends IntersectionType(FunnelHead, FunnelLists, Warned) {
  @BreakdownOutput(FunnelGroup)
  breakdown?: FunnelGroup[];
}
