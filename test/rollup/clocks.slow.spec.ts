import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bodyOf, refusal } from '../support/api';
import { Command, runCommand } from '../support/command';
import { upload } from '../support/import';
import { NOW, TestClock, useRedis } from '../support/service';

const fixture = useRedis();

const DAY_MS = 86_400_000;
const KEEP = { KEEP_DAYS: '90' };
const later = (days, time = NOW) => new Date(Date.parse(time) + days * DAY_MS).toISOString();
const dateOf = (time) => time.slice(0, 10);
const dayNumber = (date) => Date.parse(date) / DAY_MS;
const info = (api) => api.ask('/v1/info');
const run = async (api) => bodyOf(await api.post('/v1/rollups/run'));
const storedDays = async (api) => (await api.ask('/v1/storage')).events[0].days;
const bitcount = (key) => fixture.redis.client.bitcount(key);
const logsOn = (service, pattern) => service.logs.filter((line) => pattern.test(line));

/** User n came n days ago, and on no other day. */
async function startWithDays(days, settings = KEEP, time = NOW) {
  const service = await fixture.start(settings, new TestClock(time));
  const rows = Array.from({ length: days }, (_, index) => `${index + 1},${dateOf(later(-index - 1, time))}`);
  bodyOf(await upload(service, ['user_id,date', ...rows].join('\n')));
  await service.tick();
  return service;
}

async function restart(time, settings = KEEP) {
  await fixture.stopServices();
  const service = await fixture.start(settings, new TestClock(time));
  await service.tick();
  return service;
}

/** Lets time pass, with a check every few hours. */
async function pass(service, days) {
  const end = service.clock.now() + days * DAY_MS;
  while (service.clock.now() < end) {
    service.clock.set(new Date(Math.min(end, service.clock.now() + DAY_MS / 2)).toISOString());
    await service.tick();
  }
}

async function jump(service, time) {
  service.clock.jump(time);
  await service.tick();
}

describe('a clock that jumps', () => {
  it.each([
    ['a year ahead', 365, 'forward by 365 days'],
    ['over midnight', 0.75, 'forward by 18 hours'],
    ['a year back', -365, 'back by 365 days'],
  ])('%s and returns drops nothing, and all works as before', async (_, days, words) => {
    const service = await startWithDays(90, { ...KEEP, PACK_AFTER_DAYS: '2' });

    await jump(service, later(days));
    await jump(service, NOW);

    expect(logsOn(service, /jumped/)[0]).toContain(`warn: The clock jumped ${words}`);
    expect([await storedDays(service), (await info(service)).firstKeptDay]).toEqual([90, null]);
    expect(await service.ask('/v1/rollups/month_loginOnce')).toMatchObject({ count: 30, precomputed: true });
    expect(await bitcount('month_loginOnce')).toBe(30);
    await pass(service, 0.5);
    expect(await storedDays(service)).toBe(89);
  });

  it('drops nothing through days of wrong midnights, a restart and a run', async () => {
    const service = await startWithDays(80);
    await jump(service, later(365));
    await pass(service, 2);

    const restarted = await restart(later(367));
    await pass(restarted, 4);
    await run(restarted);

    expect(await storedDays(restarted)).toBe(80);
  });

  it('is believed after an hour for each day, as when the machine has slept', async () => {
    const service = await startWithDays(80);
    await jump(service, later(30));
    const { nextDrop } = await info(service);
    expect(nextDrop).toEqual({ on: dateOf(later(31)), days: 21, firstKeptDay: dateOf(later(-59)) });

    await pass(service, 1.2);
    expect(await storedDays(service)).toBe(80);
    await pass(service, 0.1);
    expect(await storedDays(service)).toBe(59);
  });

  it('every night, as on a machine that mostly sleeps, still drops a day each day', async () => {
    const service = await startWithDays(90);

    for (const day of [1, 2, 3]) {
      await jump(service, later(day - 0.25));
      await pass(service, 0.25);
      expect(await storedDays(service)).toBe(90 - day);
    }
  });

  it('packs nothing, not even in a run', async () => {
    const service = await startWithDays(3, { PACK_AFTER_DAYS: '40' });
    await service.record([900_000], 'yesterday');
    service.clock.jump(later(365));

    await run(service);
    await jump(service, NOW);

    expect(await fixture.redis.client.keys('rollcall:packed:*')).toEqual([]);
    expect(await bitcount('month_loginOnce')).toBe(4);
  });

  it('is noticed by the real service', async () => {
    await startWithDays(80);
    const CLOCK_FILE = join(fixture.redis.directory, 'clock');
    writeFileSync(CLOCK_FILE, NOW);
    const NODE_OPTIONS = `--require "${require.resolve('../support/file-clock.cjs')}"`;
    const settings = { ...KEEP, REDIS_URL: fixture.redis.url, CLOCK_FILE, NODE_OPTIONS };
    const command = new Command([], settings);
    const api = await command.api();

    writeFileSync(CLOCK_FILE, later(365), { flag: 'r+' });
    await run(api);
    expect((await runCommand(['rollup'], settings)).code).toBe(0);

    expect(await storedDays(api)).toBe(80);
    expect((await command.stop()).stderr).toContain('The clock jumped forward by 365 days');
  });

  it('leaves no snapshot or rollup of the future', async () => {
    const service = await startWithDays(10, {});
    const json = { segment: { from: '-7d', to: 'yesterday' }, rollup: true };
    bodyOf(await service.send('PUT', '/v1/saved-segments/week', { json }));
    const counts = () => Promise.all(['rollcall:rollup:week', 'month_loginOnce'].map(bitcount));

    for (const days of [30, 1]) {
      await jump(service, later(days));
      expect(await counts()).toEqual(days === 30 ? [0, 0] : [6, 10]);
      service.clock.jump(NOW);
      expect((await service.ask('/v1/rollups')).snapshots).toMatchObject([{ current: false }]);
      await service.tick();

      expect(await counts()).toEqual([7, 10]);
      const { rollups, snapshots } = await service.ask('/v1/rollups');
      expect([...rollups, ...snapshots]).toMatchObject(Array(3).fill({ current: true, lastError: null }));
    }
  });

  it('does not keep the next midnight from taking in the days of other programs', async () => {
    const service = await startWithDays(3, {});
    await jump(service, later(30));
    await jump(service, NOW);
    await fixture.redis.client.setbit('user:view:2020-1-1', 9, 1);

    await pass(service, 0.5);

    expect(await service.list({ match: 'ever' })).toEqual([1, 2, 3, 9]);
  });
});

