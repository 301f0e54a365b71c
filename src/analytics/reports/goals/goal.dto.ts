import { LIMITS } from '../../../config/limits';
import { ApiProperty, IntersectionType } from '../../../operations/api-property';
import {
  clientType,
  CountInput,
  DistanceInput,
  Input,
  RangeEndInput,
} from '../../../operations/input.decorators';
import {
  CountOutput,
  DayOutput,
  FlagOutput,
  ListOutput,
  TextOutput,
} from '../../../operations/output.decorators';
import { AskedEventInput, eventList, NAME, NameInput, TraitInput, Warned } from '../../question.dto';
import { WhereInput } from '../../where';
import { FilteredQuery } from '../report.dto';

export const EXPERIMENT_DAYS = { goalFrom: 0, goalTo: 6 };
export const SIGNAL_DAYS = { earlyDays: 3, goalFrom: 7, goalTo: 13 };
export const DEFAULT_CONTROL = 'control';

const GoalDayInput = (end: 'first' | 'last', byDefault: number): PropertyDecorator =>
  DistanceInput(LIMITS.daysAfter, {
    description: `The ${end} day on which \`goal\` counts. A user's day of entry is day 0. Default: ${byDefault}.`,
  });

/** What the reports take that follow users from their entry to a goal. */
export class EntryQuery extends FilteredQuery {
  @AskedEventInput({
    description:
      'Users enter on their first day of this event from `from` to `to`; `*` means any event. Default: `DEFAULT_EVENT`.',
  })
  event?: string;

  @WhereInput('`event`')
  where?: unknown;
}

export class ExperimentQuery extends EntryQuery {
  @RangeEndInput('first', {
    description: 'The day on which the test began.',
    required: true,
    example: '-27d',
  })
  declare from: string;

  @TraitInput({ description: "The trait that holds each user's arm.", required: true, example: 'plan' })
  by!: string;

  @AskedEventInput({
    description: 'What a user must do to convert; `*` means any event.',
    required: true,
    example: 'purchase',
  })
  goal!: string;

  @GoalDayInput('first', EXPERIMENT_DAYS.goalFrom)
  goalFrom?: number;

  @GoalDayInput('last', EXPERIMENT_DAYS.goalTo)
  goalTo?: number;

  @NameInput({
    description: `The arm with which the others are compared. Default: \`${DEFAULT_CONTROL}\`, or else the first by value.`,
  })
  control?: string;
}

export class SignalsQuery extends EntryQuery {
  @RangeEndInput('first', {
    description: 'The first day. Default: so that the range has 30 days whose entrants have finished.',
  })
  declare from?: string;

  @CountInput(LIMITS.daysAfter, {
    description: `How many days are early, the day of entry included. Default: ${SIGNAL_DAYS.earlyDays}.`,
  })
  earlyDays?: number;

  @AskedEventInput({ description: 'What counts as staying; `*` means any event. Default: `DEFAULT_EVENT`.' })
  goal?: string;

  @GoalDayInput('first', SIGNAL_DAYS.goalFrom)
  goalFrom?: number;

  @GoalDayInput('last', SIGNAL_DAYS.goalTo)
  goalTo?: number;

  @Input(eventList({ ...NAME, schema: { ...NAME.schema, ...clientType('EventName') } }, 1, LIMITS.events), {
    description: 'The events to compare. Default: all but `event`.',
  })
  events?: string[];
}

const NumberOutput = (minimum: number, description: string, nullable = false): PropertyDecorator =>
  ApiProperty({ type: 'number', minimum, maximum: 1, description, nullable });

const IntervalOutput = (description: string, nullable = false): PropertyDecorator =>
  ApiProperty({ type: 'array', items: { type: 'number' }, minItems: 2, maxItems: 2, description, nullable });

export class GoalHead {
  @DayOutput('The first day on which a user may enter.')
  from!: string;

  @DayOutput('The last day on which a user may enter.')
  to!: string;

  @DayOutput(
    'The last day of the range whose entrants have finished: their day `goalTo` has ended. Null if there is none.',
    { nullable: true },
  )
  finishedTo!: string | null;

  @CountOutput('The first day after entry on which the goal counts.')
  goalFrom!: number;

  @CountOutput('The last day after entry on which the goal counts.')
  goalTo!: number;

  @FlagOutput("Whether the last entrants' days have not ended yet.")
  partial!: boolean;
}

class Conversions {
  @CountOutput('Entrants who have finished.')
  users!: number;

  @CountOutput('Those of `users` who did the goal in time.')
  converted!: number;
}

export class Entrants extends Conversions {
  @CountOutput('Entrants whose day `goalTo` has not ended. They are in no rate.')
  pending!: number;
}

export class ArmComparison {
  @NumberOutput(-1, "The arm's rate minus the control's. Null if either has no `users`.", true)
  difference!: number | null;

  @IntervalOutput("Newcombe's 95% interval for the difference, not corrected for the number of arms.", true)
  interval!: number[] | null;

  @NumberOutput(
    0,
    'Of the two-sided pooled z-test, not corrected. Null where an expected count is under 5.',
    true,
  )
  pValue!: number | null;

  @FlagOutput("Whether the difference is significant at 5%, after Holm's correction for the number of arms.")
  significant!: boolean;
}

export class Arm extends Entrants {
  @TextOutput("The trait's value.")
  value!: string;

  @NumberOutput(0, '`converted` over `users`. Null if there are no `users`.', true)
  rate!: number | null;

  @IntervalOutput("Wilson's 95% interval for the rate.", true)
  interval!: number[] | null;

  @ApiProperty({ type: ArmComparison, nullable: true, description: 'Null for the control itself.' })
  versusControl!: ArmComparison | null;
}

export class ExperimentLists {
  @ListOutput(Arm, 'The control, and then each other value that an entrant has, in order.')
  arms!: Arm[];
}

export class ExperimentReport extends IntersectionType(GoalHead, ExperimentLists, Warned) {}

class SignalSide extends Conversions {
  @NumberOutput(0, '`converted` over `users`.')
  rate!: number;
}

export class Signal {
  @TextOutput('The event that is compared.')
  event!: string;

  @ApiProperty({ type: SignalSide, description: 'Those who did it in their early days.' })
  with!: SignalSide;

  @ApiProperty({ type: SignalSide, description: 'Those who did not.' })
  without!: SignalSide;

  @NumberOutput(-1, 'The rate with it, minus the rate without.')
  difference!: number;

  @IntervalOutput("Newcombe's 95% interval for the difference, not corrected for the number of events.")
  interval!: number[];
}

export class SignalsHead extends GoalHead {
  @CountOutput('How many days are early, the day of entry included.')
  earlyDays!: number;
}

export class SignalsLists extends Entrants {
  @ListOutput(
    Signal,
    "Each event that some but not all of `users` did early, by its interval's lower end, highest first.",
  )
  signals!: Signal[];
}

export class SignalsReport extends IntersectionType(SignalsHead, SignalsLists, Warned) {}
