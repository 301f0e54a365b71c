import { bodyOf } from '../support/api';
import { upload } from '../support/import';
import { daysBetween } from '../support/model';
import { callsDuring } from '../support/redis-calls';
import { useRedis } from '../support/service';

const fixture = useRedis();

const YEAR = daysBetween('2019-05-22', '2020-05-20');
const EVENTS = 200;
const numbers = Array.from({ length: EVENTS }, (_, n) => n);
const ANY = { event: '*', from: YEAR[0] };
const keysRead = async (work) => {
  const { strlen = 0, getbit = 0, bitfield_ro = 0 } = await callsDuring(fixture.redis, work);
  return strlen + getbit + bitfield_ro;
};

describe.each([
  ['flat', {}],
  ['sharded and packed', { LAYOUT: 'sharded', PACK_AFTER_DAYS: '2' }],
])('many events with two days each, %s', (_, settings) => {
  let service;
  /** User n did the event n on the nth day of the year, and user 500 did each of them on the day after. */
  beforeAll(async () => {
    service = await fixture.startShared({ ...settings, CACHE_MB: '0' });
    const rows = numbers.flatMap((n) => [`${n},${YEAR[n]},e${n}`, `500,${YEAR[n + 1]},e${n}`]);
    bodyOf(await upload(service, ['user_id,date,event', ...rows, '7,2020-05-10,view'].join('\n')));
    await service.tick();
  });

  it('are counted over a year by reading the keys that exist', async () => {
    const read = await keysRead(async () => expect(await service.count(ANY)).toBe(EVENTS + 1));

    expect(read).toBeLessThan(20 * EVENTS);
    const { points } = await service.report('active', ANY);
    expect(points.map(({ count }) => count)).toEqual(
      YEAR.map((day, n) => Number(n < EVENTS) + Number(n > 0 && n <= EVENTS) + Number(day === '2020-05-10')),
    );
  });

  it("give a user's events and profile by reading the keys that exist", async () => {
    const read = await keysRead(async () => {
      const { events } = await service.ask('/v1/users/500/events');
      expect(events).toEqual(
        numbers
          .map((n) => ({ name: `e${n}`, days: [YEAR[n + 1]] }))
          .sort((a, b) => (a.name < b.name ? -1 : 1)),
      );
      expect(await service.ask('/v1/users/500', ANY)).toMatchObject({
        days: YEAR.slice(1, EVENTS + 1),
        longestStreak: EVENTS,
      });
    });

    expect(read).toBeLessThan(20 * EVENTS);
  });

  it('are not read for `not`, if the user did the default event', async () => {
    const contains = async (userIds) =>
      bodyOf(
        await service.post('/v1/segments/contains', {
          segment: { not: { event: 'e3', from: YEAR[0] } },
          userIds,
        }),
      ).contains;

    expect(await keysRead(async () => expect(await contains([7])).toEqual([true]))).toBeLessThan(
      YEAR.length + 20,
    );
    expect(await contains([3, 7, 999, 4, 500])).toEqual([false, true, false, true, false]);
  });
});

it("reads another program's new day for `*` at once, and in a long question if its event is adopted", async () => {
  const service = await fixture.start({ ADOPT_EVENTS: 'adopted' });
  for (const n of numbers.slice(0, 20)) await service.record([1], 'today', `e${n}`);
  await fixture.redis.client.setbit('user:adopted:2020-5-1', 2, 1);
  await fixture.redis.client.setbit('user:e0:2020-5-1', 3, 1);

  expect(await service.list({ event: '*', from: '-29d' })).toEqual([1, 2, 3]);
  expect(await service.list(ANY)).toEqual([1, 2]);
  bodyOf(await service.post('/v1/rollups/run'));
  expect(await service.list(ANY)).toEqual([1, 2, 3]);
});
