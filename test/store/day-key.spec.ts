import { refusal } from '../support/api';
import { runCommand } from '../support/command';
import { useRedis } from '../support/service';

const fixture = useRedis();

const setbits = (bit, ...keys) => Promise.all(keys.map((key) => fixture.redis.client.setbit(key, bit, 1)));
const warningsOf = (service) => service.logs.filter((line) => /^warn: .*DAY_KEY/.test(line));

const BITMAPIST = { DAY_KEY: 'trackist_{event}_{YYYY}-{M}-{D}', DEFAULT_EVENT: 'active' };
const NOT_DAYS = ['W2020-20', '2020-5', '2020-5-17-10'].map((end) => `trackist_active_${end}`);
NOT_DAYS.push('trackist_bitop_AND_trackist_active_2020-5-17-trackist_active_2020-5-7');
NOT_DAYS.push('trackist_bitop_NOT_trackist_active_2020-5-17');

describe('DAY_KEY', () => {
  it.each([
    [{ DAY_KEY: 'dau:{YYYY}-{MM}-{DD}' }, 'dau:2020-05-07', 'dau:2020-05-20'],
    [{ DAY_KEY: 'login:{YYYY}{MM}{DD}' }, 'login:20200507', 'login:20200520'],
    [{ DAY_KEY: '{D}.{M}.{YYYY} [{event}]*', KEY_PREFIX: 'a:' }, 'a:7.5.2020 [view]*', 'a:20.5.2020 [view]*'],
    [BITMAPIST, 'trackist_active_2020-5-7', 'trackist_active_2020-5-20'],
  ])('%j reads, writes, rolls up and erases in place', async (settings, earlier, today) => {
    const { client } = fixture.redis;
    await setbits(8, earlier, ...NOT_DAYS);
    const service = await fixture.start(settings);
    expect(service.logs).toContainEqual(expect.stringMatching(/^info: Adopted 1 day key /));

    await service.record([9]);
    await service.record([7], 'today', 'buy');
    await setbits(10, today);

    expect(await client.getbit(today, 9)).toBe(1);
    expect([await service.list(), await service.list({ event: 'buy' })]).toEqual([[9, 10], [7]]);
    expect(await service.list({ match: 'ever' })).toEqual([8, 9, 10]);
    expect(await service.ask('/v1/rollups/month_loginOnce')).toMatchObject({ count: 1, precomputed: true });

    await service.post('/v1/users/erase', { userIds: [8] });
    expect(await client.exists(earlier)).toBe(0);
    expect(await Promise.all(NOT_DAYS.map((key) => client.getbit(key, 8)))).toEqual([1, 1, 1, 1, 1]);
  });

  it.each([
    ['dau:{YYYY}{M}{D}', 'two days or events could share a key'],
    ['{event}{M}-{D}-{YYYY}', 'two days or events could share a key'],
    ['dau:{M}{YYYY}{D}', 'two days or events could share a key'],
    ['dau:{MM}-{DD}', 'one each of {YYYY}'],
    ['dau:{yyyy}-{MM}-{DD}', 'no other braces'],
    ['{event}:{event}:{YYYY}-{M}-{D}', 'at most one {event}'],
    ['user:buy:{YYYY}-{MM}-{DD}', 'keys of the event buy'],
    ['rollcall:summary:{event}:{YYYY}-{MM}-{DD}', 'outside rollcall:'],
  ])('refuses %s', async (DAY_KEY, message) => {
    await expect(fixture.start({ DAY_KEY })).rejects.toThrow(message);
  });

  it("refuses an event whose key would be one of Rollcall's own", async () => {
    const service = await fixture.start({ DAY_KEY: '{event}:{YYYY}-{MM}-{DD}' });

    expect(await service.post('/v1/logins', { userId: 1, event: 'rollcall:summary:view' })).toMatchObject(
      refusal(400, 'choose another name'),
    );
  });

  it.each([
    [{}, 'DAY_KEY=dau:{YYYY}-{M}-{D}, not user:'],
    [{ DAY_KEY: 'dau:{YYYY}-{M}-{D}', DEFAULT_EVENT: 'open' }, 'DEFAULT_EVENT=view, not open'],
  ])('is stored with the data, which then refuses %j', async (settings, message) => {
    await (await fixture.start({ DAY_KEY: 'dau:{YYYY}-{M}-{D}' })).record([8]);

    await expect(fixture.start(settings)).rejects.toThrow(message);
  });
});

