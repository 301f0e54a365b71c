import { getSchemaPath } from '@nestjs/swagger';
import { type Period, PERIODS } from '../../calendar/period';
import { LIMITS } from '../../config/limits';
import { WEEK_STARTS, type WeekStart } from '../../config/settings';
import { ChoiceInput, CountInput, DayInput, Input } from '../../operations/input.decorators';
import { AskedEventInput, NameInput } from '../question.dto';
import { StepsInput, WithinInput } from '../segments/leaves/funnel.dto';
import { ToInput } from '../segments/selection.dto';
import { COHORTS, MODES, type RetentionOptions } from './definitions/cohorts';

export const DEFAULT_GROUPS = 10;
const FORMATS = ['json', 'csv'] as const;

/** What every report takes. */
export class ReportQuery {
  @DayInput({ description: 'The first day. Default: so that the range has 30 days, or 12 weeks or months.' })
  from?: string;

  @ToInput()
  to?: string;

  @Input(
    {
      rule: 'a segment',
      isValid: () => true,
      schema: { type: String, allOf: [{ $ref: getSchemaPath('Filter') }] },
    },
    {
      description: 'A segment, as JSON, such as `{"trait":"plan","in":["pro"]}`. Only its users are counted.',
    },
  )
  filter?: unknown;

  @NameInput({ description: 'A trait. The reply gains a `breakdown` by its values.' })
  by?: string;

  @CountInput(LIMITS.reportGroups, {
    description: `With \`by\`: how many values get a group of their own. Default: ${DEFAULT_GROUPS}.`,
  })
  groups?: number;

  @ChoiceInput(WEEK_STARTS, { description: 'The first day of a week. Default: `WEEK_START`.' })
  weekStart?: WeekStart;

  @ChoiceInput(FORMATS, {
    description: '`json` (default), or `csv`: a row for each point, cell, bucket or step, and group.',
  })
  format?: (typeof FORMATS)[number];
}

export class FunnelQuery extends ReportQuery {
  @StepsInput()
  steps!: string[];

  @WithinInput()
  within?: number;
}

export class EventReportQuery extends ReportQuery {
  @AskedEventInput()
  event?: string;
}

export class PeriodQuery extends EventReportQuery {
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
  cohort?: RetentionOptions['cohort'];

  @ChoiceInput(MODES, {
    description:
      'Who came back exactly k periods later (`on`, default), or then or later in the range (`onOrAfter`).',
  })
  mode?: RetentionOptions['mode'];

  @AskedEventInput({ description: 'What counts as coming back. Default: `event`.' })
  returnEvent?: string;
}
