import fc from 'fast-check';
import { daysBetween, shift, WEEKDAYS } from './model';

// 2020 ends in ISO week 53.
export const FIRST_DAY = '2020-10-20';
export const TODAY = '2021-01-12';
export const EVENTS = ['view', 'buy', 'app:open'];

/** The values that traits start with. Changes add to them, past 3 and 15, where a trait gains a digit. */
export const TRAITS = {
  plan: ['free', 'pro', 'Team Plus'],
  country: [...'ABCDEFGHIJKLM', '=1+1', '日本'],
  beta: [true],
  seats: [1, 5, '5.0', '007', -3, '+2.5', '1e3', 'many', '5 seats', '0x10', 'Infinity'],
};
const LATER_VALUES = ['trial', 7, false];

/** The values that properties start with. Changes add the later ones. */
export const PROPERTIES = {
  platform: ['ios', 'web', 'iOS', '=android', 'Smart TV'],
  'cart.size': [1, '1.0', true],
};

const NAME_FORMS = ['Acme #', 'acme, "#"', 'Ünï #', '=#', '#', '日本#'];
const NUMBER_FORMS = ['#', '#', '#', '#', '#.5', '#e-1', '#th'];
const formOf = (forms, index, number) => forms[index % forms.length].replace('#', number);

/**
 * The traits with more values than a small trait's list holds: the value with each index, and how many of them the
 * users start with. The factors are prime, so that the order of the values is not that in which they are first set.
 */
export const LARGE_TRAITS = {
  account: { valueOf: (index) => formOf(NAME_FORMS, index, (index * 613) % 1_511), held: 70 },
  score: { valueOf: (index) => formOf(NUMBER_FORMS, index, ((index * 7_919) % 2_503) - 500), held: 400 },
};

/** A saved segment refers only to those before it, so no change makes a circle. */
export const SAVED_NAMES = ['regulars', 'At risk'];

export const sample = (arbitrary, seed, numRuns) => fc.sample(fc.noBias(arbitrary), { seed, numRuns });

const day = fc.constantFrom(...daysBetween(FIRST_DAY, shift(TODAY, 1)));
const event = fc.constantFrom(...EVENTS);
const askedEvent = fc.constantFrom(...EVENTS, 'view', '*');
const anyEvent = fc.constantFrom(...EVENTS, 'view', '*', 'never');
const rangeOf = (max) => fc.tuple(day, fc.nat(max)).map(([from, more]) => ({ from, to: shift(from, more) }));
const months = fc.tuple(rangeOf(25), fc.subarray(['from', 'to'], { minLength: 1 })).map(([days, ends]) => ({
  ...days,
  ...Object.fromEntries(ends.map((end) => [end, days[end].slice(0, 7)])),
}));
const range = fc.oneof(rangeOf(3), rangeOf(70), rangeOf(70), months);
const merged = (...parts) => fc.tuple(...parts).map((all) => Object.assign({}, ...all));
const over = (days, fields) => merged(days, fc.record(fields));
const upTo = (max) => fc.integer({ min: 1, max });
const optional = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 3 });

/** `minDays` out of a number of days, under the given name. */
const someOf = (name, max) =>
  upTo(max).chain((days) => fc.record({ [name]: fc.constant(days), minDays: upTo(days) }));

/** At the model's noon in UTC, it is already tomorrow in Kiritimati. */
export const streakRules = fc.record({
  event: fc.constantFrom('view', 'view', 'buy', '*'),
  timeZone: optional(fc.constantFrom('Pacific/Kiritimati', 'Pacific/Kiritimati', 'America/Los_Angeles')),
  restDays: optional(fc.subarray(WEEKDAYS)),
  restEvent: optional(askedEvent),
});

const propertyName = fc.constantFrom(
  ...Object.keys(PROPERTIES),
  'platform',
  'platform',
  'cart.size',
  'unset',
);
const valuesOfProperty = (name) => [...(PROPERTIES[name] ?? []), ...LATER_VALUES];
const whereOn = (name) =>
  fc.record({ [name]: fc.subarray(valuesOfProperty(name), { minLength: 1, maxLength: 3 }) });
