import fc from 'fast-check';
import pMap from 'p-map';
import { bodyOf } from './api';
import { daysBetween, Model } from './model';
import {
  changesAmong,
  definitionOf,
  EVENTS,
  FIRST_DAY,
  questionsAbout,
  SAVED_NAMES,
  streakRules,
  TODAY,
  TRAITS,
} from './model-questions';

const MAX_WARNINGS = 10;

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

const sample = (arbitrary, seed, numRuns) => fc.sample(fc.noBias(arbitrary), { seed, numRuns });

/** Each kind of change, made to the service and to the model. */
const CHANGES = {
  async record(service, model, { ids, day, event }) {
    await service.record(ids, day, event);
    if (ids.length > 0) model.record(ids, day, event);
  },
  async remove(service, model, { id, event }) {
    // A user's first day is the one that "first" and "new" depend on.
    const [first = TODAY] = model.daysOf(id, event);
    bodyOf(await service.delete(`/v1/users/${encodeURIComponent(id)}/days/${first}`, { event }));
    model.remove((record) => record.event === event && record.id === id && record.day === first);
  },
  async drop(service, model, { event, from, to }) {
    bodyOf(await service.delete(`/v1/events/${event}`, { from, to }));
    model.remove((record) => record.event === event && record.day >= from && record.day <= to);
  },
  async erase(service, model, { ids }) {
    bodyOf(await service.post('/v1/users/erase', { userIds: ids }));
    model.erase(ids);
  },
  async setTraits(service, model, { ids, traits }) {
    bodyOf(await service.post('/v1/traits', { userIds: ids, traits }));
    model.setTraits(ids, traits);
  },
  async deleteTrait(service, model, { name }) {
    bodyOf(await service.delete(`/v1/traits/${name}`));
    model.deleteTrait(name);
  },
  async save(service, model, { name, segment }) {
    bodyOf(
      await service.send('PUT', `/v1/saved-segments/${encodeURIComponent(name)}`, { json: { segment } }),
    );
    model.saved.set(name, segment);
  },
};

/** Users join on different days and differ in habit, so that no answer is trivially everyone or nobody. */
async function recordHistory(service, model, users, seed) {
  const days = daysBetween(FIRST_DAY, TODAY);
  const dice = sample(fc.nat(999), seed, 10_007);
  let throws = 0;
  const chance = () => dice[throws++ % dice.length] / 1_000;
  const people = users.map((id) => ({ id, joins: (chance() - 0.3) * days.length, habit: chance() * 1.2 }));
  for (const [rarity, event] of EVENTS.entries()) {
    for (const [index, day] of days.entries()) {
      if (rarity > 0 && chance() < 0.3 * rarity) continue;
      // Some never come, so that they have traits and no event.
      const active = people.filter(
        ({ joins, habit }) => joins <= index && chance() * 4 ** rarity < habit - 0.05,
      );
      await CHANGES.record(service, model, { ids: active.map(({ id }) => id), day, event });
    }
  }
  for (const [name, values] of Object.entries(TRAITS)) {
    const choices = users.map(() => Math.floor(chance() * (values.length + 1)));
    for (const [choice, value] of values.entries()) {
      const ids = users.filter((_, index) => choices[index] === choice);
      if (ids.length > 0) await CHANGES.setTraits(service, model, { ids, traits: { [name]: value } });
    }
  }
  for (const name of SAVED_NAMES) {
    await CHANGES.save(service, model, { name, segment: sample(definitionOf(name), seed, 1)[0] });
  }
}

function expectUsers(listed, count, expected) {
  const isNumeric = typeof listed[0] === 'number';
  const sorted = [...expected].sort(isNumeric ? (a, b) => a - b : undefined);
  expect(isNumeric ? listed : listed.toSorted()).toEqual(sorted);
  expect(count).toBe(expected.size);
}

/** A reply without its warnings, which must be those of the given segments. */
function unwarned({ warnings = [], ...reply }, model, ...segments) {
  const expected = model.warnings(...segments);
  const listed = warnings.slice(0, MAX_WARNINGS).map((text) => text.split(';')[0]);
  const more = Math.max(expected.length - MAX_WARNINGS, 0);
  // Which ones a reply lists, when it cannot list all, is its own choice.
  expect(listed.toSorted()).toEqual(more ? expected.filter((text) => listed.includes(text)) : expected);
  expect(warnings.slice(MAX_WARNINGS)).toEqual(more ? [`And ${more} more without data`] : []);
  return reply;
}

