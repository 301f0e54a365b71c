import { ApiProperty } from '@nestjs/swagger';
import { CountOutput, DayOutput, FlagOutput, ListOutput } from '../../operations/output.decorators';

const PartialOutput = (): PropertyDecorator => FlagOutput('Whether its period is still under way.');

class Report {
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

export class ActiveReport extends Report {
  @ListOutput(ActivePoint, 'One for each period that has begun.')
  points!: ActivePoint[];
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

export class LifecycleReport extends Report {
  @ListOutput(LifecyclePoint, 'One for each period that has begun.')
  points!: LifecyclePoint[];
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

export class RetentionReport extends Report {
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

class StickinessBucket {
  @CountOutput('A number of days, from 1.')
  days!: number;

  @CountOutput('Users active on exactly that many days of the range.')
  count!: number;
}

export class StickinessReport extends Report {
  @ListOutput(StickinessBucket, 'One for each number of days, empty ones included.')
  buckets!: StickinessBucket[];
}