const where = propertyName.chain(whereOn);
const sometimesNarrowed = (question) => fc.oneof(question, question, over(question, { where }));

const weeks = {
  period: fc.constantFrom('day', 'week', 'month'),
  weekStart: optional(fc.constantFrom('sunday', 'saturday')),
};

const selectionOfAll = fc.oneof(
  over(range, { event: anyEvent, match: fc.constantFrom('any', 'all', 'first') }),
  over(range, { event: anyEvent, minDays: upTo(18) }),
  merged(over(range, { event: askedEvent }), someOf('within', 20)),
  over(range, { event: askedEvent, minStreak: upTo(9) }),
  over(range, { event: askedEvent, minPeriods: upTo(3), ...weeks }),
  over(rangeOf(6), { event, match: fc.constant('all') }),
  fc.record({ event: anyEvent, match: fc.constant('ever') }),
);
const selection = sometimesNarrowed(selectionOfAll);
const steps = fc.array(askedEvent, { minLength: 2, maxLength: 4 });
const funnelRules = {
  within: optional(upTo(20)),
  attempts: fc.constantFrom(undefined, 'first', 'any', 'any'),
};
const delay = (max) => fc.tuple(fc.nat(max), fc.nat(max)).map(([least, more]) => [least, least + more]);
const afterLeaf = merged(
  fc.record({
    after: sometimesNarrowed(
      over(range, { event: askedEvent, match: optional(fc.constantFrom('any', 'first')) }),
    ),
    did: anyEvent,
    until: fc.oneof(fc.constant(undefined), optional(day)),
  }),
  fc.oneof(fc.record({ days: delay(8) }), fc.record({ periods: delay(2), ...weeks })),
);
const traitName = fc.constantFrom('plan', 'plan', 'country', 'country', 'beta', 'unset', 'account', 'score');
/** Of a large trait, these are some from the start, and some from either side of the 1,000th. */
const valuesOf = (trait) => [
  ...(LARGE_TRAITS[trait]
    ? [0, 2, 4, 994, 1_199, 1_197].map(LARGE_TRAITS[trait].valueOf)
    : (TRAITS[trait] ?? [])),
  ...LATER_VALUES,
];
const someValuesOf = (trait) => fc.subarray(valuesOf(trait), { minLength: 1, maxLength: 3 });
const valueLeaf = traitName.chain((trait) =>
  fc.record({ trait: fc.constant(trait), in: optional(someValuesOf(trait)) }),
);

/** A lower bound, an upper one or both. */
const boundsOf = (number) =>
  fc
    .tuple(number, number, fc.constantFrom('gt', 'gte'), fc.constantFrom('lt', 'lte'))
    .chain(([a, b, lower, upper]) =>
      fc.subarray(
        [
          [lower, Math.min(a, b)],
          [upper, Math.max(a, b)],
        ],
        { minLength: 1 },
      ),
    )
    .map(Object.fromEntries);
const seats = over(boundsOf(fc.constantFrom(-3, 0, 2.5, 5, 7, 16, 1_000)), {
  trait: fc.constant('seats'),
  in: fc.oneof(fc.constant(undefined), someValuesOf('seats')),
});
/** Most of these match hundreds of values, whose numbers are scattered. */
export const scores = over(boundsOf(fc.integer({ min: -500, max: 2_000 })), { trait: fc.constant('score') });
const traitLeaf = fc.oneof(valueLeaf, valueLeaf, seats, scores);

const combinationOf = (part) =>
  fc.oneof(
    fc.record({ and: fc.array(part, { minLength: 1, maxLength: 3 }) }),
    fc.record({ or: fc.array(part, { minLength: 1, maxLength: 3 }) }),
    fc.record({ xor: fc.tuple(part, part) }),
    fc.record({ not: part }),
  );

