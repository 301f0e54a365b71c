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

/** A refusal of some input, in the form's words. */
export const rewordedRefusal = (message: string, labels = LABELS): string =>
  relabeled(message, labels, Object.values(PLACES));
