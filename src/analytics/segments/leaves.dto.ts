import { type Period, PERIODS } from '../../calendar/period';
import { DEFAULT_ONLINE_MINUTES, LIMITS } from '../../config/limits';
import { WEEK_STARTS, type WeekStart } from '../../config/settings';
import { grouped } from '../../errors';
import type { Fields } from '../../operations/input-checker';
import {
  ChoiceInput,
  CountInput,
  Input,
  type InputOptions,
  RangeEndInput,
  TextInput,
  wholeNumber,
} from '../../operations/input.decorators';
import {
  ASKED_EVENT,
  AskedEventInput,
  AskedEventQuery,
  eventList,
  NAME,
  ToInput,
  TraitInput,
} from '../question.dto';
import { WhereInput } from '../where';
import { ENTRY_MATCHES } from './after';
import { type Attempts, ATTEMPTS, DEFAULT_FUNNEL_DAYS } from './funnel';
import { type Match, MATCHES } from './selection';

export const WeekStartInput = (): PropertyDecorator =>
  ChoiceInput(WEEK_STARTS, { description: 'The first day of a week. Default: `WEEK_START`.' });

export class Selection extends AskedEventQuery {
  @RangeEndInput('first', {
    description: 'The first day. Default: `to`; in a segment it is required, unless `match` is `ever`.',
  })
  from?: string;

  @ToInput()
  to?: string;

  @ChoiceInput(MATCHES, {
    description:
      '`any` (default): active on at least one day of the range. `all`: on every day of it. ' +
      '`first`: whose first day ever lies in it. `ever`: active on any day at all; takes no range.',
  })
  match?: Match;

  @CountInput(LIMITS.countedDays, {
    description: 'In place of `match`: active on at least this many days of the range.',
  })
  minDays?: number;

  @CountInput(LIMITS.countedDays, {
    description: 'With `minDays`: they must lie within this many consecutive days of the range.',
  })
  within?: number;

  @CountInput(LIMITS.countedDays, {
    description: 'In place of `match`: active on at least this many days of the range in a row.',
  })
  minStreak?: number;

  @CountInput(LIMITS.countedDays, {
    description: 'In place of `match`, with `period`: active in at least this many periods of the range.',
  })
  minPeriods?: number;

  @ChoiceInput(PERIODS, {
    description:
      'With `minPeriods`: `day`, `week` or calendar `month`. The range is widened to whole periods.',
  })
  period?: Period;

  @WeekStartInput()
  weekStart?: WeekStart;

  @WhereInput('`event`')
  where?: unknown;
}

const isValue = (value: unknown): boolean =>
  NAME.isValid(value) || Number.isFinite(value) || typeof value === 'boolean';

const BoundInput = (relation: string): PropertyDecorator =>
  Input(
    {
      rule: 'a number, without quotes and less than 2^53 in size',
      isValid: (value) => typeof value === 'number' && Math.abs(value) <= Number.MAX_SAFE_INTEGER,
      schema: { type: 'number' },
    },
    { description: `Users whose value is a number, and ${relation} this.` },
  );

export class TraitSegment {
  @TraitInput({ description: "The trait's name.", required: true })
  trait!: string;

  @Input(
    {
      rule: `a list of 1 to ${grouped(LIMITS.conditionValues)} values, each a number, a boolean, or ${NAME.rule}`,
      isValid: (list) =>
        Array.isArray(list) &&
        list.length > 0 &&
        list.length <= LIMITS.conditionValues &&
        list.every(isValue),
      schema: {
        type: 'array',
        items: { oneOf: [{ type: 'string' }, { type: 'number' }, { type: 'boolean' }] },
        minItems: 1,
        maxItems: LIMITS.conditionValues,
      },
    },
    { description: 'Users who have one of these values. Default: any value.' },
  )
  in?: (string | number | boolean)[];

  @BoundInput('more than')
  gt?: number;

  @BoundInput('at least')
  gte?: number;

  @BoundInput('less than')
  lt?: number;

