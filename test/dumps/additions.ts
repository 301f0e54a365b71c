import { bodyOf, refusal } from '../support/api';
import { shift } from '../support/model';
import { save, setTraits } from '../support/traits';
import { ERASED, expectUsers, KINDS, modelOfHistory, recordHistory, TODAY } from './history';

// From format 2 on, the dumps hold the history and these additions, so they must not change.
const DAY_KEYS = { 'flat-integer': 'dau:{YYYY}{MM}{DD}', 'flat-string': '{event}/{YYYY}-{MM}-{DD}' };
const KEEP_DAYS = 60;
export const FIRST_KEPT = shift(TODAY, -KEEP_DAYS);
const SIGNUP = 'Signed Up 登录';

export const FORMAT_2_KINDS = KINDS.map((kind) => ({
  ...kind,
  settings: { ...kind.settings, DAY_KEY: DAY_KEYS[kind.name] },
}));

export const SAVING_MEMORY = { PACK_AFTER_DAYS: '2', KEEP_DAYS: String(KEEP_DAYS) };

const SAVED = {
  paying: { segment: { trait: 'plan', in: ['pro', 'team'] } },
  'paying regulars': {
    segment: { and: [{ saved: 'paying' }, { from: '2020-05-01', to: '2020-05-19', minStreak: 3 }] },
    description: 'Three days in a row',
    rollup: true,
  },
};

const signupsOf = (users) => users.map((user, n) => [[user], shift('2020-03-10', 9 * n), SIGNUP]);

const traitsOf = (users) => [
  [users, { plan: 'free' }],
  [users.slice(1, 4), { plan: 'pro', beta: true }],
  [users.slice(6), { plan: 'team' }],
  [[users[3]], { beta: null }],
];

/** It comes after the last run, so its day is left with both a packed part and a plain key. */
const lateVisitOf = (users) => [[users[7]], '2020-04-06', SIGNUP];

export async function recordWithAdditions(service, users) {
  for (const visit of signupsOf(users)) await service.record(...visit);
  for (const change of traitsOf(users)) await setTraits(service, ...change);
  for (const [name, definition] of Object.entries(SAVED)) bodyOf(await save(service, name, definition));
  await recordHistory(service, users);
  bodyOf(await service.post('/v1/rollups/run'));
  await service.record(...lateVisitOf(users));
}

export function modelWithAdditions(users) {
  const model = modelOfHistory(users);
  for (const visit of [...signupsOf(users), lateVisitOf(users)]) model.record(...visit);
  for (const change of traitsOf(users)) model.setTraits(...change);
  for (const [name, { segment }] of Object.entries(SAVED)) model.saved.set(name, segment);
  model.erase([users[ERASED]]);
  return model;
}

/** Asks about each thing that format 2 added. The model has dropped no day, and must give the same. */
export async function expectAddedAnswers(service, model, users) {
  const kept = { from: FIRST_KEPT, to: model.today };
  for (const event of ['view', 'app:buy', SIGNUP, '*']) {
    for (const segment of [
      { event, match: 'ever' },
      { event, ...kept },
      { event, ...kept, match: 'first' },
    ]) {
      expectUsers(await service.listSegment(segment), model.segment(segment));
    }
  }
  for (const segment of [{ trait: 'beta' }, { not: { saved: 'paying' } }, { saved: 'paying regulars' }]) {
    expectUsers(await service.listSegment(segment), model.segment(segment));
  }
  for (const user of users) {
    const { days, traits } = model.profile(user, kept);
    const seenEarlier = model.daysOf(user).some((day) => day < FIRST_KEPT);
    const profile = await service.ask(`/v1/users/${encodeURIComponent(user)}`, kept);
    expect([profile.days, profile.traits, profile.seenEarlier]).toEqual([days, traits, seenEarlier]);
  }
  const byPlan = { from: shift(FIRST_KEPT, 1), to: model.today, by: 'plan' };
  expect(await service.report('lifecycle', byPlan)).toMatchObject(model.report('lifecycle', byPlan));
  expect(await service.ask('/v1/saved-segments/paying regulars')).toMatchObject({
    ...SAVED['paying regulars'],
    rollup: { count: model.segment({ saved: 'paying regulars' }).size, lastError: null },
  });
  expect(await service.get('/v1/active/count', { to: shift(FIRST_KEPT, -1) })).toMatchObject(
    refusal(400, FIRST_KEPT),
  );
}
