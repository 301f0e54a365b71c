import { ApiProperty, IntersectionType } from '@nestjs/swagger';
import {
  CountOutput,
  DayOutput,
  FlagOutput,
  ListOutput,
  TextOutput,
} from '../../operations/output.decorators';
import { Warned } from '../warnings/warnings.dto';
import { BreakdownOutput, Group } from './groups/group.dto';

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
}

class RetentionGroup extends IntersectionType(Group, RetentionLists) {}

export class RetentionReport extends IntersectionType(ReportRange, RetentionLists, Warned) {
  @BreakdownOutput(RetentionGroup)
  breakdown?: RetentionGroup[];
}

class StickinessBucket {
  @CountOutput('A number of days, from 1.')
  days!: number;

  @CountOutput('Users active on exactly that many days of the range.')
  count!: number;
}

export class StickinessLists {
  @ListOutput(StickinessBucket, 'One for each number of days, empty ones included.')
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
}

class FunnelGroup extends IntersectionType(Group, FunnelLists) {}

export class FunnelReport extends IntersectionType(FunnelHead, FunnelLists, Warned) {
  @BreakdownOutput(FunnelGroup)
  breakdown?: FunnelGroup[];
}
