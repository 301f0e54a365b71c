import { refusal } from '../support/api';
import { runCommand } from '../support/command';
import { eventually } from '../support/eventually';
import { daysBetween } from '../support/model';
import { TestClock, useRedis } from '../support/service';
import { Tap } from '../support/tap';

const fixture = useRedis();

const WEEK = daysBetween('2020-05-13', '2020-05-19');
const bitcount = (key) => fixture.redis.client.bitcount(key);
const runsOfWeek = async () =>
  Number(await fixture.redis.client.hget('rollcall:rollup-runs', 'week_logined:successes'));

/** Users 1 and 2 come every day of the week, user 3 on all but one, and user 4 only today. */
async function startWithWeek(settings?) {
  const service = await fixture.start(settings);
  for (const day of WEEK) await service.record(day === '2020-05-15' ? [1, 2] : [1, 2, 3], day);
  await service.record([4]);
  await service.tick();
  return service;
}

describe('the rollups', () => {
  it('hold who came on every day of the week, and on any of the month', async () => {
    const service = await startWithWeek();

    expect(await service.ask('/v1/rollups/week_logined')).toEqual({
      name: 'week_logined',
      event: 'view',
      from: '2020-05-13',
      to: '2020-05-19',
      count: 2,
      precomputed: true,
      computedAt: '2020-05-20T12:00:00.000Z',
    });
    expect(await service.list({ limit: 1 }, '/v1/rollups/week_logined/users')).toEqual([1, 2]);
    expect(await service.list({}, '/v1/rollups/month_loginOnce/users')).toEqual([1, 2, 3]);
    expect([await bitcount('week_logined'), await bitcount('month_loginOnce')]).toEqual([2, 3]);
    expect((await service.ask('/v1/rollups')).rollups).toMatchObject([
      { name: 'week_logined', current: true, durationMs: expect.any(Number), lastError: null },
      { name: 'month_loginOnce', from: '2020-04-20', to: '2020-05-19', current: true },
    ]);
  });

  it('have a key in each shard', async () => {
    const service = await startWithWeek({ LAYOUT: 'sharded' });
    await service.record([12_000_005], 'yesterday');
    await service.tick();

    expect([await bitcount('{0}month_loginOnce'), await bitcount('{12}month_loginOnce')]).toEqual([3, 1]);
    expect(await service.ask('/v1/rollups/month_loginOnce')).toMatchObject({ count: 4, precomputed: true });
  });

  it('count nobody when one day of the week has no logins', async () => {
    const service = await startWithWeek();
    await service.delete('/v1/events/view', { from: '2020-05-16', to: '2020-05-16' });
    await service.tick();

    expect(await service.ask('/v1/rollups/week_logined')).toMatchObject({ count: 0, precomputed: true });
    expect(await bitcount('week_logined')).toBe(0);
  });

  it('forget a user who was last seen 31 days ago', async () => {
    const service = await fixture.start();
    await service.record([9], '-30d');
    await service.tick();
    expect(await bitcount('month_loginOnce')).toBe(1);

    service.clock.set('2020-05-21T00:00:00Z');
    await service.midnightJob.fireOnTick();

    await eventually(async () => expect(await bitcount('month_loginOnce')).toBe(0));
  });

  it('take a late login into the next answer, and soon into the key', async () => {
    const service = await startWithWeek();
    await service.record([3], '2020-05-15');

    expect(await service.ask('/v1/rollups/week_logined')).toMatchObject({ count: 3, precomputed: false });
    expect(await service.list({}, '/v1/rollups/week_logined/users')).toEqual([1, 2, 3]);
    await service.tick();
    expect(await service.ask('/v1/rollups/week_logined')).toMatchObject({ count: 3, precomputed: true });
    expect(await bitcount('week_logined')).toBe(3);
  });

  it("stay current through today's logins and other events", async () => {
    const service = await startWithWeek();
    await service.record([7]);
    await service.record([7], 'yesterday', 'purchase');

    expect(await service.ask('/v1/rollups/month_loginOnce')).toMatchObject({ count: 3, precomputed: true });
  });

  it.each([
    ['deleted', (client) => client.del('week_logined')],
    ['overwritten', (client) => client.set('week_logined', 'other')],
  ])('do not trust a key that was %s', async (_, spoil) => {
    const service = await startWithWeek();
    await spoil(fixture.redis.client);

    expect(await service.ask('/v1/rollups/week_logined')).toMatchObject({ count: 2, precomputed: false });
    await service.tick();
    expect(await bitcount('week_logined')).toBe(2);
  });

  it('name themselves when another is asked for', async () => {
    const service = await fixture.start();

    expect(await service.get('/v1/rollups/year')).toMatchObject(
      refusal(400, 'week_logined', 'month_loginOnce'),
    );
  });
});

