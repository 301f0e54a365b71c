import { resolveRange } from '../../../calendar/range';
import { grouped, quoted } from '../../../errors';
import { sumOf } from '../../../lists';
import { ANY_EVENT } from '../../../sets/series';
import type { Where } from '../../../sets/user-set';
import type { Defaults } from '../../segments/selection';
import { suggestionFor, withWarnings } from '../../warnings';
import {
  type Arm,
  type ArmComparison,
  DEFAULT_CONTROL,
  type Entrants,
  EXPERIMENT_DAYS,
  type ExperimentLists,
  type ExperimentQuery,
  type GoalHead,
} from './goal.dto';
import type { AudienceSize, Comparison } from '../report';
import {
  differenceOf,
  pValueOfDifference,
  pValueOfEvenSplit,
  rateOf,
  significantByHolm,
  wilsonInterval,
} from './statistics';
import { outcomeOf, resolveGoalDays } from './outcome';

type CountedArm = Entrants & { value: string };

const UNLIKELY_SPLIT = 0.001;

/** How many of each arm's entrants reached a goal, and whether an arm differs from the control by more than chance. */
export function experimentReport(
  input: ExperimentQuery,
  defaults: Defaults,
  where?: Where,
): Comparison<GoalHead, ExperimentLists> {
  const { event = defaults.event, goal } = input;
  const days = resolveGoalDays(input, EXPERIMENT_DAYS);
  const range = resolveRange(input, defaults.today);
  const outcome = outcomeOf({ event, where, range, match: 'any' }, goal, days, defaults.today);
  const isEntryTheGoal = days.goalFrom === 0 && (goal === event || goal === ANY_EVENT);
  const warning = `Entering is itself the goal ${quoted(goal)} on day 0, so everybody converts; give goalFrom=1`;
  return {
    name: 'experiment',
    head: outcome.head,
    subjects: [...outcome.subjects, ...(isEntryTheGoal ? [{ warning }] : [])],
    audience: outcome.entrants,
    sets: Object.values(outcome.sets),
    compare: (values, audience) => {
      const counted = values.map(({ value, countOf }) => ({ value, ...outcome.countsOf(countOf) }));
      const arms = compared(withControlFirst(counted, input.control));
      return withWarnings({ arms }, warningsAbout(arms, audience, input));
    },
    columns: [
      ...['value', 'users', 'converted', 'pending', 'rate', 'rateLow', 'rateHigh'],
      ...['difference', 'differenceLow', 'differenceHigh', 'pValue', 'significant'],
    ],
    rowsOf: ({ arms }) => arms.map(rowOf),
  };
}

/** A control that was named is an arm even if nobody is in it, so that no other takes its place unseen. */
function withControlFirst(arms: CountedArm[], named: string | undefined): CountedArm[] {
  const found = arms.find(({ value }) => value === (named ?? DEFAULT_CONTROL));
  if (found) return [found, ...arms.filter((arm) => arm !== found)];
  return named === undefined ? arms : [{ value: named, users: 0, converted: 0, pending: 0 }, ...arms];
}

function compared([control, ...others]: CountedArm[]): Arm[] {
  if (!control) return [];
  const pValues = others.map((arm) => pValueOfDifference(arm, control));
  const significant = significantByHolm(pValues);
  return [
    armOf(control, null),
    ...others.map((arm, index) =>
      armOf(arm, {
        ...(arm.users > 0 && control.users > 0
          ? differenceOf(arm, control)
          : { difference: null, interval: null }),
        pValue: pValues[index] ?? null,
        significant: significant[index]!,
      }),
    ),
  ];
}

function armOf(arm: CountedArm, versusControl: ArmComparison | null): Arm {
  if (arm.users === 0) return { ...arm, rate: null, interval: null, versusControl };
  return { ...arm, rate: rateOf(arm), interval: wilsonInterval(arm), versusControl };
}

/** What spoils the test. */
function warningsAbout(
  arms: Arm[],
  entrants: AudienceSize,
  { by, control, unit }: ExperimentQuery,
): string[] {
  const entered = arms.filter(({ users, pending }) => users + pending > 0);
  const values = entered.map(({ value }) => value);
  const sizes = entered.map(({ users, pending }) => users + pending);
  const warnings: string[] = [];
  if (entrants.all > 0 && entrants.withValue === 0) {
    warnings.push(
      `No entrant has a value of ${quoted(by)}, so there are no arms; set it for each user who enters`,
    );
  } else if (control !== undefined && !values.includes(control)) {
    warnings.push(
      `No entrant has the control's value ${quoted(control)}, so nothing is compared${suggestionFor(control, values)}`,
    );
  } else if (entered.length === 1) {
    warnings.push(
      `All entrants with a value of ${quoted(by)} have ${quoted(values[0])}, so nothing is compared`,
    );
  }
  if ((pValueOfEvenSplit(sizes) ?? 1) < UNLIKELY_SPLIT) {
    warnings.push(
      `The arms' sizes (${sizes.map(grouped).join('; ')}) are unlikely under an even split. ` +
        'Unless you meant that, check how users get their arm and how their entry is recorded',
    );
  }
  if (sumOf(sizes) > entrants.withValue) {
    warnings.push(
      `Some values of ${quoted(unit)} have users in several arms, and count in each, which spoils the comparison. ` +
        'Give all users of one the same arm, or leave those out with filter',
    );
  }
  return warnings;
}

function rowOf({ interval, versusControl, ...arm }: Arm): object {
  const [rateLow, rateHigh] = interval ?? [];
  const [differenceLow, differenceHigh] = versusControl?.interval ?? [];
  return { ...arm, rateLow, rateHigh, ...versusControl, differenceLow, differenceHigh };
}
