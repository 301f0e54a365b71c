import { bodyOf, refusal } from '../support/api';
import { upload } from '../support/import';
import { callsDuring } from '../support/redis-calls';
import { NOW, TestClock, useRedis } from '../support/service';
import { Traces } from '../support/traces';
import { range, save, setTraits } from '../support/traits';

const fixture = useRedis();
const MINUTE = 60_000;
const at = (clockTime) => `2020-05-20T${clockTime}Z`;
const start = (variables?, time = NOW) =>
  fixture.start({ RECENT_HOURS: '48', ...variables }, new TestClock(time));
const online = (service, minutes?) => service.ask('/v1/active/online', { minutes });
const busyHours = async (service, query?) =>
  (await service.report('hourly', query)).points.filter(({ count }) => count > 0);

describe('online now', () => {
  it('counts the clock minute under way and those before it, whatever the event', async () => {
    const service = await start({}, at('12:00:30'));
    await service.record([1], at('11:54:59'));
    await service.record([2], at('11:55:00'), 'purchase');
    await service.record([2, 3]);
    await service.post('/v1/logins', { userId: 4, at: '2020-05-20T20:59+09:00' });
    await service.record([5], at('12:01:00'));
    await service.record([6], at('11:30:00'));
    await service.record([7], at('11:29:59'));

    expect(await online(service)).toEqual({ count: 3 });
    expect(await service.listSegment({ online: 1 })).toEqual([2, 3, 4]);
    expect(await service.listSegment({ online: 30 })).toEqual([1, 2, 3, 4, 6]);
    service.clock.set(at('12:06:00'));
    expect(await service.listSegment({ online: 5 })).toEqual([5]);
  });

  it('counts a repeat of the day, but neither a visit with only a day nor an import', async () => {
    const service = await start();
    await service.record([1, 2], 'today');
    await upload(service, `user_id,date\n3,${NOW}\n`);
    expect([await online(service), await busyHours(service)]).toEqual([{ count: 0 }, []]);

    expect(bodyOf(await service.post('/v1/logins', { userId: 1 })).added).toBe(false);
    expect(await service.listSegment({ online: 5 })).toEqual([1]);
  });

  it("counts trackers' messages at their times", async () => {
    const service = await start();
    const timestamps = [undefined, at('11:58:00'), at('09:30:00'), '2020-05-20', Date.parse(at('11:59:00'))];
    const batch = timestamps.map((timestamp, userId) => ({ type: 'page', userId, timestamp }));
    await service.send('POST', '/v1/batch', { body: JSON.stringify({ batch }) });

    expect(await service.listSegment({ online: 5 })).toEqual([0, 1, 4]);
    expect(await service.listSegment({ hour: at('09:00:00') })).toEqual([2]);
    expect(await service.count()).toBe(5);
  });

  it('gives single logins of one moment each its own minute', async () => {
    const service = await start();
    const times = ['11:00:00', '11:58:00', '11:00:00', '12:00:00'];
    await Promise.all(times.map((time, userId) => service.post('/v1/logins', { userId, at: at(time) })));

    expect(await service.listSegment({ online: 5 })).toEqual([1, 3]);
  });

  it('goes on with a list while minutes pass', async () => {
    const service = await start();
    await service.record([1, 2, 3]);
    const page = async (cursor?) =>
      bodyOf(await service.post('/v1/segments/users', { segment: { online: 5 }, limit: 2, cursor }));
    const { nextCursor } = await page();
    service.clock.set(at('12:02:00'));

    expect(await page(nextCursor)).toEqual({ userIds: [3], nextCursor: null });
  });

  it('serves as a filter, in a saved segment, in an export and for a gate', async () => {
    const service = await start();
    await service.record([1, 2, 3], 'yesterday');
    await service.record([2, 4]);
    await save(service, 'here', { segment: { online: 5 } });
    const segment = { and: [{ saved: 'here' }, { from: 'yesterday', to: 'yesterday' }] };

    const { points } = await service.report('active', { from: 'yesterday', filter: { online: 5 } });
    expect(points.map(({ count }) => count)).toEqual([1, 2]);
    expect((await service.post('/v1/segments/export', { segment })).body).toBe('user_id\n2\n');
    expect((await service.post('/v1/segments/contains', { segment, userIds: [1, 2, 4] })).body).toEqual({
      contains: [false, true, false],
    });
  });

  it("leaves the kept answers of finished days alone, and keeps yesterday's hours until a late visit", async () => {
    const service = await start();
    await service.record([1], '2020-05-19T10:00:00Z');
    await service.record([2]);
    const ask = async () => [
      await service.count({ to: 'yesterday' }),
      await service.countSegment({ hour: '2020-05-19T10:00:00Z' }),
    ];
    await ask();
    service.clock.set(at('13:01:00'));
    await service.record([3]);
    const calls = await callsDuring(fixture.redis, async () => expect(await ask()).toEqual([1, 1]));
    expect(calls.evalsha ?? 0).toBe(0);

    await service.record([4], '2020-05-19T10:30:00Z', 'purchase');
    expect(await ask()).toEqual([1, 2]);
  });

  it('shows in the info, the metrics and the storage', async () => {
    const service = await start({ LAYOUT: 'sharded' });
    await service.record([1, 2, 1_000_001]);

    expect((await service.ask('/v1/info')).recentHours).toBe(48);
    expect((await service.metrics()).rollcall_online_users).toBe(3);
    expect((await service.ask('/v1/storage')).recentBytes).toBe(4 * 125_000);
  });
});

