import { createClient } from '../../dist/client';
import { bodyOf, refusal } from '../support/api';
import { daysBetween } from '../support/model';
import { TestClock, useRedis } from '../support/service';
import { idsFrom } from '../support/worked-example';

const fixture = useRedis();

const WEEKEND = ['saturday', 'sunday'];
const may = (...dates) => dates.map((date) => `2024-05-${String(date).padStart(2, '0')}`);
const rowsOf = ({ entries }) => entries.map(({ userId, score, rank }) => [userId, score, rank]);

async function recordDays(service, userIds, days, event?) {
  for (const day of days) await service.record(userIds, day, event);
}

/** A user's current streak by the profile, which the leaderboard must give too. */
async function streakOf(service, userId, rules = {}) {
  const { currentStreak } = await service.ask(`/v1/users/${userId}`, rules);
  const { user } = await service.report('leaderboard', { ...rules, rank: 'streak', userId });
  expect(user.score).toBe(currentStreak);
  return currentStreak;
}

describe("a user's own zone", () => {
  it('keeps a streak whose evening is the next day in the store', async () => {
    const service = await fixture.start({}, new TestClock('2024-05-03T17:00Z'));
    const timeZone = 'America/Los_Angeles';
    for (const at of ['2024-05-01T09:00-07:00', '2024-05-02T20:00-07:00', '2024-05-03T09:00-07:00']) {
      await service.post('/v1/logins', { userId: 1, at, timeZone });
      await service.post('/v1/logins', { userId: 2, at });
    }

    expect(await service.ask('/v1/users/1', { timeZone })).toMatchObject({ longestStreak: 3 });
    expect(await service.ask('/v1/users/2')).toMatchObject({ longestStreak: 1 });
  });

  it.each([
    ['Etc/GMT+12', 'Pacific/Kiritimati', '2024-05-03'],
    ['Pacific/Kiritimati', 'Etc/GMT+12', '2024-05-01'],
  ])("says what today is, two days from the store's in %s", async (TIME_ZONE, timeZone, today) => {
    const service = await fixture.start({ TIME_ZONE }, new TestClock('2024-05-02T11:00Z'));
    const checkIn = (at) => service.post('/v1/logins', { userId: 1, at, timeZone });
    const isActive = async () => (await service.ask('/v1/users/1/days/today', { timeZone })).active;
    // Asked three times, so that the answer and its bitmaps are kept.
    const counts = async () => {
      const all = [];
      while (all.length < 3)
        all.push(await service.count({ from: '2024-04-01', to: '2024-05-09', minDays: 3 }));
      return all;
    };
    await checkIn('-2d');
    await checkIn('yesterday');
    await service.tick();
    expect([await streakOf(service, 1, { timeZone }), await isActive()]).toEqual([2, false]);
    expect(await counts()).toEqual([0, 0, 0]);

    await checkIn('today');

    expect([await streakOf(service, 1, { timeZone }), await isActive()]).toEqual([3, true]);
    expect(await counts()).toEqual([1, 1, 1]);
    expect((await service.ask('/v1/users/1', { timeZone, from: 'today' })).days).toEqual([today]);
    expect(await service.report('leaderboard', { timeZone, filter: { from: 'today' } })).toMatchObject({
      to: today,
      entries: [{ userId: 1, score: 3 }],
    });
    bodyOf(await service.post('/v1/users/erase', { userIds: [1] }));
    expect((await service.ask('/v1/users/1/events')).events).toEqual([]);
  });
});