describe('a start', () => {
  it('with a clock a year ahead drops nothing at its midnights, and nothing is frozen afterwards', async () => {
    await startWithDays(90);
    const wrong = await restart(later(365.49));
    await pass(wrong, 3);
    expect(logsOn(wrong, /^warn: The clock says 2021-05-20.*last ran at 2020-05-20/)).toHaveLength(1);

    await jump(wrong, NOW);
    expect(await storedDays(wrong)).toBe(90);
    await pass(wrong, 0.5);
    expect(await storedDays(wrong)).toBe(89);
  });

  it('after a month off builds the rollups at once, and drops at midnight', async () => {
    await startWithDays(80);

    const service = await restart(later(30));

    expect(await service.ask('/v1/rollups/month_loginOnce')).toMatchObject({ count: 0, precomputed: true });
    expect((await info(service)).nextDrop).toMatchObject({ on: dateOf(later(31)), days: 21 });
    await pass(service, 0.5);
    expect(await storedDays(service)).toBe(59);
  });

  it('after a year off catches up, however often it is restarted', async () => {
    await startWithDays(80);

    for (const day of [365, 366, 367, 368]) await restart(later(day));
    const service = await restart(later(369));
    await pass(service, 0.5);

    expect(await storedDays(service)).toBe(0);
  });

  it.each([
    ['a month', 30, 60],
    ['a year', 365, 80],
  ])('after %s (%i days) off keeps %i of 80 days in a run', async (_, off, left) => {
    await startWithDays(80);
    const service = await restart(later(off));

    await run(service);

    expect(await storedDays(service)).toBe(left);
  });

  it('doubts a wrong clock in a store that has no note of the time yet', async () => {
    await startWithDays(80);
    await fixture.redis.client.hdel('rollcall:rollup-runs', 'clock');
    const wrong = await restart(later(365.49));

    await pass(wrong, 1);

    expect(await storedDays(wrong)).toBe(80);
  });

  it('says what a mistyped KEEP_DAYS will drop and when, and the drop is logged', async () => {
    await startWithDays(380, { KEEP_DAYS: '400' });

    const service = await restart(NOW, { KEEP_DAYS: '40' });

    expect((await info(service)).nextDrop).toEqual({
      on: '2020-05-21',
      days: 341,
      firstKeptDay: '2020-04-11',
    });
    await pass(service, 1.5);
    await service.tick();
    expect(logsOn(service, /KEEP_DAYS/)).toEqual([
      'warn: KEEP_DAYS=40 will drop 341 days for good at the start of 2020-05-21: all before 2020-04-11',
      'warn: KEEP_DAYS=40 dropped 341 days of 1 event, from 2019-05-06 to 2020-04-10',
      'info: KEEP_DAYS=40 will drop 1 day for good at the start of 2020-05-22: all before 2020-04-12',
      'info: KEEP_DAYS=40 dropped 1 day of 1 event, from 2020-04-11 to 2020-04-11',
      'info: KEEP_DAYS=40 will drop 1 day for good at the start of 2020-05-23: all before 2020-04-13',
    ]);
  });
});