describe('hours', () => {
  it('reports yesterday and today so far, with a filter, groups and as CSV', async () => {
    const service = await start({}, at('01:10:00'));
    await service.record([1, 2], '2020-05-19T00:59:59Z');
    await service.record([2, 3], undefined, 'purchase');
    await setTraits(service, [2], { plan: 'pro' });

    const { points, ...head } = await service.report('hourly');
    expect([head, points.length]).toEqual([{ from: '2020-05-19', to: '2020-05-20' }, 26]);
    expect([points[0], points[1], points[25]]).toEqual([
      { start: '2020-05-19T00:00:00Z', count: 2, partial: false },
      { start: '2020-05-19T01:00:00Z', count: 0, partial: false },
      { start: '2020-05-20T01:00:00Z', count: 2, partial: true },
    ]);
    expect(await busyHours(service, { filter: { event: 'view', from: '-1d' } })).toMatchObject([
      { count: 2 },
      { count: 1 },
    ]);
    expect(await service.report('hourly', { from: 'today', by: 'plan', format: 'csv' })).toBe(
      'kind,value,start,count,partial\n' +
        'value,pro,2020-05-20T00:00:00Z,0,false\nvalue,pro,2020-05-20T01:00:00Z,1,true\n' +
        'none,,2020-05-20T00:00:00Z,0,false\nnone,,2020-05-20T01:00:00Z,1,true\n',
    );
  });

  it.each([
    ['America/New_York', '2020-03-08', 23, '2020-03-08T05:00:00Z', '2020-03-09T03:00:00Z'],
    ['America/New_York', '2019-11-03', 25, '2019-11-03T04:00:00Z', '2019-11-04T04:00:00Z'],
    ['Asia/Kolkata', '2020-05-01', 24, '2020-04-30T18:30:00Z', '2020-05-01T17:30:00Z'],
    ['Asia/Kathmandu', '2020-05-01', 24, '2020-04-30T18:15:00Z', '2020-05-01T17:15:00Z'],
    ['America/Sao_Paulo', '2018-11-04', 23, '2018-11-04T03:00:00Z', '2018-11-05T01:00:00Z'],
    ['Australia/Lord_Howe', '2020-04-05', 25, '2020-04-04T13:00:00Z', '2020-04-05T12:30:00Z'],
  ])('gives %s on %s its %i hours', async (TIME_ZONE, day, hours, first, last) => {
    const service = await start({ TIME_ZONE }, new Date(Date.parse(last) + 180 * MINUTE).toISOString());
    const { points } = await service.report('hourly', { from: day, to: day });

    expect([points.length, points[0].start, points.at(-1).start]).toEqual([hours, first, last]);
  });

  it('tells apart the two hours that the clocks repeat', async () => {
    const service = await start({ TIME_ZONE: 'America/New_York' }, '2019-11-03T06:40:00Z');
    await service.record([1], '2019-11-03T01:30-04:00');
    await service.record([2], '2019-11-03T01:30-05:00');
    await service.record([3], '2019-11-03T01:38');

    expect(await service.listSegment({ hour: '2019-11-03T05:00:00Z' })).toEqual([1]);
    expect(await service.listSegment({ hour: '2019-11-03T01:00-05:00' })).toEqual([2, 3]);
    expect(await service.post('/v1/segments/count', { segment: { hour: '2019-11-03T01:00' } })).toMatchObject(
      refusal(400, 'segment.hour', 'add its offset'),
    );
  });

  it("puts a visit in the store's hour, whichever day its user's zone gives it", async () => {
    const service = await start({}, at('23:30:00'));
    await service.post('/v1/logins', { userId: 1, timeZone: 'Asia/Tokyo' });
    await service.post('/v1/logins', { userId: 2, timeZone: 'Asia/Tokyo', at: '2020-05-21T08:10' });

    expect(await busyHours(service)).toEqual([{ start: at('23:00:00'), count: 2, partial: true }]);
  });

  it('notes the hour of a user whose day is packed already', async () => {
    const service = await start({ RECENT_HOURS: '200', PACK_AFTER_DAYS: '2' });
    await service.record([7, 900_000], '2020-05-15', 'order');
    await service.post('/v1/rollups/run');
    await service.record([7, 8], '2020-05-15T10:00:00Z', 'order');

    expect((await service.ask('/v1/storage')).events[0].packedDays).toBe(1);
    expect(await service.listSegment({ hour: '2020-05-15T10:00:00Z' })).toEqual([7, 8]);
    expect(await service.list({ event: 'order', to: '2020-05-15' })).toEqual([7, 8, 900_000]);
  });

  it('leaves out, and refuses, the hours that are no longer kept', async () => {
    const service = await start({ RECENT_HOURS: '2' }, at('12:10:00'));
    const { points } = await service.report('hourly');

    expect(points.map((point) => point.start)).toEqual(['10:00:00', '11:00:00', '12:00:00'].map(at));
    expect(await service.post('/v1/segments/count', { segment: { hour: at('09:00:00') } })).toMatchObject(
      refusal(400, 'segment.hour', 'RECENT_HOURS=2', at('10:00:00')),
    );
  });
});