  @BoundInput('at most')
  lte?: number;
}

export const StepsInput = (): PropertyDecorator =>
  Input(eventList(ASKED_EVENT, 2, LIMITS.funnelSteps), {
    description:
      'The events, in order. Each must come on the day of the one before it, or later; one that repeats an earlier step, on a later day.',
    required: true,
    example: ['signup', 'purchase'],
  });

export const WithinInput = (): PropertyDecorator =>
  CountInput(LIMITS.countedDays, {
    description: `The days that a user has for all steps, the day of entry included. Default: ${DEFAULT_FUNNEL_DAYS}.`,
  });

export const AttemptsInput = (): PropertyDecorator =>
  ChoiceInput(ATTEMPTS, {
    description:
      "`first` (default): only a user's first day of step one in the range begins an attempt. " +
      '`any`: each such day does, and the user counts at the furthest step of any attempt.',
  });

export class FunnelSegment {
  @StepsInput()
  funnel!: string[];

  @RangeEndInput('first', { description: 'The first day on which a user may enter.', required: true })
  from!: string;

  @ToInput()
  to?: string;

  @WithinInput()
  within?: number;

  @AttemptsInput()
  attempts?: Attempts;

  @WhereInput('the first step')
  where?: unknown;
}

export class SegmentEntry extends AskedEventQuery {
  @RangeEndInput('first', { description: 'The first day on which a user may enter.', required: true })
  from!: string;

  @ToInput()
  to?: string;

  @ChoiceInput(ENTRY_MATCHES, {
    description: '`any` (default), or `first` for only those who never did `event` before.',
  })
  match?: (typeof ENTRY_MATCHES)[number];

  @WhereInput('`event`')
  where?: unknown;
}

const DISTANCE = wholeNumber(0, LIMITS.daysAfter);

const DelayInput = (options: InputOptions): PropertyDecorator =>
  Input(
    {
      rule: `a first and a last, such as [7, 13], each ${DISTANCE.rule}`,
      isValid: (pair) =>
        Array.isArray(pair) && pair.length === 2 && pair.every(DISTANCE.isValid) && pair[0] <= pair[1],
      isList: true,
      schema: { type: 'array', items: DISTANCE.schema, minItems: 2, maxItems: 2 },
    },
    options,
  );

export class AfterSegment {
  @Input(
    {
      rule: 'an event and its range, such as {"event": "signup", "from": "-29d"}',
      isValid: (value) => typeof value === 'object' && value !== null && !Array.isArray(value),
      schema: { type: SegmentEntry },
    },
    {
      description: 'Users enter on their first day of this event within its range. That is their day 0.',
      required: true,
    },
  )
  after!: Fields;

  @AskedEventInput({ description: 'What they must have done since. Default: `DEFAULT_EVENT`.' })
  did?: string;

  @DelayInput({ description: 'The first and the last of their days on which it counts.', example: [7, 13] })
  days?: [number, number];

  @DelayInput({
    description: 'In place of `days`, with `period`: the same in periods. They entered in period 0.',
  })
  periods?: [number, number];

  @ChoiceInput(PERIODS, { description: 'With `periods`: `day`, `week` or calendar `month`.' })
  period?: Period;

  @WeekStartInput()
  weekStart?: WeekStart;

  @RangeEndInput('last', { description: 'The last day on which `did` counts for anybody. Default: none.' })
  until?: string;
}

export const ONLINE =
  'Users seen in the clock minute under way, or in so many before it, whatever their event.';

export class OnlineSegment {
  @CountInput(LIMITS.onlineMinutes, {
    description: `${ONLINE} Needs \`RECENT_HOURS\`.`,
    required: true,
    example: DEFAULT_ONLINE_MINUTES,
  })
  online!: number;
}

export class HourSegment {
  @TextInput({
    description:
      'Users seen in the clock hour of `TIME_ZONE` that begins at this ISO 8601 time. Needs `RECENT_HOURS`.',
    required: true,
    example: '2024-05-01T10:00:00Z',
  })
  hour!: string;
}