describe("a replica whose clock differs from Redis's", () => {
  it.each([365, 1, -1])("by %i days drops nothing, and leaves the others' rollups alone", async (days) => {
    const now = new Date().toISOString();
    const right = await startWithDays(80, KEEP, now);
    const wrong = await fixture.start(KEEP, new TestClock(later(days, now)));
    const windowOf = async () => (await right.ask('/v1/rollups')).rollups[1];

    await right.tick();
    await pass(wrong, days > 0 ? 9 : 0.01);

    expect(await windowOf()).toMatchObject({ current: true });
    expect((await info(wrong)).nextDrop?.days ?? 0).toBe(0);
    await run(wrong);
    expect(await storedDays(right)).toBe(80);
    expect(logsOn(wrong, /ahead of Redis's/)).toHaveLength(days > 0 ? 1 : 0);
  });
});

it("frees a killed runner's lock that Redis's own clock has prolonged", async () => {
  const service = await fixture.start();
  await fixture.redis.client.set('rollcall:rollup-lock', 'killed', 'PX', 365 * DAY_MS);

  await service.tick();

  expect(await fixture.redis.client.pttl('rollcall:rollup-lock')).toBeLessThanOrEqual(15_000);
});

describe.each(['flat', 'sharded'])('a %s store whose first kept day lies in the future', (LAYOUT) => {
  const harm = () => fixture.redis.client.set('rollcall:first-kept-day', dayNumber('2021-02-19'));

  it('has all its days again at the next start, if none was dropped', async () => {
    await startWithDays(80, { LAYOUT });
    await harm();

    const service = await restart(NOW, { LAYOUT });

    expect((await info(service)).firstKeptDay).toBeNull();
    expect(await service.count({ from: '-80d' })).toBe(80);
  });

  it('has them again too if that day is only later than KEEP_DAYS gives', async () => {
    await startWithDays(20, { LAYOUT });
    await fixture.redis.client.set('rollcall:first-kept-day', dayNumber('2020-04-15'));

    const service = await restart(NOW, { LAYOUT, KEEP_DAYS: '400' });

    expect(await service.count({ from: '-89d' })).toBe(20);
  });

  it('counts from the last dropped day on, and refuses what needs the others', async () => {
    await startWithDays(80, { LAYOUT });
    // With nothing to doubt the clock by, this run does what a wrong clock did to the store.
    await fixture.redis.client.del('rollcall:rollup-runs');
    await run(await restart(later(365), { ...KEEP, LAYOUT }));
    await fixture.redis.client.hdel('rollcall:rollup-runs', 'clock');

    const service = await restart(NOW, { ...KEEP, LAYOUT });
    await service.record([1, 100]);

    expect(logsOn(service, /^warn: The first kept day was 2021-02-19.*now 2020-05-20/)).toHaveLength(1);
    expect([await service.count(), await service.list({ match: 'first' })]).toEqual([2, [100]]);
    expect((await service.ask('/v1/users/1/events')).events).toEqual([
      { name: 'view', days: ['2020-05-20'], seenEarlier: true },
    ]);
    expect(await service.ask('/v1/users/1')).toMatchObject({ days: ['2020-05-20'], seenEarlier: true });
    expect(await service.get('/v1/rollups/month_loginOnce')).toMatchObject(refusal(400, 'KEEP_DAYS'));
    expect((await run(service)).rollups[1]).toMatchObject({
      current: false,
      lastError: expect.stringContaining('KEEP_DAYS'),
    });
    await pass(service, 29.5);
    expect(await service.ask('/v1/rollups/month_loginOnce')).toMatchObject({ count: 2, precomputed: true });
  });
});