const leafWith = (savedNames) =>
  fc.oneof(
    selection,
    selection,
    traitLeaf,
    traitLeaf,
    sometimesNarrowed(over(range, { funnel: steps, ...funnelRules })),
    afterLeaf,
    ...savedNames.map((saved) => fc.constant({ saved })),
  );

export const definitionOf = (name) =>
  combinationOf(leafWith(SAVED_NAMES.slice(0, SAVED_NAMES.indexOf(name))));

const kind = (name, fields) => fc.record({ kind: fc.constant(name), ...fields });

/** Each kind of change to users' data. */
function changesOf(users) {
  const user = fc.constantFrom(...users);
  const some = fc.subarray(users, { minLength: 1, maxLength: 60 });
  const traitsAmong = (...names) =>
    fc
      .constantFrom(...names)
      .chain((name) =>
        fc.record({ [name]: fc.constantFrom(...valuesOf(name), ...LATER_VALUES, null, null) }),
      );
  const properties = fc.record(
    Object.fromEntries(
      Object.keys(PROPERTIES).map((name) => [name, fc.constantFrom(...valuesOfProperty(name), null)]),
    ),
  );
  // A chain that is given in any order, two users who become one of its users, some pairs, and a repeat.
  const merges = fc.shuffledSubarray(users, { minLength: 14, maxLength: 14 }).chain((ids) => {
    const pairs = [
      [0, 1],
      [1, 2],
      [2, 3],
      [4, 3],
      [5, 3],
      [6, 7],
      [6, 7],
      [8, 9],
      [10, 11],
      [12, 13],
    ];
    const all = pairs.map(([from, into]) => ({ from: ids[from], into: ids[into] }));
    return fc.shuffledSubarray(all, { minLength: all.length });
  });
  return {
    record: kind('record', { event, day, ids: fc.subarray(users), properties: optional(properties) }),
    recordToday: kind('record', {
      event: fc.constant('view'),
      day: fc.constant(TODAY),
      ids: some,
      properties,
    }),
    login: kind('login', { event, day, id: user, properties }),
    merge: kind('merge', { merges, times: upTo(2) }),
    remove: kind('remove', { event, id: user }),
    drop: merged(kind('drop', { event }), rangeOf(4)),
    erase: kind('erase', { ids: fc.array(user, { minLength: 1, maxLength: 8 }) }),
    setTraits: kind('setTraits', { traits: traitsAmong(...Object.keys(TRAITS)), ids: some }),
    move: kind('setTraits', { traits: traitsAmong('account'), ids: some }),
    addValues: kind('addValues', { name: fc.constantFrom(...Object.keys(LARGE_TRAITS)), ids: some }),
  };
}

export function changesAmong(users) {
  const change = fc.oneof(
    ...Object.values(changesOf(users)).map((arbitrary) => ({ arbitrary, weight: 3 })),
    kind('deleteTrait', { name: fc.constant('beta') }),
    kind('deleteProperty', { name: fc.constant('cart.size') }),
    ...SAVED_NAMES.map((name) => kind('save', { name: fc.constant(name), segment: definitionOf(name) })),
  );
  return fc.array(change, { minLength: 3, maxLength: 8 });
}

/** One change of each kind that can outdate an answer about accounts, in any order. */
export function accountChangesAmong(users) {
  const { record, recordToday, erase, setTraits, move } = changesOf(users);
  const addAccounts = kind('addValues', {
    name: fc.constant('account'),
    ids: fc.subarray(users, { minLength: 30, maxLength: 40 }),
  });
  return fc
    .tuple(record, recordToday, erase, setTraits, move, addAccounts)
    .chain((all) => fc.shuffledSubarray(all, { minLength: all.length }));
}

/** One change of each kind that can outdate an answer about properties, in any order. */
export function propertyChangesAmong(users) {
  const { recordToday, login, remove, drop, erase, merge } = changesOf(users);
  return fc
    .tuple(recordToday, login, remove, drop, erase, merge)
    .chain((all) => fc.shuffledSubarray(all, { minLength: all.length }));
}