describe('rest days', () => {
  let service;
  beforeAll(async () => {
    // A Tuesday.
    service = await fixture.startShared({}, new TestClock('2024-05-14T12:00Z'));
    await recordDays(service, [1], may(6, 7, 8, 9, 10, 13, 14));
    await recordDays(service, [2], may(9, 10, 11, 13));
    await recordDays(service, [3], may(8, 9, 10));
    await recordDays(service, [3, 4], may(9, 13), 'freeze');
  });

  it('neither end a streak nor lengthen it', async () => {
    expect(await service.ask('/v1/users/1')).toMatchObject({ longestStreak: 5, currentStreak: 2 });
    expect(await service.ask('/v1/users/1', { restDays: WEEKEND })).toMatchObject({ longestStreak: 7 });
    expect(await streakOf(service, 1, { restDays: WEEKEND })).toBe(7);
    expect(await streakOf(service, 1, { restDays: 'sunday' })).toBe(2);
  });

  it('count if they have the event', async () => {
    expect(await streakOf(service, 2, { restDays: WEEKEND })).toBe(4);
  });

  it('may be freezes, which are no streak alone', async () => {
    const rules = { restDays: WEEKEND, restEvent: 'freeze' };

    expect(await streakOf(service, 3, { restDays: WEEKEND })).toBe(0);
    expect([await streakOf(service, 3, rules), await streakOf(service, 4, rules)]).toEqual([3, 0]);
  });

  it.each(['/v1/users/3', '/v1/reports/leaderboard'])('%s warns of a misspelt restEvent', async (path) => {
    expect((await service.ask(path, { restEvent: 'freze' })).warnings).toEqual([
      'The event "freze" has no data; did you mean "freeze"?',
    ]);
  });

  it('pass through the typed client', async () => {
    const client = createClient({ baseUrl: service.url });

    expect(
      await client.reportLeaderboard({ rank: 'streak', restDays: WEEKEND, userId: 2, limit: 1 }),
    ).toEqual({
      from: '2023-05-15',
      to: '2024-05-14',
      entries: [{ userId: 1, score: 7, rank: 1 }],
      user: { score: 4, rank: 2 },
    });
  });

  it.each([
    ['/v1/users/1', { restDays: 'Samstag' }, 'not ["Samstag"]'],
    ['/v1/users/1', { restDays: 'saturday,sunday' }, 'repeat the parameter'],
    ['/v1/users/1', { restEvent: '' }, 'restEvent must be'],
    ['/v1/users/1', { timeZone: 'JST' }, 'an IANA name'],
    ['/v1/users/1/days/today', { timeZone: 'Tokyo' }, 'an IANA name'],
    ['/v1/reports/leaderboard', { timeZone: 'Tokyo' }, 'an IANA name'],
    ['/v1/reports/leaderboard', { rank: 'points' }, 'one of days, streak'],
    ['/v1/reports/leaderboard', { limit: 1_001 }, 'the limit of 1,000'],
    ['/v1/reports/leaderboard', { from: '-1100d' }, 'the limit for a leaderboard is 1,100'],
    ['/v1/reports/leaderboard', { userId: 'mara' }, 'userId must be a whole number'],
    ['/v1/reports/leaderboard', { filter: '{' }, 'filter'],
  ])('%s refuses %j', async (path, query, words) => {
    expect(await service.get(path, query)).toMatchObject(refusal(400, words));
  });
});