describe('their keys', () => {
  const lifetimes = async () => {
    const { client } = fixture.redis;
    const keys = [...(await client.keys('*rollcall:minute:*')), ...(await client.keys('*rollcall:hour:*'))];
    return Object.fromEntries(
      await Promise.all(keys.map(async (key) => [key, Math.round((await client.pttl(key)) / MINUTE)])),
    );
  };

  it('expire ten minutes after the last question that may name them, also once they have grown or shrunk', async () => {
    const service = await start({ RECENT_HOURS: '2' });
    await service.record([1]);
    await service.record(range(5_000, 100_000));
    await service.record([9_000_000]);
    await service.post('/v1/users/erase', { userIds: [9_000_000] });
    await service.record([2], at('10:20:00'));
    await service.record([3], at('08:59:00'));
    await service.record([4], at('14:00:00'));

    expect(await lifetimes()).toEqual({
      'rollcall:minute:2020-05-20T12:00:00Z': 41,
      'rollcall:hour:2020-05-20T10:00:00Z': 70,
      'rollcall:hour:2020-05-20T12:00:00Z': 190,
      'rollcall:hour:2020-05-20T14:00:00Z': 310,
    });
    expect(await online(service)).toEqual({ count: 5_001 });
  });

  it('live longer once the setting is raised, and the hours that had expired stay unknown', async () => {
    await (await start({ RECENT_HOURS: '2' })).record([1], at('10:20:00'));
    await fixture.stopServices();
    const service = await start({ RECENT_HOURS: '10' });

    expect(await lifetimes()).toEqual({ 'rollcall:hour:2020-05-20T10:00:00Z': 550 });
    service.clock.set(at('15:00:00'));
    expect((await service.report('hourly')).points[0]).toEqual({
      start: at('10:00:00'),
      count: 1,
      partial: false,
    });
  });

  it.each([{ USER_IDS: 'integer' }, { USER_IDS: 'string', LAYOUT: 'sharded' }])(
    'lose an erased user, even by a replica without the setting and with another clock, with %j',
    async (variables) => {
      const service = await start(variables);
      for (const time of [undefined, '2020-05-19T03:00:00Z', at('12:30:00')]) await service.record([0], time);
      await service.record([1]);
      const traces = new Traces(fixture.redis.client);
      expect(await traces.bitmapsWith(0)).toHaveLength(6);
      const other = await fixture.start(variables, new TestClock('2020-06-30T00:00:00Z'));
      await other.post('/v1/users/erase', { userIds: [0] });

      expect(await traces.bitmapsWith(0)).toEqual([]);
      expect(await online(service)).toEqual({ count: 1 });
    },
  );

  it.each([1, 5_000])('take no user who is being erased, from a batch of %i', async (size) => {
    const service = await start();
    await service.record([9_000]);
    await fixture.redis.client.hset('rollcall:erasing', 0, 'token');
    await service.record(range(size));

    expect(await online(service)).toEqual({ count: size });
  });
});

