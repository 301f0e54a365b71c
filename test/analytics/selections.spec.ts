import { refusal } from '../support/api';
import { callsDuring } from '../support/redis-calls';
import { useRedis } from '../support/service';
import { idsFrom, recordWorkedExample, THREE_DAYS } from '../support/worked-example';

const fixture = useRedis();

describe.each(['flat', 'sharded'])('the worked example, %s', (LAYOUT) => {
  let service;
  beforeAll(async () => {
    service = await fixture.startShared({ LAYOUT });
    await recordWorkedExample(service);
  });

  it('finds user 8 on the 17th, and not user 45', async () => {
    expect(await service.ask('/v1/users/8/days/2020-05-17')).toEqual({ active: true });
    expect(await service.ask('/v1/users/45/days/2020-5-17')).toEqual({ active: false });
  });

  it.each([
    [{ to: '2020-05-17' }, [3, 8, 23, 32]],
    [{ ...THREE_DAYS, match: 'all' }, [3, 23]],
    [THREE_DAYS, [3, 5, 8, 23, 32, 43, 54, 56, 78]],
    [{ from: '2020-05-17', to: '2020-05-20', match: 'all' }, []],
    [{ ...THREE_DAYS, minDays: 2 }, [3, 23, 32]],
    [{ ...THREE_DAYS, minDays: 4 }, []],
    [{ from: '2020-05-12', to: '2020-05-18', minPeriods: 2, period: 'week' }, [3, 23, 32]],
    [{ ...THREE_DAYS, minPeriods: 2, period: 'week', weekStart: 'sunday' }, []],
    [{ to: 'yesterday', match: 'first' }, [5, 56, 78]],
    [{ match: 'ever' }, [3, 5, 8, 23, 32, 43, 54, 56, 78]],
    [{ ...THREE_DAYS, event: 'purchase' }, []],
  ])('selects %j as %j', async (selection, users) => {
    expect(await service.list(selection)).toEqual(users);
    expect(await service.count(selection)).toBe(users.length);
  });

  it('repeats the days that it resolved', async () => {
    expect(await service.ask('/v1/active/count', { from: '-2d' })).toEqual({
      count: 8,
      from: '2020-05-18',
      to: '2020-05-20',
    });
  });

  it("gives a user's days and streaks", async () => {
    expect(await service.ask('/v1/users/32', { from: '2020-05-18' })).toEqual({
      userId: 32,
      days: ['2020-05-19'],
      firstSeen: '2020-05-17',
      lastSeen: '2020-05-19',
      currentStreak: 1,
      longestStreak: 1,
      seenEarlier: false,
      traits: {},
    });
    expect(await service.ask('/v1/users/3')).toMatchObject({ currentStreak: 3, longestStreak: 3 });
    expect(await service.ask('/v1/users/43')).toMatchObject({ currentStreak: 0, longestStreak: 1 });
    expect(await service.ask('/v1/users/45')).toMatchObject({ days: [], firstSeen: null, longestStreak: 0 });
  });

  it('describes its events and itself', async () => {
    expect(await service.ask('/v1/events')).toEqual({
      events: [{ name: 'view', firstDay: '2020-05-17', lastDay: '2020-05-19' }],
    });
    expect(await service.ask('/v1/info')).toMatchObject({
      today: '2020-05-20',
      timeZone: 'UTC',
      userIds: 'integer',
      defaultEvent: 'view',
    });
  });

  it.each([
    [{ from: '2020-05-19', to: '2020-05-17' }, 'from'],
    [{ match: 'ever', from: '2020-05-17' }, 'leave out from'],
    [{ match: 'all', minDays: 2 }, 'not both'],
    [{ minPeriods: 2 }, 'minPeriods needs period'],
    [{ period: 'week' }, 'period needs minPeriods'],
    [{ minPeriods: 2, period: 'week', minDays: 2 }, 'minPeriods takes the place'],
  ])('refuses %j', async (selection, words) => {
    expect(await service.get('/v1/active/count', selection)).toMatchObject(refusal(400, words));
  });
});

describe('a list', () => {
  it('holds user 0 alone, whose byte is not UTF-8', async () => {
    const service = await fixture.start();
    await service.record([0]);

    expect(await service.ask('/v1/active/users')).toEqual({ userIds: [0], nextCursor: null });
  });

  it('has 50 ids a page by default', async () => {
    const service = await fixture.start();
    await service.record(idsFrom(0, 51));

    expect(await service.ask('/v1/active/users')).toEqual({
      userIds: idsFrom(0, 50),
      nextCursor: expect.any(String),
    });
  });

  it('gives no cursor with its last id', async () => {
    const service = await fixture.start();
    await service.record([0, 8, 16]);

    const { userIds, nextCursor: cursor } = await service.ask('/v1/active/users', { limit: 2 });

    expect(userIds).toEqual([0, 8]);
    expect(await service.ask('/v1/active/users', { limit: 2, cursor })).toEqual({
      userIds: [16],
      nextCursor: null,
    });
    expect((await service.ask('/v1/active/users', { limit: 3 })).nextCursor).toBeNull();
  });

  it('finds scattered users in a few round trips', async () => {
    const service = await fixture.start();
    await service.record([7_001, 560_002, 730_003, 5_600_004]);

    const calls = await callsDuring(fixture.redis, async () => {
      expect(await service.list()).toEqual([7_001, 560_002, 730_003, 5_600_004]);
    });

    expect(calls.evalsha).toBeLessThanOrEqual(3);
    expect(calls.getbit).toBeUndefined();
  });

  it('stays on its day across midnight', async () => {
    const service = await fixture.start();
    await service.record([1, 2]);
    const { nextCursor: cursor } = await service.ask('/v1/active/users', { limit: 1 });

    service.clock.set('2020-05-21T00:00:01Z');
    await service.record([3]);

    expect((await service.ask('/v1/active/users', { cursor })).userIds).toEqual([2]);
    expect(await service.get('/v1/active/users', { cursor, event: 'buy' })).toMatchObject(
      refusal(400, 'cursor'),
    );
  });
});

describe('a segment', () => {
  it('takes `not` against every user of any event', async () => {
    const service = await fixture.start();
    await service.record(idsFrom(0, 100), '2020-01-01', 'signup');
    await service.record(idsFrom(0, 5));

    expect(await service.countSegment({ not: { from: 'today' } })).toBe(95);
  });

  it('keeps users past the end of the set that it subtracts', async () => {
    const service = await fixture.start();
    await service.record([1, 3, 5, 8, 900], '2020-05-18');
    await service.record([1, 2, 4, 6, 8], '2020-05-19');
    const [monday, tuesday] = ['2020-05-18', '2020-05-19'].map((day) => ({ from: day, to: day }));

    expect(await service.listSegment({ and: [monday, { not: tuesday }] })).toEqual([3, 5, 900]);
    expect(await service.listSegment({ xor: [monday, tuesday] })).toEqual([2, 3, 4, 5, 6, 900]);
    expect(await service.listSegment({ xor: [monday, monday] })).toEqual([]);
  });

  it('does not let a missing `from` mean today', async () => {
    const service = await fixture.start();
    const segment = { and: [{ from: '-7d' }, { not: { event: 'purchase' } }] };

    expect(await service.post('/v1/segments/count', { segment })).toMatchObject(
      refusal(400, 'segment.and[1].not.from'),
    );
  });
});