describe('the leaderboard', () => {
  it('ranks across shards, with equal ranks for ties and the lowest ids first', async () => {
    const service = await fixture.start({ LAYOUT: 'sharded' });
    await recordDays(service, [7_000_000], ['-29d', '-2d', 'today']);
    await recordDays(service, [9_000_001, 2_000_000, 5], ['-30d', '-5d', 'yesterday']);
    await recordDays(service, [4, 2 ** 32 - 1], ['today']);
    const board = (query) => service.report('leaderboard', query);

    expect(rowsOf(await board({ limit: 5 }))).toEqual([
      [7_000_000, 3, 1],
      [5, 2, 2],
      [2_000_000, 2, 2],
      [9_000_001, 2, 2],
      [4, 1, 5],
    ]);
    expect((await board({ limit: 1, userId: 2 ** 32 - 1 })).user).toEqual({ score: 1, rank: 5 });
    expect((await board({ userId: 6 })).user).toEqual({ score: 0, rank: null });
    expect(await board({ to: '-40d' })).toEqual({ from: '2020-03-12', to: '2020-04-10', entries: [] });
  });

  it('has no rank for a string id that was never seen', async () => {
    const service = await fixture.start({ USER_IDS: 'string' });
    await service.record(['mara']);

    expect(await service.report('leaderboard', { userId: 'omar' })).toMatchObject({
      entries: [{ userId: 'mara', score: 1, rank: 1 }],
      user: { score: 0, rank: null },
    });
  });

  it('ends a streak on a past `to`, but on no day that is not over, and cuts it at `from`', async () => {
    const service = await fixture.start();
    await recordDays(service, [1], ['-4d', '-3d', '-2d']);
    await recordDays(service, [2], ['-3d', '-2d', 'yesterday']);
    const rows = async (range) => rowsOf(await service.report('leaderboard', { rank: 'streak', ...range }));

    for (const to of ['yesterday', 'today', '2020-05-31']) expect(await rows({ to })).toEqual([[2, 3, 1]]);
    expect(await rows({ from: '-3d', to: '-2d' })).toEqual([
      [1, 2, 1],
      [2, 2, 1],
    ]);
  });

  it('cuts a streak at the first kept day, and refuses to name a dropped one', async () => {
    const service = await fixture.start({ KEEP_DAYS: '31' }, new TestClock('2020-05-19T12:00Z'));
    await recordDays(service, [1], daysBetween('2020-04-10', '2020-05-20'));
    await service.tick();
    service.clock.set('2020-05-20T12:00Z');
    await service.tick();
    const { firstKeptDay } = await service.ask('/v1/info');

    expect(await service.report('leaderboard', { rank: 'streak' })).toMatchObject({ from: firstKeptDay });
    expect(await streakOf(service, 1)).toBe(32);
    for (const range of [{ from: '-32d' }, { to: '-32d' }]) {
      expect(await service.get('/v1/reports/leaderboard', { rank: 'streak', ...range })).toMatchObject(
        refusal(400, 'KEEP_DAYS'),
      );
    }
  });

  it('finds the leaders where each later user beats the earlier ones, over the longest range', async () => {
    const service = await fixture.start();
    const users = idsFrom(0, 3_000).map((index) => 997 * index);
    for (const ago of idsFrom(0, 30)) await service.record(users.slice(100 * ago), `-${ago}d`);

    for (const rank of ['days', 'streak']) {
      const board = await service.report('leaderboard', { rank, from: '-1099d', limit: 1_000, userId: 0 });

      const tiers = idsFrom(0, 10).flatMap((tier) =>
        users.slice(2_900 - 100 * tier, 3_000 - 100 * tier).map((id) => [id, 30 - tier, 100 * tier + 1]),
      );
      expect(rowsOf(board)).toEqual(tiers);
      expect(board.user).toEqual({ score: 1, rank: 2_901 });
    }
  });

  it.each(['integer', 'string'])(
    'agrees with itself amid visits and erasures, with %s ids',
    async (USER_IDS) => {
      const service = await fixture.start({ USER_IDS });
      const users = idsFrom(1, 40).map((id) => (USER_IDS === 'string' ? `user-${id}` : 50_000 * id));
      const [userId, boards] = [users.at(-1), []];
      let isWriting = true;
      const write = async () => {
        for (const round of idsFrom(0, 60)) {
          await service.record(
            [userId, ...users.filter((_, index) => (index + 1) % (round % 7) === 0)],
            `-${round}d`,
          );
          if (round % 6 === 5) await service.post('/v1/users/erase', { userIds: [users[round % 5]] });
        }
        isWriting = false;
      };
      const ask = async () => {
        while (isWriting)
          boards.push(await service.report('leaderboard', { from: '-59d', limit: 40, userId }));
      };

      await Promise.all([write(), ask(), ask()]);

      expect(new Set(boards.map(({ user }) => user.score)).size).toBeGreaterThan(3);
      for (const { entries, user } of boards) {
        const scores = entries.map(({ score }) => score);
        expect(scores).toEqual(scores.toSorted((a, b) => b - a));
        expect(entries.map(({ rank }) => rank)).toEqual(scores.map((score) => scores.indexOf(score) + 1));
        expect(entries.filter((entry) => entry.userId === userId)).toEqual(
          user.score ? [{ userId, ...user }] : [],
        );
        expect(entries.filter((entry) => !users.includes(entry.userId))).toEqual([]);
      }
    },
  );
});
