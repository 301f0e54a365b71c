import { refusal } from '../support/api';
import { daysBetween } from '../support/model';
import { TestClock, useRedis } from '../support/service';

const fixture = useRedis();

const DECEMBER = { from: '2019-12-01', to: '2019-12-31' };

let service;
beforeAll(async () => {
  service = await fixture.startShared();
  for (const day of ['2019-12-17', '2019-12-19', '2019-12-23']) await service.record([1], day);
  for (const day of daysBetween('2019-12-29', '2020-01-02')) await service.record([2], day, 'play');
});

describe('minDays within some days', () => {
  it('selects a user whose days lie close enough', async () => {
    expect(await service.list({ ...DECEMBER, minDays: 3, within: 7 })).toEqual([1]);
    expect(await service.list({ ...DECEMBER, minDays: 3, within: 6 })).toEqual([]);
  });

  it('counts only days of the range, even if it is shorter than the window', async () => {
    const short = { from: '2019-12-18', to: '2019-12-23', within: 30 };

    expect(await service.count({ ...short, minDays: 2 })).toBe(1);
    expect(await service.count({ ...short, minDays: 3 })).toBe(0);
  });

  it('rolls with the window of the active report', async () => {
    const { points } = await service.report('active', {
      from: '2019-12-23',
      to: '2019-12-24',
      window: 7,
      minDays: 3,
    });

    expect(points.map(({ count }) => count)).toEqual([1, 0]);
  });
});

describe('minStreak', () => {
  it('selects a user with so many days in a row inside the range', async () => {
    expect(await service.list({ event: 'play', ...DECEMBER, minStreak: 3 })).toEqual([2]);
    expect(await service.list({ event: 'play', ...DECEMBER, minStreak: 4 })).toEqual([]);
    expect(await service.listSegment({ event: 'play', from: '2019-12-01', minStreak: 5 })).toEqual([2]);
  });

  it('counts nobody in a range that is shorter than the streak', async () => {
    expect(await service.count({ event: 'play', from: '2019-12-30', to: '2019-12-31', minStreak: 3 })).toBe(
      0,
    );
  });
});

it.each([
  ['/v1/active/count', { within: 7 }, 'within needs minDays'],
  ['/v1/active/count', { minDays: 8, within: 7 }, 'minDays (8) must not be more than within (7)'],
  ['/v1/active/count', { minStreak: 3, minDays: 2 }, 'minStreak takes the place'],
  ['/v1/active/count', { minStreak: 3, match: 'ever' }, 'minStreak takes the place'],
  ['/v1/reports/active', { minDays: 2 }, 'minDays needs window'],
  ['/v1/reports/active', { minDays: 8, window: 7 }, 'must not be more than window'],
])('%s refuses %j', async (path, query, words) => {
  expect(await service.get(path, query)).toMatchObject(refusal(400, words));
});

it("leaves tomorrow out of a user's current streak", async () => {
  const own = await fixture.start({}, new TestClock('2020-05-20T12:00:00Z'));
  for (const day of daysBetween('2020-05-14', '2020-05-21')) await own.record([1], day);

  expect(await own.ask('/v1/users/1')).toMatchObject({ currentStreak: 7, longestStreak: 8 });
});