async function compareSegments(service, model, users, { limit, selection, segment }) {
  const { count } = unwarned(await service.ask('/v1/active/count', selection), model, selection);
  expectUsers(await service.list({ ...selection, limit }), count, model.select(selection));

  const [members, expected] = [await service.listSegment(segment, limit), model.segment(segment)];
  expectUsers(members, await service.countSegment(segment), expected);
  const exported = bodyOf(await service.post('/v1/segments/export', { segment, format: 'ndjson' }));
  expect(exported).toBe(members.map((userId) => `${JSON.stringify({ userId })}\n`).join(''));
  const tested = bodyOf(await service.post('/v1/segments/contains', { segment, userIds: users }));
  expect(unwarned(tested, model, segment)).toEqual({ contains: users.map((id) => expected.has(id)) });

  for (const name of ['week_logined', 'month_loginOnce']) {
    const rollup = await service.ask(`/v1/rollups/${name}`);
    expectUsers(await service.list({ limit }, `/v1/rollups/${name}/users`), rollup.count, model.rollup(name));
  }
}

/** Random questions seldom name more without data than a reply lists. */
async function compareManyWarnings(service, model) {
  for (const unknown of [MAX_WARNINGS - 2, MAX_WARNINGS - 1, MAX_WARNINGS + 5]) {
    const values = ['pro', ...run(0, unknown).map((index) => `plan ${index}`)];
    const segment = {
      or: [{ event: 'never', match: 'ever' }, { trait: 'unset' }, { trait: 'plan', in: values }],
    };
    const reply = bodyOf(await service.post('/v1/segments/count', { segment }));
    expect(unwarned(reply, model, segment).count).toBe(model.segment(segment).size);
  }
}

async function compareLeaderboard(service, model, query) {
  const { event, restEvent = event, filter } = query;
  const named = [{ funnel: [event, restEvent] }, filter].filter(Boolean);
  const reply = unwarned(await service.report('leaderboard', query), model, ...named);
  const order = await service.list({ event: '*', match: 'ever', limit: 10_000 });
  expect([query, reply]).toEqual([query, model.leaderboard(query, order)]);
  return reply;
}

/** Each user's profile has the streak that the leaderboard gives them, and both have the model's. */
async function compareStreaks(service, model, users, rules) {
  const { entries } = await compareLeaderboard(service, model, { ...rules, rank: 'streak', limit: 1_000 });
  const scores = new Map(entries.map(({ userId, score }) => [userId, score]));
  const query = { ...rules, from: TODAY, to: TODAY };
  const profileOf = (id) => service.ask(`/v1/users/${encodeURIComponent(id)}`, query);
  const profiles = await pMap(users, profileOf, { concurrency: 20 });
  expect(profiles).toEqual(users.map((id) => model.profile(id, query)));
  expect(profiles.map(({ currentStreak }) => currentStreak)).toEqual(users.map((id) => scores.get(id) ?? 0));
  expect(new Set(scores.values()).size).toBeGreaterThan(3);
}

async function compare(
  service,
  model,
  users,
  { profile: [user, range], reports, leaderboards, ...segments },
) {
  await compareSegments(service, model, users, segments);
  for (const [name, query] of Object.entries(reports)) {
    const { event, returnEvent = event, steps = [event, returnEvent], filter, by } = query;
    const named = [{ funnel: steps }, filter, by && { trait: by }].filter(Boolean);
    const reply = unwarned(await service.report(name, query), model, ...named);
    expect([name, query, reply]).toEqual([name, query, model.report(name, query)]);
  }
  for (const query of leaderboards) await compareLeaderboard(service, model, query);
  const path = `/v1/users/${encodeURIComponent(user)}`;
  expect(await service.ask(path, range)).toEqual(model.profile(user, range));
  expect(await service.ask(`${path}/events`)).toEqual(model.userEvents(user));
  expect(await service.ask('/v1/events')).toEqual({ events: model.events() });
}

/**
 * Fills an empty service, whatever its settings, then changes its data round by round and compares
 * every kind of answer. Each round first repeats the questions of the one before,
 * which shows an answer that was kept for too long.
 */
export async function compareWithModel(service, users, { seed = 1, rounds = 4 } = {}) {
  const model = new Model(TODAY);
  await recordHistory(service, model, users, seed);
  await service.tick();
  const round = fc.record({
    changes: changesAmong(users),
    isSettled: fc.boolean(),
    questions: questionsAbout(users),
  });
  let earlier;
  for (const { changes, isSettled, questions } of sample(round, seed, rounds)) {
    for (const change of changes) await CHANGES[change.kind](service, model, change);
    if (isSettled) await service.tick();
    if (earlier) await compare(service, model, users, earlier);
    await compare(service, model, users, questions);
    earlier = questions;
  }
  await compareManyWarnings(service, model);
  const [{ timeZone, restDays = ['saturday', 'sunday'] }] = sample(streakRules, seed, 1);
  const rules = { event: 'view', restEvent: 'buy', timeZone, restDays };
  const { entries } = await compareLeaderboard(service, model, { ...rules, rank: 'streak', limit: 2 });
  await CHANGES.erase(service, model, { ids: entries.map(({ userId }) => userId) });
  await compareStreaks(service, model, users, rules);
}
