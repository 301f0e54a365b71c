import { ApiError } from '../../../client';
import { capitalized } from '../text/format';
import { lock, storedKey } from './api';

/** Why a request failed, in the reader's words. */
export interface Failure {
  /**
   * What can help: waiting, when the service is `away`; other input, when it was `refused`; another key, when
   * it is `forbidden`; and nothing that the page knows of, after a `fault`.
   */
  kind: 'away' | 'refused' | 'forbidden' | 'fault';
  message: string;
}

/** The label of the control that sets each of the API's parameters. */
export type Labels = Partial<Record<string, string>>;

/** Those of the reports and the builder. */
const LABELS: Labels = {
  event: 'Event',
  from: 'From',
  to: 'To',
  period: 'Period',
  window: 'Window',
  filter: 'Filter',
  where: 'Property',
  unit: 'Count',
  by: 'Break down by',
  byProperty: 'Break down by',
  returnEvent: 'Return event',
  periods: 'Follow for',
  steps: 'Steps',
  within: 'Within',
  attempts: 'Attempts',
  goal: 'Goal',
  goalFrom: 'Goal from day',
  goalTo: 'Goal to day',
  earlyDays: 'Early days',
  control: 'Control',
  restDays: 'Rest days',
  minDays: 'Days',
  minStreak: 'Days',
  minPeriods: 'Days',
  online: 'Minutes',
  trait: 'Trait',
  saved: 'Saved segment',
  name: 'Name',
  description: 'Description',
  rollup: 'Roll up nightly',
};

/** The service puts users' own text in quotes, or last, as in `set eventColumn=type`. */
const OWN_TEXT = /"(?:[^"\\]|\\.)*"|(?<=set \w+Column=).*$/g;
/** Stands for such text while the rest is reworded. It is a private-use character. */
const MASK = '\uE000';

/** What the page says otherwise: it has no control for the API's advice, or the reader never saw the thing named. */
const REPHRASED: [theirs: RegExp, ours: string][] = [
  [/^(?:segment|filter|compare\[\d\]) is (?=(?:nested )?past)/, 'The set of conditions is '],
  [
    /^byProperty takes the place of by;.*/,
    'The address has two breakdowns; choose one under “Break down by”',
  ],
  [/^groups, from and to/, 'by, from and to'],
  [
    /Ask for fewer groups, or (?:shorten the|a shorter) range/,
    'Do without the breakdown, or shorten the range',
  ],
  [/, or name up to [\d,]+ in events$/, ''],
  [/with attempts=any or timing/, 'with any attempt, or for the days to convert,'],
  [/if it is one list of objects, send it as \S+$/, 'if it is CSV, set “Format” to CSV'],
  [/send it as application\/\S+$/, 'set “Format” to JSON'],
];

/** The API names a condition by its path, such as the `segment.and[1].` before `from`. */
const CONDITION_PATH =
  /\b(?:segment|filter|compare(?=\[))(?:\[\d\])?(?:'s saved (\uE000))?(?:\.(?:and|or|xor|not|funnel|after)\b|\[\d+\])*\.(?!(?:and|or|xor|not|funnel|after)\b)(?=\w)/g;

/** Many parameters are also plain words, so a word counts as one only where the service's messages put them. */
const PLACES = {
  /** "set header", "timeZone=UTC" */
  advice: /(?<=\bset |\bclocks of )\w+|\w+(?==)/,
  /** "from, to and within give …" */
  subject: /(?<=(?:^|condition’s )(?:\w+(?:, | and ))*)\w+/,
  /** "… after to (2020-05-17)", "earlyDays", "Shorten the range or within" */
  elsewhere:
    /\w+(?= \()|[a-z]+[A-Z]\w*|(?<=\b(?:or|in|times|with|limit for) )(?:within|where|filter|rollup)\b/,
};

function relabeled(message: string, labels: Labels, places: RegExp[]): string {
  const parameter = new RegExp(`\\b(?:${places.map(({ source }) => source).join('|')})`, 'g');
  const ownTexts = [...(message.match(OWN_TEXT) ?? [])];
  return REPHRASED.reduce(
    (text, [theirs, ours]) => text.replace(theirs, ours),
    message.replace(OWN_TEXT, MASK),
  )
    .replace(CONDITION_PATH, (_, saved?: string) => `${saved ? `in ${saved}, ` : ''}a condition’s `)
    .replace(parameter, (name) => (Object.hasOwn(labels, name) ? `“${labels[name]!}”` : name))
    .replace(/\b(?:set|give) (“[^”]+”)=/g, 'set $1 to ')
    .replaceAll('”=', '” set to ')
    .replaceAll(MASK, () => ownTexts.shift() ?? MASK);
}

/** A warning or a bad row, in the form's words. It may begin with a column's name, so only its advice is reworded. */
export const reworded = (message: string, labels = LABELS): string =>
  relabeled(message, labels, [PLACES.advice]);

const KEYS_WITH_ROLE: Partial<Record<string, string>> = {
  read: 'one of the service’s READ_KEYS or ADMIN_KEYS',
  write: 'one of the service’s ADMIN_KEYS, or a key that is in both READ_KEYS and WRITE_KEYS',
  admin: 'one of the service’s ADMIN_KEYS',
};

const sentence = (text: string): string => (/[.?]$/.test(text) ? text : `${text}.`);

/** Puts a failure into words. One that shows the key to be unknown also brings up the key prompt. */
export function explain(error: unknown, labels = LABELS): Failure {
  if (error instanceof ApiError) return explainReply(error, labels);
  const { name, message } = error as Error;
  if (name === 'TimeoutError') return { kind: 'away', message: 'The service did not answer in time.' };
  if (name === 'TypeError') return { kind: 'away', message: 'The service could not be reached.' };
  // The client throws this for input that it cannot send.
  return { kind: name === 'RangeError' ? 'refused' : 'fault', message: sentence(message) };
}

function explainReply({ status, message }: ApiError, labels: Labels): Failure {
  if (status === 401) lock.set(storedKey() ? 'unknownKey' : 'noKey');
  const keys = status === 403 && KEYS_WITH_ROLE[/the role (\w+)$/.exec(message)?.[1] ?? ''];
  if (keys) return { kind: 'forbidden', message: `This needs ${keys}.` };
  // These two come from a proxy.
  if (status === 502 || status === 504) return { kind: 'away', message: 'The service could not be reached.' };
  if (status >= 500) return { kind: status === 503 ? 'away' : 'fault', message: sentence(message) };
  return {
    kind: 'refused',
    message: sentence(capitalized(relabeled(message, labels, Object.values(PLACES)))),
  };
}
