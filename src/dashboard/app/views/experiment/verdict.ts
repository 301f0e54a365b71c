import type { Schemas } from '../../../../client';
import { formatPoints } from '../../charts/estimates';
import { capitalized, counted } from '../../text/format';
import { nounOf } from '../../text/wording';
import type { ExperimentQuery } from './experiment-query';

type Report = Schemas['ExperimentReport'];
type Arm = Schemas['Arm'];

const RESULTS = ['better', 'worse', 'unclear', 'tooFew'] as const;

export type Result = (typeof RESULTS)[number];

/** What a warning of the service means for the result. The warning itself stands above it. */
const DOUBTS = {
  'in several arms': 'some accounts are in several arms, which spoils the comparison',
  'unlikely under an even split': 'the arms are uneven, so trust this only if you split them that way',
};

const MOST_NAMED = 3;

const LIST = new Intl.ListFormat('en');

const nameOf = ({ value }: Arm): string => `“${value}”`;

const hasEntrants = ({ users, pending }: Arm): boolean => users + pending > 0;

export function resultOf({ versusControl }: Arm): Result {
  const { pValue, significant, difference } = versusControl!;
  if (pValue === null) return 'tooFew';
  if (!significant) return 'unclear';
  return difference! > 0 ? 'better' : 'worse';
}

/** One sentence on what is known. */
export function verdictOf(report: Report, query: ExperimentQuery): string {
  const noun = nounOf(query.unit);
  const obstacle = obstacleOf(report, query, noun);
  if (obstacle) return `${obstacle}.`;

  const { arms, warnings = [] } = report;
  const [control, ...others] = arms as [Arm, ...Arm[]];
  const finding = others.length === 1 ? ofOne(others[0]!, control, noun) : ofSeveral(others, control, noun);
  const doubt = Object.entries(DOUBTS).find(([words]) => warnings.some((text) => text.includes(words)));
  return `${capitalized(`${report.partial ? 'so far, ' : ''}${finding}`)}${doubt ? `; but ${doubt[1]}` : ''}.`;
}

/** Why no two rates can be compared, if they cannot. */
function obstacleOf({ arms, goalTo }: Report, { by }: ExperimentQuery, noun: string): string | undefined {
  const entered = arms.filter(hasEntrants);
  if (entered.length === 0)
    return `Nothing is known: no ${noun} with a value of “${by}” entered on these days`;
  if (!hasEntrants(arms[0]!))
    return `Nothing can be compared: no ${noun} entered the control, ${nameOf(arms[0]!)}`;
  if (entered.length === 1) return `Nothing can be compared: ${nameOf(arms[0]!)} is the only arm`;
  if (arms.some(({ users }) => users > 0)) return undefined;
  return `Nothing is known yet: no ${noun} has come to the end of their day ${goalTo}`;
}

function ofOne(arm: Arm, control: Arm, noun: string): string {
  const result = resultOf(arm);
  if (result === 'tooFew') {
    return `there is too little to tell ${nameOf(arm)} from ${nameOf(control)}: at their joint rate, each needs enough ${noun}s for 5 to convert and 5 not to`;
  }
  if (result !== 'unclear')
    return `${nameOf(arm)} converts ${result} than ${nameOf(control)}, ${marginOf(arm)}`;
  return `${nameOf(arm)} and ${nameOf(control)} differ by no more than chance could explain, which does not make them equal: ${nameOf(arm)} may be ${possibilitiesOf(arm)}`;
}

/** A clause for each result that some arm has. Only the first names the control. */
function ofSeveral(arms: Arm[], control: Arm, noun: string): string {
  const results = RESULTS.filter((result) => arms.some((arm) => resultOf(arm) === result));
  const clauses = results.map((result, index) => {
    const some = arms.filter((arm) => resultOf(arm) === result);
    const who = some.length > MOST_NAMED ? counted(some.length, 'arm') : LIST.format(some.map(nameOf));
    const versus = (word: string): string => (index === 0 ? ` ${word} ${nameOf(control)}` : '');
    const [s, them] = some.length === 1 ? ['s', 'it'] : ['', 'them'];
    if (result === 'tooFew')
      return `${who} cannot be compared${versus('with')} for lack of ${noun}s or conversions`;
    if (result === 'unclear')
      return `${who} show${s} no clear difference${versus('from')} (which does not make ${them} equal)`;
    return `${who} convert${s} ${result}${versus('than')}${some.length === 1 ? ` (${marginOf(some[0]!)})` : ''}`;
  });
  return clauses.length === 2 ? clauses.join(', and ') : LIST.format(clauses);
}

/** The test and the interval are two methods, so a result that is barely significant can have 0 in its interval. */
function marginOf({ versusControl }: Arm): string {
  const { difference, interval } = versusControl!;
  const [least, most] = (difference! > 0 ? interval! : interval!.map((end) => -end).toReversed()) as [
    number,
    number,
  ];
  return `probably by ${least < 0.001 ? 'up' : formatPoints(least)} to ${formatPoints(most)} points`;
}

function possibilitiesOf({ versusControl }: Arm): string {
  const [low, high] = versusControl!.interval as [number, number];
  if (low >= 0) return `up to ${formatPoints(high)} points better`;
  if (high <= 0) return `up to ${formatPoints(low)} points worse`;
  return `anything from ${formatPoints(low)} points worse to ${formatPoints(high)} better`;
}
