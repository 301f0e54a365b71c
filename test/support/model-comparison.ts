import fc from 'fast-check';
import pMap from 'p-map';
import Papa from 'papaparse';
import { bodyOf, pagesOf, refusal } from './api';
import { Model, shift } from './model';
import { CHANGES, recordHistory } from './model-changes';
import {
  accountChangesAmong,
  accountQuestions,
  changesAmong,
  FIRST_DAY,
  goals,
  LARGE_TRAITS,
  mergeAmong,
  propertyChangesAmong,
  questionsAbout,
  sample,
  scores,
  streakRules,
  TODAY,
} from './model-questions';
import { save } from './traits';

const MAX_WARNINGS = 10;
const MAX_ARMS = 50;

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

function expectUsers(listed, count, expected) {
  const isNumeric = typeof listed[0] === 'number';
  const sorted = [...expected].sort(isNumeric ? (a, b) => a - b : undefined);
  expect(isNumeric ? listed : listed.toSorted()).toEqual(sorted);
  expect(count).toBe(expected.size);
}

/** A reply without its warnings, which must be those of the given segments. */
function unwarned({ warnings: all = [], ...reply }, model, ...segments) {
  const isNote = (text) => text.startsWith('Step ');
  const foreseen = model.warnings(...segments);
  expect(
    all
      .filter(isNote)
      .map((text) => text.split(',')[0])
      .sort(),
  ).toEqual(foreseen.filter(isNote));

  const [warnings, expected] = [all, foreseen].map((texts) => texts.filter((text) => !isNote(text)));
  const listed = warnings.slice(0, MAX_WARNINGS).map((text) => text.split(';')[0]);
  const more = Math.max(expected.length - MAX_WARNINGS, 0);
  // Which ones a reply lists, when it cannot list all, is its own choice.
  expect(listed.toSorted()).toEqual(more ? expected.filter((text) => listed.includes(text)) : expected);
  expect(warnings.slice(MAX_WARNINGS)).toEqual(more ? [`And ${more} more without data`] : []);
  return reply;
}

async function compareSegment(service, model, users, { segment, limit }) {
  const [members, expected] = [await service.listSegment(segment, limit), model.segment(segment)];
  expectUsers(members, await service.countSegment(segment), expected);
  const exported = bodyOf(await service.post('/v1/segments/export', { segment, format: 'ndjson' }));
  expect(exported).toBe(members.map((userId) => `${JSON.stringify({ userId })}\n`).join(''));
  const tested = bodyOf(await service.post('/v1/segments/contains', { segment, userIds: users }));
  expect(unwarned(tested, model, segment)).toEqual({ contains: users.map((id) => expected.has(id)) });
}

