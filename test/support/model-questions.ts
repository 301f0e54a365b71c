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
};
const LATER_VALUES = ['trial', 7, false];

/** A saved segment refers only to those before it, so no change makes a circle. */
export const SAVED_NAMES = ['regulars', 'At risk'];

const day = fc.constantFrom(...daysBetween(FIRST_DAY, shift(TODAY, 1)));
const event = fc.constantFrom(...EVENTS);
const askedEvent = fc.constantFrom(...EVENTS, 'view', '*');
const anyEvent = fc.constantFrom(...EVENTS, 'view', '*', 'never');
const rangeOf = (max) => fc.tuple(day, fc.nat(max)).map(([from, more]) => ({ from, to: shift(from, more) }));
const range = fc.oneof(rangeOf(3), rangeOf(70), rangeOf(70));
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

const selection = fc.oneof(
  over(range, { event: anyEvent, match: fc.constantFrom('any', 'all', 'first') }),
  over(range, { event: anyEvent, minDays: upTo(18) }),
  merged(over(range, { event: askedEvent }), someOf('within', 20)),
  over(range, { event: askedEvent, minStreak: upTo(9) }),
  over(rangeOf(6), { event, match: fc.constant('all') }),
  fc.record({ event: anyEvent, match: fc.constant('ever') }),
);
const steps = fc.shuffledSubarray([...EVENTS, '*'], { minLength: 2 });
const traitName = fc.constantFrom('plan', 'plan', 'country', 'country', 'beta', 'unset');
const valuesOf = (trait) => [...(TRAITS[trait] ?? []), ...LATER_VALUES];
const traitLeaf = traitName.chain((trait) =>
  fc.record({
    trait: fc.constant(trait),
    in: optional(fc.subarray(valuesOf(trait), { minLength: 1, maxLength: 3 })),
  }),
);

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
    over(range, { funnel: steps, within: optional(upTo(20)) }),
    ...savedNames.map((saved) => fc.constant({ saved })),
  );

export const definitionOf = (name) =>
  combinationOf(leafWith(SAVED_NAMES.slice(0, SAVED_NAMES.indexOf(name))));

export function changesAmong(users) {
  const user = fc.constantFrom(...users);
  const kind = (name, fields) => fc.record({ kind: fc.constant(name), ...fields });
  const traits = fc
    .constantFrom(...Object.keys(TRAITS))
    .chain((name) => fc.record({ [name]: fc.constantFrom(...valuesOf(name), ...LATER_VALUES, null, null) }));
  const change = fc.oneof(
    ...[
      kind('record', { event, day, ids: fc.subarray(users) }),
      kind('remove', { event, id: user }),
      merged(kind('drop', { event }), rangeOf(4)),
      kind('erase', { ids: fc.array(user, { maxLength: 8 }) }),
      kind('setTraits', { traits, ids: fc.subarray(users, { minLength: 1, maxLength: 60 }) }),
    ].map((arbitrary) => ({ arbitrary, weight: 3 })),
    kind('deleteTrait', { name: fc.constant('beta') }),
    ...SAVED_NAMES.map((name) => kind('save', { name: fc.constant(name), segment: definitionOf(name) })),
  );
  return fc.array(change, { minLength: 2, maxLength: 6 });
}

export function questionsAbout(users) {
  const leaf = leafWith(SAVED_NAMES);
  const weeks = {
    period: fc.constantFrom('day', 'week', 'month'),
    weekStart: optional(fc.constantFrom('sunday', 'saturday')),
  };
  const filter = fc.record({ filter: optional(fc.oneof(traitLeaf, leaf, combinationOf(leaf))) });
  const breakdown = fc.oneof(fc.constant({}), fc.record({ by: traitName, groups: optional(upTo(4)) }));
  const report = (fields, ...more) => merged(over(range, fields), filter, breakdown, ...more);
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
    segment: combinationOf(fc.oneof(leaf, combinationOf(leaf))),
    profile: fc.tuple(fc.constantFrom(...users), merged(range, streakRules)),
    leaderboards: fc.tuple(...['days', 'streak'].map(leaderboard)),
    reports: fc.record({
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
      }),
      stickiness: report({ event: askedEvent }),
      funnel: report({ steps, within: optional(upTo(20)) }),
    }),
  });
}