describe('the schedule', () => {
  it('fires at midnight in TIME_ZONE', async () => {
    const service = await fixture.start({ TIME_ZONE: 'Asia/Kolkata' });

    expect(service.midnightJob.nextDate().toUTC().toFormat('HH:mm:ss')).toBe('18:30:00');
  });

  it('catches up at start on a midnight that it missed', async () => {
    await startWithWeek();
    await fixture.stopServices();

    const service = await fixture.start({}, new TestClock('2020-05-21T09:00Z'));

    expect(await bitcount('month_loginOnce')).toBe(4);
    expect(await service.ask('/v1/rollups/month_loginOnce')).toMatchObject({
      to: '2020-05-20',
      precomputed: true,
    });
  });

  it("takes in another program's days when midnight falls within a check", async () => {
    const tap = await Tap.before(fixture.redis);
    const clock = new TestClock('2020-05-20T23:59:59Z');
    const service = await fixture.start({ REDIS_URL: tap.url }, clock);
    await service.record([1], 'yesterday');
    await service.tick();
    await fixture.redis.client.setbit('user:view:2020-1-1', 9, 1);

    await tap.strike({
      before: /stamp:week_logined/,
      work: () => service.tick(),
      fault: () => clock.set('2020-05-21T00:00:00Z'),
    });

    expect(await service.count({ match: 'ever' })).toBe(2);
  });

  it('runs once among three replicas', async () => {
    const first = await startWithWeek();
    const replicas = [first, await fixture.start({}, first.clock), await fixture.start({}, first.clock)];
    const runs = await runsOfWeek();

    first.clock.set('2020-05-21T00:00:00Z');
    await Promise.all(replicas.map((replica) => replica.tick()));

    expect(await runsOfWeek()).toBe(runs + 1);
    expect(await bitcount('month_loginOnce')).toBe(4);
  });

  it.each([
    [
      'no midnight',
      ['2026-09-06T03:00Z', '2026-09-06T03:59:59Z'],
      '2026-09-06T04:00Z',
      '2026-09-04',
      '2026-09-05',
    ],
    [
      '23:00 twice',
      ['2026-04-05T02:00Z', '2026-04-05T03:00Z'],
      '2026-04-05T04:00Z',
      '2026-04-03',
      '2026-04-04',
    ],
  ])(
    'runs once, over ended days, when Santiago has %s',
    async (_, [evening, late], dayBreak, before, after) => {
      const service = await fixture.start({ TIME_ZONE: 'America/Santiago' }, new TestClock(evening));
      const tickAt = async (time) => {
        service.clock.set(time);
        await service.tick();
        const { to, current } = (await service.ask('/v1/rollups')).rollups[0];
        return { to, current, runs: await runsOfWeek() };
      };

      expect(await tickAt(late)).toEqual({ to: before, current: true, runs: 1 });
      expect(await tickAt(dayBreak)).toEqual({ to: after, current: true, runs: 2 });
    },
  );
});

describe('rollcall rollup', () => {
  it('builds the keys and prints their counts', async () => {
    const service = await fixture.start({}, new TestClock(new Date().toISOString()));
    await service.record([1, 2], '-3d');

    const { code, stdout } = await runCommand(['rollup'], { REDIS_URL: fixture.redis.url });

    expect([code, stdout]).toEqual([0, expect.stringMatching(/^week_logined: 0 .*\nmonth_loginOnce: 2 /)]);
    expect(await bitcount('month_loginOnce')).toBe(2);
  });
});
