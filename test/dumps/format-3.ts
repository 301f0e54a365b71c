import { bodyOf } from '../support/api';
import { merge } from '../support/merges';
import { shift } from '../support/model';
import { visit } from '../support/properties';
import { assign, range, save } from '../support/traits';
import { expectAddedAnswers, FIRST_KEPT, modelWithAdditions, recordWithAdditions } from './additions';
import { ERASED, expectUsers } from './history';

// The dumps of format 3 hold the history, the additions and all this, so it must not change.
export const NOTING_TIMES = { RECENT_HOURS: '48' };

/** Soon after the dumps were made, so that their minutes still count. */
export const REOPENED_AT = '2020-05-20T12:02:00.000Z';

export const ON_PHONES = {
  and: [
    { from: '2020-04-01', where: { platform: ['ios', 'android'] } },
    { trait: 'org', gte: 1_000 },
  ],
};

export const PINS = [
  { id: '3', name: 'Buyers', query: 'view=funnel&steps=view&steps=app%3Abuy&from=-29d' },
  { id: '1', name: 'Daily users', query: '' },
];

/** The user who was merged into another before the dump was made. */
export const visitorOf = ([first]) => (typeof first === 'string' ? 'visitor' : first + 1);

/** It comes before the run, which drops the first of these days and packs the next three. */
async function writeEarly(writer, users) {
  const visitor = visitorOf(users);
  await writer.visit(users.slice(0, 3), '2020-03-15', 'view', { platform: 'web' });
  await writer.visit(users.slice(1, 4), '2020-04-10', 'view', { platform: 'ios', 版本: 2 });
  await writer.visit([users[1], users[7]], '2020-04-10', 'app:buy', { platform: 'web' });
  await writer.visit([visitor], '2020-04-12', 'view', { platform: 'android' });
  // Seven users at a time go through the values, and keep the last ones: 996 to 1,002.
  const holders = [visitor, ...users.filter((_, n) => n !== 4 && n !== 6)];
  await writer.assign('org', [[visitor, 1]]);
  for (const round of range(143)) {
    await writer.assign(
      'org',
      holders.map((user, n) => [user, 2 + 7 * round + n]),
    );
  }
}

/** It comes after the run, so its first day is left with both a packed part and a plain key. */
async function writeLate(writer, users) {
  const visitor = visitorOf(users);
  await writer.visit([users[0]], '2020-04-10', 'view', { platform: 'ios' });
  await writer.visit([users[0], visitor], '2020-05-19T15:30:00Z', 'view');
  await writer.visit([users[1], users[7]], '2020-05-20T11:40:00Z', 'app:buy', { platform: 'android' });
  await writer.visit([users[0], users[1], visitor], '2020-05-20T11:58:30Z', 'view', { platform: 'web' });
  await writer.merge(visitor, users[4]);
}

/** Writes to a service what `Expected` writes to a model. */
export const writerTo = (service) => ({
  visit: (userIds, at, event, properties?) => visit(service, userIds, at, properties, event),
  assign: (trait, pairs) => assign(service, trait, pairs),
  merge: (from, into) => merge(service, [from, into]),
  erase: async (user) => bodyOf(await service.post('/v1/users/erase', { userIds: [user] })),
});

/** The model, and beside it the times of visits, which it does not know. */
class Expected {
  private times = [];

  constructor(readonly model) {}

  /** Each time here lies on the same day in UTC and in the store's zone. */
  visit(userIds, at, event, properties?) {
    this.model.record(userIds, at.slice(0, 10), event, properties);
    if (at.includes('T')) this.times.push(...userIds.map((id) => ({ id, at: Date.parse(at) })));
  }

  assign(trait, pairs) {
    for (const [user, value] of pairs) this.model.setTraits([user], { [trait]: value });
  }

  merge(from, into) {
    this.model.merge([{ from, into }]);
    for (const time of this.times) if (time.id === from) time.id = into;
  }

  erase(user) {
    this.model.erase([user]);
    this.times = this.times.filter(({ id }) => id !== user);
  }

  seenIn(start, minutes) {
    const [first, end] = [Date.parse(start), Date.parse(start) + minutes * 60_000];
    return new Set(this.times.filter(({ at }) => at >= first && at < end).map(({ id }) => id));
  }
}

export async function recordFormat3(service, users) {
  await writeEarly(writerTo(service), users);
  await recordWithAdditions(service, users);
  await writeLate(writerTo(service), users);
  bodyOf(await save(service, 'on phones', { segment: ON_PHONES, ifVersion: null }));
  for (const { name, query } of [PINS[1], { name: 'Removed', query: 'view=retention' }, PINS[0]]) {
    bodyOf(await service.post('/v1/pins', { name, query }));
  }
  bodyOf(await service.send('PATCH', '/v1/pins/3', { json: { position: 0 } }));
  bodyOf(await service.delete('/v1/pins/2'));
}

export async function expectedOfFormat3(users) {
  const expected = new Expected(modelWithAdditions(users));
  await writeEarly(expected, users);
  expected.erase(users[ERASED]);
  await writeLate(expected, users);
  expected.model.saved.set('on phones', ON_PHONES);
  return expected;
}

/** Asks about all that needs no `RECENT_HOURS`. */
export async function expectFormat3Answers(service, { model }, users) {
  const everyone = [...users, visitorOf(users)];
  await expectAddedAnswers(service, model, everyone);
  for (const user of everyone) {
    const events = await service.ask(`/v1/users/${encodeURIComponent(user)}/events`);
    expect(events).toEqual(model.userEvents(user, FIRST_KEPT));
  }
  for (const segment of [
    { match: 'ever', where: { platform: ['web'] } },
    { match: 'first', from: FIRST_KEPT, where: { platform: ['web'] } },
    { from: '2020-04-10', to: '2020-04-10', where: { 版本: [2] } },
    { trait: 'org', in: [996, 1_000, 1_001, 1_002, 1_003] },
    { saved: 'on phones' },
  ]) {
    expectUsers(await service.listSegment(segment), model.segment(segment));
  }
  expect(await service.ask('/v1/properties')).toEqual({ properties: model.properties() });
  const kept = { from: shift(FIRST_KEPT, 1), to: model.today };
  const byPlatform = { ...kept, byProperty: 'platform' };
  expect(await service.report('lifecycle', byPlatform)).toMatchObject(model.report('lifecycle', byPlatform));
  expect(await service.report('active', { ...kept, unit: 'org' })).toMatchObject(
    model.lift('org').report('active', kept),
  );
  expect(bodyOf(await service.post('/v1/segments/groups', { segment: kept, by: 'org' })).groups).toEqual(
    model.groups(kept, 'org'),
  );
}

/** For a service whose clock stands at `REOPENED_AT`. */
export async function expectTimes(service, expected) {
  expectUsers(await service.listSegment({ online: 5 }), expected.seenIn('2020-05-20T11:57Z', 6));
  expectUsers(await service.listSegment({ online: 30 }), expected.seenIn('2020-05-20T11:32Z', 31));
  const { points } = await service.report('hourly');
  expect(points.length).toBeGreaterThan(24);
  expect(points).toMatchObject(points.map(({ start }) => ({ count: expected.seenIn(start, 60).size })));
}
