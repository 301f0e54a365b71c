import { bodyOf } from '../support/api';
import { daysBetween, Model } from '../support/model';

// The stored dumps hold this history, so it must not change.
export const FIRST_DAY = '2020-03-01';
export const TODAY = '2020-05-20';
export const MADE_AT = '2020-05-20T12:00:00.000Z';

const NAMES = [
  'ann',
  'Ann',
  '42',
  '007',
  'a/b c',
  'Ünï😀',
  '10200000000000001',
  '6f1c0b2e-8a51-4d0c-9b57-3f2a7c1e9d44',
];

/** Each has a user on the first bit, and integer ids lie on the edges of bytes and shards. */
export const KINDS = [
  {
    name: 'flat-integer',
    settings: {},
    users: [0, 7, 8, 23, 1_023, 65_536, 999_999, 1_000_000],
    newcomer: 5,
  },
  {
    name: 'flat-string',
    settings: { USER_IDS: 'string', KEY_PREFIX: 'app:' },
    users: NAMES,
    newcomer: 'zoe',
  },
  {
    name: 'sharded-integer',
    settings: { LAYOUT: 'sharded', ID_BASE: '100', TIME_ZONE: 'America/Chicago' },
    users: [100, 107, 108, 123, 1_000_099, 1_000_100, 740_000_100, 2 ** 32 + 99],
    newcomer: 5_000_000,
  },
  {
    name: 'sharded-string',
    settings: { LAYOUT: 'sharded', USER_IDS: 'string' },
    users: NAMES,
    newcomer: 'zoe',
  },
];

/** The index of the user who was erased before the dump was made. */
export const ERASED = 2;

/** User n joins on day 6n. The first three then come daily, the others ever more rarely. */
function visitsOf(users) {
  return daysBetween(FIRST_DAY, TODAY).flatMap((day, index) => {
    const comes = (n) => index >= 6 * n && index % Math.max(1, (n - 1) ** 2) === 0;
    const visitors = users.filter((_, n) => comes(n));
    const buyers = index % 20 === 0 ? visitors.slice(1) : [];
    return [[visitors, day, 'view'], ...(buyers.length > 0 ? [[buyers, day, 'app:buy']] : [])];
  });
}

export async function recordHistory(service, users) {
  for (const visit of visitsOf(users)) await service.record(...visit);
  await service.tick();
  bodyOf(await service.post('/v1/users/erase', { userIds: [users[ERASED]] }));
  await service.tick();
}

export function modelOfHistory(users) {
  const model = new Model(TODAY);
  for (const visit of visitsOf(users)) model.record(...visit);
  model.remove(({ id }) => id === users[ERASED]);
  return model;
}

export const expectUsers = (listed, expected) => expect(listed.toSorted()).toEqual([...expected].sort());

/** Asks one question of each kind that reads stored keys in a way of its own. */
export async function expectAnswers(service, model, users) {
  const range = { from: FIRST_DAY, to: model.today };
  for (const selection of [
    { match: 'ever' },
    { match: 'ever', event: 'app:buy' },
    { match: 'first', from: '2020-04-10' },
    { match: 'all', from: '2020-03-07', to: TODAY },
    { ...range, minDays: 5 },
  ]) {
    expectUsers(await service.list(selection), model.select(selection));
  }
  const segment = { not: { event: 'app:buy', match: 'ever' } };
  expectUsers(await service.listSegment(segment), model.segment(segment));
  for (const name of ['week_logined', 'month_loginOnce']) {
    expectUsers(await service.list({}, `/v1/rollups/${name}/users`), model.rollup(name));
    expect(await service.ask(`/v1/rollups/${name}`)).toMatchObject({ count: model.rollup(name).size });
  }
  for (const user of users) {
    const profile = await service.ask(`/v1/users/${encodeURIComponent(user)}`, range);
    expect(profile).toMatchObject(model.profile(user, range));
  }
  expect(await service.ask('/v1/reports/lifecycle', range)).toMatchObject(model.lifecycle(range));
  expect(await service.ask('/v1/events')).toMatchObject({ events: model.events() });
}
