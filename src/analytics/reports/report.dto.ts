import { type Period, PERIODS } from '../../calendar/period';
import { LIMITS } from '../../config/limits';
import { EventQuery } from '../../operations/common.dto';
import { ChoiceInput, CountInput, DayInput, EventInput } from '../../operations/input.decorators';
import { ToInput } from '../segments/selection.dto';
import { COHORTS, MODES, type RetentionOptions } from './retention';

export class ReportQuery extends EventQuery {
  @DayInput({ description: 'The first day. Default: so that the range has 30 days, or 12 weeks or months.' })
  from?: string;

  @ToInput()
  to?: string;
}

export class PeriodQuery extends ReportQuery {
  @ChoiceInput(PERIODS, {
    description: '`day` (default), ISO `week` or calendar `month`. The range is widened to whole periods.',
  })
  period?: Period;
}

export class ActiveQuery extends PeriodQuery {
  @CountInput(LIMITS.countedDays, {
    description: 'With `period=day`, counts this many days ending on each day: 7 is WAU, 30 is MAU.',
  })
  window?: number;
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

  @EventInput({ description: 'What counts as coming back. Default: `event`.' })
  returnEvent?: string;
}
