import { bodyOf, refusal } from '../support/api';
import { upload } from '../support/import';
import { callsDuring } from '../support/redis-calls';
import { useRedis } from '../support/service';

const fixture = useRedis();

const namesOf = async (service) => (await service.ask('/v1/events')).events.map(({ name }) => name);
const recordEvents = async (service, names) =>
  bodyOf(
    await upload(service, ['user_id,date,event', ...names.map((name) => `1,2020-05-19,${name}`)].join('\n')),
  );

describe.each([
  ['flat', {}, ''],
  ['sharded', { LAYOUT: 'sharded' }, '{0}'],
])('deleting %s events', (_, layout, tag) => {
  it('takes all that an event has, when no days are named', async () => {
    const service = await fixture.start({ ...layout, KEEP_DAYS: '60', PACK_AFTER_DAYS: '2' });
    for (const day of ['1995-01-01', '2020-05-01', 'today'])
      await service.record([1, 1_200_000], day, 'a*[b]');
    await service.record([2], 'today', 'a*[b]c');
    bodyOf(await service.post('/v1/rollups/run'));
    await fixture.redis.client.setbit(`${tag}user:a*[b]:2020-5-2`, 3, 1);

    expect((await service.delete(`/v1/events/${encodeURIComponent('a*[b]')}`)).status).toBe(204);

    expect((await fixture.redis.client.keys('*')).filter((key) => /a\*\[b\](?!c)/.test(key))).toEqual([]);
    expect(await service.list({ event: '*', match: 'ever' })).toEqual([2]);
    expect(await namesOf(service)).toEqual(['a*[b]c']);
  });

  it('takes those with a prefix in one scan, and only names them in a dry run', async () => {
    const service = await fixture.start(layout);
    await recordEvents(service, ['/a?b=1', '/a/c', 'buy', 'x/a']);
    await service.tick();
    const junk = { events: ['/a/c', '/a?b=1'] };

    expect(bodyOf(await service.delete('/v1/events', { prefix: '/a', dryRun: true }))).toEqual(junk);
    expect(bodyOf(await service.delete('/v1/events', { prefix: '*' }))).toEqual({ events: [] });
    expect(await namesOf(service)).toHaveLength(4);
    const calls = await callsDuring(fixture.redis, async () =>
      expect(bodyOf(await service.delete('/v1/events', { prefix: '/a' }))).toEqual(junk),
    );

    expect([await namesOf(service), calls.scan]).toEqual([['buy', 'x/a'], 1]);
  });
});

it('makes room for a new event in both ways that the refusal advises, on a full Redis too', async () => {
  const service = await fixture.start();
  await recordEvents(
    service,
    Array.from({ length: 1_000 }, (_, n) => `/page/${n}`),
  );
  const login = (event) => service.post('/v1/logins', { userId: 1, event });
  const [one, many] = [...(await login('buy')).body.message.matchAll(/DELETE (\S+})/g)].map(
    ([, path]) => path,
  );

  bodyOf(await service.delete(one.replace('{event}', encodeURIComponent('/page/7'))));
  expect([(await login('buy')).status, (await login('share')).status]).toEqual([200, 400]);
  await fixture.redis.client.config('SET', 'maxmemory', 1);
  const reply = await service.delete(many.replace('{prefix}', '/page/'));
  await fixture.redis.client.config('SET', 'maxmemory', 0);

  expect(reply.body.events).toHaveLength(999);
  expect([(await login('share')).status, await namesOf(service)]).toEqual([200, ['buy', 'share']]);
});

it("leaves another program's keys alone", async () => {
  const service = await fixture.start();
  await recordEvents(service, ['12']);
  await fixture.redis.client.setbit('user:123:2020-5-17', 1, 1);

  expect(bodyOf(await service.delete('/v1/events', { prefix: '12' }))).toEqual({ events: ['12'] });
  bodyOf(await service.delete('/v1/events/123'));

  expect(await fixture.redis.client.keys('user:*')).toEqual(['user:123:2020-5-17']);
});

it('deletes nothing when the request is incomplete', async () => {
  const service = await fixture.start();
  await service.record([1]);

  expect(await service.delete('/v1/events/view', { from: '-7d' })).toMatchObject(
    refusal(400, 'to is required'),
  );
  expect(await service.delete('/v1/events/view', { from: '', to: '' })).toMatchObject({ status: 400 });
  expect(await service.delete('/v1/events')).toMatchObject(refusal(400, 'prefix'));
  expect(await service.delete('/v1/events', { prefix: '' })).toMatchObject(refusal(400, 'prefix'));

  expect(await service.count()).toBe(1);
});