describe('refusals', () => {
  it('name the setting where it is missing, and such a store gets no key and no newer format', async () => {
    const service = await fixture.start();
    await service.record([1]);
    const replies = [
      await service.get('/v1/active/online'),
      await service.get('/v1/reports/hourly'),
      await service.get('/v1/reports/active', { filter: { online: 5 } }),
      await service.post('/v1/segments/count', { segment: { not: { hour: NOW } } }),
    ];

    expect(replies).toMatchObject(replies.map(() => refusal(400, 'RECENT_HOURS')));
    expect((await service.ask('/v1/info')).recentHours).toBeNull();
    expect(await service.metrics()).not.toHaveProperty('rollcall_online_users');
    expect(await fixture.redis.client.keys('*2020-05-20T*')).toEqual([]);
    expect(JSON.parse(await fixture.redis.client.get('rollcall:format')).version).toBe(1);
  });

  it('name the field and its rule', async () => {
    const service = await start({ TIME_ZONE: 'Asia/Kolkata' });
    const count = (segment) => service.post('/v1/segments/count', { segment });

    for (const minutes of [0, 31, 1.5, '5', null])
      expect(await count({ online: minutes })).toMatchObject(refusal(400, 'segment.online', '30'));
    expect(await service.get('/v1/active/online', { minutes: 31 })).toMatchObject(
      refusal(400, 'minutes', '30'),
    );
    expect(await count({ online: 5, event: 'view' })).toMatchObject(refusal(400, 'Unknown field', 'event'));
    expect(await count({ hour: at('10:00:00') })).toMatchObject(refusal(400, 'segment.hour', at('09:30:00')));
    for (const hour of ['2020-05-20', 'noon', 10, '1000-01-01T00:00Z'])
      expect(await count({ hour })).toMatchObject(refusal(400, 'segment.hour'));
    await expect(start({ RECENT_HOURS: '841' })).rejects.toThrow(
      'RECENT_HOURS must be a whole number from 1 to 840',
    );
  });
});
