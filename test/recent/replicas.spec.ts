import { refusal } from '../support/api';
import { TestClock, useRedis } from '../support/service';

const fixture = useRedis();
const at = (clockTime) => `2020-05-20T${clockTime}:00Z`;
const formatOf = async () => JSON.parse(await fixture.redis.client.get('rollcall:format'));
/** As an hour after the last replica with that setting has stopped. */
const letLapse = (hours) => fixture.redis.client.zadd('rollcall:wanted-hours', 'XX', 1, hours);

describe.each(['flat', 'sharded'])('replicas of a %s store', (LAYOUT) => {
  it('note the times of visits once any of them has the setting, by every door', async () => {
    const clock = new TestClock(at('12:00'));
    const without = await Promise.all([1, 2, 3].map(() => fixture.start({ LAYOUT }, clock)));
    for (const replica of without) await replica.record([9, 2_000_009]);
    const service = await fixture.start({ LAYOUT, RECENT_HOURS: '24' }, clock);
    clock.set(at('12:10'));
    await without[0].post('/v1/logins', { userId: 1 });
    const { body } = await without[1].post('/v1/logins/batch', { userIds: [2, 2_000_002, 5_000_002] });
    await without[2].send('POST', '/v1/batch', { body: '{"batch":[{"type":"page","userId":3}]}' });

    expect(await service.listSegment({ online: 5 })).toEqual([1, 2, 3, 2_000_002, 5_000_002]);
    expect([body.recentHours, (await formatOf()).version]).toEqual([24, 3]);
    expect(await without[0].get('/v1/active/online')).toMatchObject(refusal(400, 'RECENT_HOURS'));
  });
});

it('says that the times before the setting are unknown, in a store that had visits', async () => {
  const clock = new TestClock(at('12:20'));
  await (await fixture.start({}, clock)).record([1]);
  const service = await fixture.start({ RECENT_HOURS: '24' }, clock);
  await service.record([2]);
  const warnings = [`The times of visits are complete from ${at('12:30')} on; earlier ones may be missing`];

  expect(await service.ask('/v1/active/online')).toEqual({ count: 1, warnings });
  expect(await service.metrics()).not.toHaveProperty('rollcall_online_users');
  clock.set(at('12:35'));
  await service.record([3]);
  expect(await service.ask('/v1/active/online')).toEqual({ count: 1 });
  clock.set(at('14:00'));
  expect(await service.report('hourly')).toMatchObject({
    points: [
      { start: at('12:00'), count: 2, partial: true },
      { start: at('13:00'), count: 0, partial: false },
      { start: at('14:00'), count: 0, partial: true },
    ],
    warnings,
  });
  expect(await service.post('/v1/segments/count', { segment: { hour: at('11:00') } })).toMatchObject(
    refusal(400, 'first known hour', at('12:00')),
  );
});

it('stops noting once no replica has the setting, and knows of the gap when it returns', async () => {
  const clock = new TestClock(at('10:00'));
  await (await fixture.start({ RECENT_HOURS: '24' }, clock)).record([1]);
  await fixture.stopServices();
  const without = await fixture.start({}, clock);
  await without.tick();
  expect((await formatOf()).recent.hours).toBe(24);

  await letLapse(24);
  await without.tick();
  clock.set(at('11:30'));
  expect((await without.post('/v1/logins/batch', { userIds: [2] })).body).toEqual({
    day: '2020-05-20',
    received: 1,
  });
  expect(await fixture.redis.client.keys('*T11*')).toEqual([]);

  clock.set(at('12:00'));
  const service = await fixture.start({ RECENT_HOURS: '24' }, clock);
  expect((await service.report('hourly')).points).toEqual([{ start: at('12:00'), count: 0, partial: true }]);
});

it('keeps the hours for as long as the replica with the highest setting asks', async () => {
  const clock = new TestClock(at('12:00'));
  const short = await fixture.start({ RECENT_HOURS: '1' }, clock);
  const long = await fixture.start({ RECENT_HOURS: '24' }, clock);
  await short.tick();
  await short.record([1]);
  expect(Math.round((await fixture.redis.client.ttl(`rollcall:hour:${at('12:00')}`)) / 3600)).toBe(25);

  await long.stop();
  await letLapse(24);
  await short.tick();
  expect((await formatOf()).recent.hours).toBe(1);
});

it('lowers the hours to the highest setting that is left, whichever replica notices', async () => {
  const clock = new TestClock(at('02:10'));
  await (await fixture.start({ RECENT_HOURS: '48' }, clock)).record([1, 2, 3]);
  await fixture.stopServices();
  clock.set(at('12:10'));
  const replicas = [];
  for (const RECENT_HOURS of ['', '2', '24']) replicas.push(await fixture.start({ RECENT_HOURS }, clock));
  await letLapse(48);
  for (const replica of replicas) await replica.tick();

  expect((await formatOf()).recent.hours).toBe(24);
  expect(await replicas[2].listSegment({ hour: at('02:00') })).toEqual([1, 2, 3]);
});

it("does not take the hours before the first start for empty, beside another program's days", async () => {
  await fixture.redis.client.setbit('user:view:2020-5-19', 7, 1);
  const service = await fixture.start({ RECENT_HOURS: '48' }, new TestClock(at('12:10')));

  expect(await service.report('hourly')).toMatchObject({
    points: [{ start: at('12:00'), count: 0, partial: true }],
    warnings: [expect.stringContaining(at('12:15'))],
  });
});

it("still checks another program's keys at the start after one that stored nothing", async () => {
  await fixture.start({ RECENT_HOURS: '48' });
  await fixture.stopServices();
  await fixture.redis.client.pfadd('user:view:2020-5-19', 7);

  await expect(fixture.start({ RECENT_HOURS: '48' })).rejects.toThrow('HyperLogLog');
});

it('does not wait for a start that a wrong clock put in the future', async () => {
  await (await fixture.start()).record([1]);
  const clock = new TestClock('2021-05-20T12:00:00Z');
  const service = await fixture.start({ RECENT_HOURS: '24' }, clock);
  clock.jump(at('12:00'));
  await service.record([2]);
  clock.set(at('12:05'));

  expect(await service.ask('/v1/active/online')).toEqual({ count: 1 });
});
