import fc from 'fast-check';
import { bodyOf } from './api';
import { daysBetween, Model, shift } from './model';

// 2020 ends in ISO week 53.
const FIRST_DAY = '2020-10-20';
const TODAY = '2021-01-12';
const EVENTS = ['view', 'buy', 'app:open'];

const run = (from, length) => Array.from({ length }, (_, index) => from + index);

/** Users on the edges of bytes and shards, and a run that is dense enough to be written as bytes. */
export const POPULATIONS = {
  flat: [...run(0, 300), 1_023, 1_024, 65_535, 999_999, 1_000_000, 3_000_001],
  sharded: [...run(0, 40), ...run(999_860, 280), 2_000_000, 7_999_999, 740_000_000, 2 ** 32 - 1],
  string: [
    ...run(0, 220).map((index) => `user-${index}`),
    'a/b c',
    'Ünï😀',
    '=1+1',
    '007',
    '10200000000000001',
  ],
};

function arbitraries(users) {
  const day = fc.constantFrom(...daysBetween(FIRST_DAY, shift(TODAY, 1)));
  const event = fc.constantFrom(...EVENTS);
  const anyEvent = fc.constantFrom(...EVENTS, 'view', 'never');
  const user = fc.constantFrom(...users);
  const rangeOf = (max) =>
    fc.tuple(day, fc.nat(max)).map(([from, more]) => ({ from, to: shift(from, more) }));
  const range = fc.oneof(rangeOf(3), rangeOf(70));
  const within = (days, fields) => fc.tuple(days, fc.record(fields)).map(([a, b]) => ({ ...a, ...b }));
  const selection = fc.oneof(
    within(range, { event: anyEvent, match: fc.constantFrom('any', 'all', 'first') }),
    within(range, { event: anyEvent, minDays: fc.integer({ min: 1, max: 18 }) }),
    within(rangeOf(6), { event, match: fc.constant('all') }),
    fc.record({ event: anyEvent, match: fc.constant('ever') }),
  );
  const combinationOf = (part) =>
    fc.oneof(
      fc.record({ and: fc.array(part, { minLength: 1, maxLength: 3 }) }),
      fc.record({ or: fc.array(part, { minLength: 1, maxLength: 3 }) }),
      fc.record({ xor: fc.tuple(part, part) }),
      fc.record({ not: part }),
    );
  const period = fc.constantFrom('day', 'week', 'month');
  const change = fc.oneof(
    fc.record({ kind: fc.constant('record'), event, day, ids: fc.subarray(users) }),
    fc.record({ kind: fc.constant('remove'), event, id: user }),
    within(rangeOf(4), { kind: fc.constant('drop'), event }),
    fc.record({ kind: fc.constant('erase'), ids: fc.array(user, { maxLength: 8 }) }),
  );
  return fc.record({
    changes: fc.array(change, { minLength: 1, maxLength: 4 }),
    isSettled: fc.boolean(),
    limit: fc.integer({ min: 20, max: 400 }),
    selection,
    segment: combinationOf(fc.oneof(selection, combinationOf(selection))),
    profile: fc.tuple(user, within(range, { event })),
    active: fc.oneof(
      within(range, { event, period }),
      within(range, { event, window: fc.integer({ min: 1, max: 35 }) }),
    ),
    lifecycle: within(range, { event, period }),
    retention: within(range, {
      event,
      period,
      returnEvent: anyEvent,
      cohort: fc.constantFrom('new', 'active'),
      mode: fc.constantFrom('on', 'onOrAfter'),
    }),
    stickiness: within(range, { event }),
  });
}

/** Users join on different days and differ in habit, so that no answer is trivially everyone or nobody. */
async function recordHistory(service, model, users, seed) {
  const days = daysBetween(FIRST_DAY, TODAY);
  const dice = fc.sample(fc.noBias(fc.nat(999)), { seed, numRuns: 10_007 });
  let throws = 0;
  const chance = () => dice[throws++ % dice.length] / 1_000;
  const people = users.map((id) => ({ id, joins: (chance() - 0.3) * days.length, habit: chance() * 1.2 }));
  for (const [rarity, event] of EVENTS.entries()) {
    for (const [index, day] of days.entries()) {
      if (rarity > 0 && chance() < 0.3 * rarity) continue;
      const active = people.filter(({ joins, habit }) => joins <= index && chance() * 4 ** rarity < habit);
      const ids = active.map(({ id }) => id);
      if (ids.length > 0) model.record(ids, day, event);
      await service.record(ids, day, event);
    }
  }
}

async function apply(service, model, { kind, event, day, id, ids, from, to }) {
  if (kind === 'record') {
    await service.record(ids, day, event);
    if (ids.length > 0) model.record(ids, day, event);
  } else if (kind === 'remove') {
    // A user's first day is the one that "first" and "new" depend on.
    const [first = TODAY] = model.daysOf(id, event);
    bodyOf(await service.delete(`/v1/users/${encodeURIComponent(id)}/days/${first}`, { event }));
    model.remove((record) => record.event === event && record.id === id && record.day === first);
  } else if (kind === 'drop') {
    bodyOf(await service.delete(`/v1/events/${event}`, { from, to }));
    model.remove((record) => record.event === event && record.day >= from && record.day <= to);
  } else {
    bodyOf(await service.post('/v1/users/erase', { userIds: ids }));
    model.remove((record) => ids.includes(record.id));
  }
}

function expectUsers(listed, count, expected) {
  const isNumeric = typeof listed[0] === 'number';
  const sorted = [...expected].sort(isNumeric ? (a, b) => a - b : undefined);
  expect(isNumeric ? listed : listed.toSorted()).toEqual(sorted);
  expect(count).toBe(expected.size);
}

async function compare(service, model, { limit, selection, segment, profile: [user, range], ...reports }) {
  expectUsers(
    await service.list({ ...selection, limit }),
    await service.count(selection),
    model.select(selection),
  );

  const members = await service.listSegment(segment, limit);
  expectUsers(members, await service.countSegment(segment), model.segment(segment));
  const exported = bodyOf(await service.post('/v1/segments/export', { segment, format: 'ndjson' }));
  expect(exported).toBe(members.map((userId) => `${JSON.stringify({ userId })}\n`).join(''));

  for (const name of ['week_logined', 'month_loginOnce']) {
    const { count } = await service.ask(`/v1/rollups/${name}`);
    expectUsers(await service.list({ limit }, `/v1/rollups/${name}/users`), count, model.rollup(name));
  }
  for (const [name, query] of Object.entries(reports)) {
    expect([query, await service.ask(`/v1/reports/${name}`, query)]).toEqual([query, model[name](query)]);
  }
  expect(await service.ask(`/v1/users/${encodeURIComponent(user)}`, range)).toEqual(
    model.profile(user, range),
  );
  expect(await service.ask('/v1/events')).toEqual({ events: model.events() });
}

/** Fills an empty service, then changes its data round by round and compares every kind of answer. */
export async function compareWithModel(service, users, { seed = 1, rounds = 15 } = {}) {
  const model = new Model(TODAY);
  service.clock.set(`${TODAY}T12:00:00Z`);
  await recordHistory(service, model, users, seed);
  await service.tick();
  const samples = fc.sample(fc.noBias(arbitraries(users)), { seed, numRuns: rounds });
  for (const { changes, isSettled, ...questions } of samples) {
    for (const change of changes) await apply(service, model, change);
    if (isSettled) await service.tick();
    await compare(service, model, questions);
  }
}