describe('keys that look like days but do not match', () => {
  it('are named at every start and run, with a DAY_KEY that then reads them all', async () => {
    await setbits(1, 'user:view:2019-12-05');
    await setbits(2, 'user:view:2019-12-25');
    await fixture.start();

    const service = await fixture.start();
    await service.post('/v1/rollups/run');

    const warning =
      'warn: Not reading 1 day key such as user:view:2019-12-05. DAY_KEY=user:{event}:{YYYY}-{MM}-{DD} would read them';
    expect(warningsOf(service)).toEqual([warning, warning]);
    await fixture.stopServices();
    const advised = await fixture.start({ DAY_KEY: 'user:{event}:{YYYY}-{MM}-{DD}' });
    expect(await advised.list({ match: 'ever' })).toEqual([1, 2]);
    expect(warningsOf(advised)).toEqual([]);
  });

  it('are named when ADOPT_EVENTS finds nothing', async () => {
    await setbits(1, 'dau:2020-05-17', 'user:123:2020-5-17');

    expect(warningsOf(await fixture.start({ ADOPT_EVENTS: 'dau' }))).toEqual([
      expect.stringContaining('ADOPT_EVENTS names "dau", but no key of it matches'),
      expect.stringContaining('DAY_KEY=dau:{YYYY}-{MM}-{DD} would read them, as the days of view'),
    ]);
  });

  it.each([
    [['act:26-04-2020', 'act:03-05-2020'], ['act:{DD}-{MM}-{YYYY}']],
    [['act:04262020', 'act:05032020'], ['act:{MM}{DD}{YYYY}']],
    [['act:3.5.2020'], ['act:{D}.{M}.{YYYY}', 'act:{M}.{D}.{YYYY}']],
  ])('are named when the year comes last: %j', async (keys, patterns) => {
    await setbits(1, ...keys);

    const warnings = warningsOf(await fixture.start());

    expect(warnings.map((warning) => /DAY_KEY=(\S+)/.exec(warning)[1])).toEqual(patterns);
  });

  it('are neither suggested nor adopted if they are HyperLogLogs', async () => {
    await fixture.redis.client.pfadd('dau:2020-05-17', 'a', 'b');

    expect(warningsOf(await fixture.start())).toEqual([]);
    await expect(fixture.start({ DAY_KEY: 'dau:{YYYY}-{MM}-{DD}' })).rejects.toThrow(
      'dau:2020-05-17 is a HyperLogLog',
    );
  });

  it('come with a warning if they may be counters', async () => {
    await fixture.redis.client.set('dau:2020-05-17', 1523);

    expect(warningsOf(await fixture.start())).toEqual([expect.stringContaining('if it is a counter')]);
    await fixture.stopServices();
    expect(warningsOf(await fixture.start({ DAY_KEY: 'dau:{YYYY}-{MM}-{DD}' }))).toEqual([
      expect.stringContaining('If they are counters'),
    ]);
  });

  it('are shown by `rollcall inspect`, which writes nothing', async () => {
    await setbits(
      1,
      'trackist_active_2020-5-17',
      'trackist_song:played_2020-5-7',
      'login:20200517',
      ...NOT_DAYS,
    );
    const before = await fixture.redis.snapshot();

    const { code, stdout } = await runCommand(['inspect'], { REDIS_URL: fixture.redis.url });

    expect(code).toBe(0);
    expect(stdout.match(/DAY_KEY=\S+ would.*/g)).toEqual([
      `DAY_KEY=${BITMAPIST.DAY_KEY} would read them, with ADOPT_EVENTS=active,song:played`,
      'DAY_KEY=login:{YYYY}{MM}{DD} would read them, as the days of view',
    ]);
    expect(await fixture.redis.snapshot()).toEqual(before);
  });
});