async function compareSegments(service, model, users, { limit, selection, segment, after }) {
  const { count } = unwarned(await service.ask('/v1/active/count', selection), model, selection);
  expectUsers(await service.list({ ...selection, limit }), count, model.segment(selection));
  for (const one of [segment, after]) await compareSegment(service, model, users, { segment: one, limit });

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
  const named = [{ event }, { event: restEvent }, filter].filter(Boolean);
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

async function compareReports(service, model, reports, unit?) {
  const counted = unit ? model.lift(unit) : model;
  for (const [name, query] of Object.entries(reports)) {
    const { event, returnEvent = event, steps, filter, by, byProperty } = query;
    const { where = byProperty && { [byProperty]: [] } } = query;
    const named = [
      steps ? { funnel: steps, where } : { event, did: returnEvent, where },
      filter,
      by && { trait: by },
      unit && { trait: unit },
    ].filter(Boolean);
    const reply = unwarned(await service.report(name, { ...query, unit }), model, ...named);
    expect([name, unit, query, reply]).toEqual([name, unit, query, counted.report(name, query)]);
  }
}

/** The statistics that follow from these counts have tests of their own. */
async function compareGoals(service, model, { experiment, signals }, unit?) {
  const counted = unit ? model.lift(unit) : model;
  const arms = counted.experiment(experiment);
  const isRefused = arms.filter(({ users, pending }) => users + pending > 0).length > MAX_ARMS;
  expect([
    unit,
    experiment,
    await service.get('/v1/reports/experiment', { ...experiment, unit }),
  ]).toMatchObject([unit, experiment, isRefused ? refusal(400, 'arms') : { body: { arms } }]);

  const found = (await service.report('signals', { ...signals, unit })).signals;
  const byEvent = found.toSorted((a, b) => (a.event < b.event ? -1 : 1));
  expect([unit, signals, byEvent]).toMatchObject([unit, signals, counted.signals(signals)]);
  expect(found).toEqual(byEvent.toSorted((a, b) => b.interval[0] - a.interval[0]));
  return { arms: arms.filter(({ converted }) => converted > 0).length, signals: found.length };
}

/** A random filter often leaves nobody, so there are many questions, and each comes without one too. */
async function compareManyGoals(service, model, seed) {
  const sizes = [];
  for (const [index, { experiment, signals }] of sample(goals, seed, 6).entries()) {
    const unit = [undefined, undefined, 'account'][index % 3];
    for (const fewer of [{}, { filter: undefined, where: undefined }]) {
      const questions = { experiment: { ...experiment, ...fewer }, signals: { ...signals, ...fewer } };
      sizes.push(await compareGoals(service, model, questions, unit));
    }
  }
  expect([sizes.some(({ arms }) => arms > 1), sizes.some(({ signals }) => signals > 0)]).toEqual([
    true,
    true,
  ]);
}

async function compare(
  service,
  model,
  users,
  { profile: [user, range], reports, leaderboards, ...segments },
) {
  await compareSegments(service, model, users, segments);
  await compareReports(service, model, reports);
  for (const query of leaderboards) await compareLeaderboard(service, model, query);
  const path = `/v1/users/${encodeURIComponent(user)}`;
  expect(await service.ask(path, range)).toEqual(model.profile(user, range));
  expect(await service.ask(`${path}/events`)).toEqual(model.userEvents(user));
  expect(await service.ask('/v1/events')).toEqual({ events: model.events() });
  expect(await service.ask('/v1/properties')).toEqual({ properties: model.properties() });
}

/** The rows of a CSV reply, without the quote mark that keeps a value from being a formula. */
async function rowsOf(service, path, question) {
  const file = bodyOf(await service.post(path, { ...question, format: 'csv' }));
  const transform = (cell) => cell.replace(/^'/, '');
  return Papa.parse(file, { header: true, skipEmptyLines: true, transform }).data;
}

/** Every page but the last is full, and together they are the list. */
function expectPages(question, pages, field, expected) {
  const length = Math.max(Math.ceil(expected.length / question.limit), 1);
  const slices = run(0, length).map((page) =>
    expected.slice(page * question.limit, (page + 1) * question.limit),
  );
  expect([question, pages.map((page) => page[field])]).toEqual([question, slices]);
}

async function compareGroups(service, model, question) {
  const { segment, by } = question;
  const path = '/v1/segments/groups';
  const groups = model.groups(segment, by);
  const pages = await pagesOf((cursor) => service.post(path, { ...question, cursor }));
  expectPages(question, pages, 'groups', groups);
  const none = model.segment({ and: [segment, { not: { trait: by } }] }).size;
  for (const page of pages) {
    expect(unwarned(page, model, segment, { trait: by })).toMatchObject({ total: groups.length, none });
  }
  expect(groups.reduce((sum, { count }) => sum + count, none)).toBe(await service.countSegment(segment));
  const rows = await rowsOf(service, path, { segment, by });
  expect(rows).toEqual(groups.map(({ value, count }) => ({ value, count: String(count) })));
}

const holding =
  (search = '') =>
  ({ value }) =>
    value.toLowerCase().includes(search.toLowerCase());

async function compareGroupsBeside(service, model, question) {
  const { segment, compare, by, search } = question;
  const path = '/v1/segments/groups';
  const groups = model.comparedGroups(segment, compare, by).filter(holding(search));
  const pages = await pagesOf((cursor) => service.post(path, { ...question, cursor }));
  expectPages(question, pages, 'groups', groups);
  const [total, ...comparedTotals] = [segment, ...compare].map((one) => model.groups(one, by).length);
  for (const page of pages) {
    expect(unwarned(page, model, segment, ...compare, { trait: by })).toMatchObject({
      total,
      comparedTotals,
    });
  }
  const rows = await rowsOf(service, path, { segment, compare, by, search });
  expect(rows.map(Object.values)).toEqual(
    groups.map(({ value, count, compared }) => [value, count, ...compared].map(String)),
  );
  return groups;
}

async function compareUnits(service, model, question) {
  const { segment, unit } = question;
  const path = '/v1/segments/units';
  const values = [...model.lift(unit).segment(segment)].sort();
  expectPages(
    question,
    await pagesOf((cursor) => service.post(path, { ...question, cursor })),
    'values',
    values,
  );
  expect(await rowsOf(service, path, { segment, unit })).toEqual(values.map((value) => ({ value })));
  const counted = bodyOf(await service.post('/v1/segments/count', { segment, unit }));
  expect(unwarned(counted, model, segment, { trait: unit })).toEqual({ count: values.length });
}

async function compareValues(service, model, name, query) {
  const pages = await pagesOf((cursor) => service.get(`/v1/traits/${name}`, { ...query, cursor }));
  expectPages(query, pages, 'values', model.countsOf(name).filter(holding(query.search)));
}

async function compareAccounts(
  service,
  model,
  { unit, limit, search, selections, segment, reports, others },
) {
  const lifted = model.lift(unit);
  for (const selection of selections) {
    const reply = await service.ask('/v1/active/count', { ...selection, unit });
    const { count } = unwarned(reply, model, selection, { trait: unit });
    expect([unit, selection, count]).toEqual([unit, selection, lifted.segment(selection).size]);
  }
  await compareUnits(service, model, { segment, unit, limit });
  await compareGroups(service, model, { segment, by: unit, limit });
  await compareGroupsBeside(service, model, { segment, compare: others, by: unit, limit, search });
  await compareValues(service, model, unit === 'score' ? unit : 'account', { limit, search });
  await compareReports(service, model, reports, unit);
}

/** Nearly any change shows in one of these, so a kept answer that it fails to outdate does too. */
async function compareAllHistory(service, model) {
  const [unit, paying, today] = ['account', { trait: 'plan', in: ['pro'] }, { from: TODAY }];
  await compareReports(service, model, { active: { event: '*', from: FIRST_DAY, to: TODAY } }, unit);
  const { values } = bodyOf(
    await service.post('/v1/segments/units', { segment: paying, unit, limit: 1_000 }),
  );
  expect(values).toEqual([...model.lift(unit).segment(paying)].sort());
  const { groups } = bodyOf(
    await service.post('/v1/segments/groups', { segment: today, by: unit, limit: 1_000 }),
  );
  expect(groups).toEqual(model.groups(today, unit));
}

/** The changes come one at a time here, so that none hides behind another what it should have outdated. */
async function compareAccountsAmidChanges(service, model, users, seed) {
  const [changes] = sample(accountChangesAmong(users), seed, 1);
  const units = ['account', ['account', 'score', 'country', 'seats'][Math.floor(seed / 2) % 4]];
  const questions = sample(accountQuestions, seed, 2).map((one, index) => ({ ...one, unit: units[index] }));
  await compareAllHistory(service, model);
  for (const [index, change] of changes.entries()) {
    await CHANGES[change.kind](service, model, change);
    await compareAllHistory(service, model);
    // Each question is asked twice, with two changes between.
    if (index % 3 !== 1) await compareAccounts(service, model, questions[Math.floor(index / 3)]);
  }
  // A random segment may have users in every account, and then none is listed for the others alone.
  const beside = { segment: { trait: 'plan', in: ['pro'] }, compare: [{ event: '*', match: 'ever' }] };
  const groups = await compareGroupsBeside(service, model, { ...beside, by: 'account', limit: 10 });
  expect(groups.at(-1).count).toBe(0);
}

/** The visits of the users whom a change names, and a report in which nearly any change to a property shows. */
async function compareProperties(service, model, { id, ids = [], merges = [] }, firstKeptDay?) {
  const named = [id ?? [], ids.slice(0, 2), merges.map(Object.values)].flat(2);
  const eventsOf = (user) => service.ask(`/v1/users/${encodeURIComponent(user)}/events`);
  expect(await Promise.all(named.map(eventsOf))).toEqual(
    named.map((user) => model.userEvents(user, firstKeptDay)),
  );
  expect(await service.ask('/v1/properties')).toEqual({ properties: model.properties() });
  const active = {
    event: '*',
    from: firstKeptDay ?? FIRST_DAY,
    to: TODAY,
    byProperty: 'platform',
    groups: 2,
  };
  await compareReports(service, model, { active });
}

async function compareAmid(changes, service, model, firstKeptDay?) {
  await compareProperties(service, model, {}, firstKeptDay);
  for (const change of changes) {
    await CHANGES[change.kind](service, model, change);
    await compareProperties(service, model, change, firstKeptDay);
  }
}

/** Follows `compareWithModel`. The changes come one at a time, and among them is a merge. */
export function comparePropertiesAmidChanges(service, model, users, seed) {
  return compareAmid(sample(propertyChangesAmong(users), seed, 1)[0], service, model);
}

/** For a store whose old days were dropped after `compareWithModel`. The model drops nothing: no answer may change. */
export async function compareAfterDropping(service, model, users, seed) {
  const { firstKeptDay } = await service.ask('/v1/info');
  const [where, days] = [
    { platform: ['web', 'iOS'] },
    { from: shift(firstKeptDay, 1), to: shift(firstKeptDay, 9) },
  ];
  const late = {
    kind: 'record',
    ids: users.slice(-9),
    day: FIRST_DAY,
    event: 'buy',
    properties: { platform: 'web' },
  };
  await compareAmid([late, ...sample(mergeAmong(users), seed, 1)], service, model, firstKeptDay);
  const reports = {
    lifecycle: { event: 'view', ...days, byProperty: 'platform' },
    retention: { event: '*', ...days, where, periods: 12 },
    funnel: { steps: ['buy', 'buy'], ...days, attempts: 'any', timing: true },
  };
  const entry = { event: 'buy', goal: 'view', from: firstKeptDay, to: TODAY };
  for (const unit of [undefined, 'country']) {
    await compareReports(service, model, reports, unit);
    await compareGoals(service, model, { experiment: { ...entry, by: 'plan' }, signals: entry }, unit);
  }
  const segment = {
    xor: [
      { event: 'buy', match: 'ever', where },
      { match: 'first', ...days },
    ],
  };
  const after = { after: { event: 'buy', ...days, match: 'first' }, did: 'view', days: [1, 9] };
  for (const one of [segment, after])
    await compareSegment(service, model, users, { segment: one, limit: 1_000 });

  const deletions = [
    { kind: 'deleteEvent', event: 'buy' },
    { kind: 'deleteProperty', name: 'platform' },
  ];
  // Recording them again shows anything that a deletion has only hidden.
  const again = { ...late, ids: users.slice(0, 2), day: TODAY };
  await compareAmid(
    deletions.flatMap((deletion) => [deletion, again]),
    service,
    model,
    firstKeptDay,
  );
}

/** Random segments seldom turn on a condition alone, and have no snapshot. */
async function compareScores(service, model, users, segment) {
  await compareSegment(service, model, users, { segment, limit: 100 });
  const { rollup } = bodyOf(await save(service, 'scorers', { segment, rollup: true }));
  expect(rollup).toMatchObject({ count: model.segment(segment).size, lastError: null });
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
  await compareManyGoals(service, model, seed);
  await compareAccountsAmidChanges(service, model, users, seed);
  // The same questions show an answer that was kept through those changes.
  await compareManyGoals(service, model, seed);
  await compareScores(service, model, users, sample(scores, seed, 1)[0]);
  for (const name of Object.keys(LARGE_TRAITS)) await CHANGES.deleteTrait(service, model, { name });
  const [{ timeZone, restDays = ['saturday', 'sunday'] }] = sample(streakRules, seed, 1);
  // A change may have dropped the last days, and so ended every streak.
  for (const ago of run(0, 6)) {
    const visit = { ids: users.slice(0, 12 - 2 * ago), day: shift(TODAY, -ago), event: 'view' };
    await CHANGES.record(service, model, visit);
  }
  const rules = { event: 'view', restEvent: 'buy', timeZone, restDays };
  const { entries } = await compareLeaderboard(service, model, { ...rules, rank: 'streak', limit: 2 });
  await CHANGES.erase(service, model, { ids: entries.map(({ userId }) => userId) });
  await compareStreaks(service, model, users, rules);
  return model;
}