export const mergeAmong = (users) => changesOf(users).merge;

const leaf = leafWith(SAVED_NAMES);
const segment = combinationOf(fc.oneof(leaf, combinationOf(leaf)));
const filter = fc.record({ filter: optional(fc.oneof(traitLeaf, leaf, combinationOf(leaf))) });
const groups = optional(upTo(4));
const whole = sometimesNarrowed(fc.constant({}));
const byTrait = sometimesNarrowed(fc.record({ by: traitName, groups }));
const byProperty = propertyName.chain((name) =>
  fc.record({
    byProperty: fc.constant(name),
    groups,
    where: fc.oneof(fc.constant(undefined), optional(whereOn(name))),
  }),
);
const breakdown = fc.oneof(whole, byTrait, byProperty);
const report = (fields, ...more) => merged(over(range, fields), filter, breakdown, ...more);

const reports = fc.record({
  active: fc.oneof(
    report({ event: askedEvent, ...weeks }),
    report({ event: askedEvent, window: upTo(35) }),
    report({ event: askedEvent }, someOf('window', 14)),
  ),
  lifecycle: report({ event: askedEvent, ...weeks }),
  retention: report({
    event: askedEvent,
    ...weeks,
    returnEvent: anyEvent,
    cohort: fc.constantFrom('new', 'active'),
    mode: fc.constantFrom('on', 'onOrAfter'),
    periods: fc.oneof(fc.constant(undefined), upTo(3), upTo(20)),
  }),
  stickiness: report({ event: askedEvent, ...weeks }),
  funnel: report({ steps, ...funnelRules, timing: fc.boolean() }),
});

const goalAfter = (days) =>
  fc.oneof(
    fc.constant({}),
    delay(8).map(([from, to]) => ({ goalFrom: days + from, goalTo: days + to })),
  );
const entry = (days) => merged(over(days, { event: askedEvent, goal: askedEvent }), filter, whole);
/** Most users are first seen in the first days. */
const firstWeeks = fc.tuple(fc.nat(5), fc.nat(90)).map(([late, more]) => ({
  from: shift(FIRST_DAY, late),
  to: shift(FIRST_DAY, late + more),
}));
export const goals = fc.record({
  experiment: merged(
    entry(range),
    goalAfter(0),
    fc.record({
      by: fc.constantFrom('plan', 'plan', 'country', 'account', 'unset'),
      control: fc.constantFrom(undefined, undefined, 'pro', 'C'),
    }),
  ),
  signals: merged(
    entry(fc.oneof(firstWeeks, range)),
    goalAfter(5),
    fc.record({ earlyDays: optional(upTo(5)) }),
  ),
});

export const accountQuestions = fc.record({
  limit: fc.integer({ min: 8, max: 25 }),
  search: fc.constantFrom(undefined, 'ACME', 'üNÏ 1', ', "', '=', '.5', '1'),
  selections: fc.tuple(selection, selection, selection),
  segment: fc.oneof(leaf, segment),
  reports,
  others: fc.array(leaf, { minLength: 1, maxLength: 2 }),
});

export function questionsAbout(users) {
  const leaderboard = (rank) =>
    merged(
      over(streakRules, {
        rank: fc.constant(rank),
        limit: optional(fc.oneof(upTo(5), upTo(400))),
        userId: optional(fc.constantFrom(...users)),
      }),
      fc.oneof(rangeOf(20), range, fc.constant({})),
      filter,
    );
  return fc.record({
    limit: fc.integer({ min: 20, max: 400 }),
    selection,
    segment,
    after: afterLeaf,
    profile: fc.tuple(fc.constantFrom(...users), merged(range, streakRules)),
    leaderboards: fc.tuple(...['days', 'streak'].map(leaderboard)),
    reports,
  });
}
