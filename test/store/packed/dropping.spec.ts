import { bodyOf, refusal } from '../../support/api';
import { upload } from '../../support/import';
import { useRedis } from '../../support/service';

const fixture = useRedis();

const FIRST_KEPT = '2020-04-19';
const DROPPED = refusal(400, 'KEEP_DAYS', FIRST_KEPT);
const FAR = 1_200_000;

const runRollups = async (service) => bodyOf(await service.post('/v1/rollups/run'));
const version = async () => JSON.parse(await fixture.redis.client.get('rollcall:format')).version;
const everyone = (service, event = 'view') => service.list({ event, match: 'ever' });

/** Users 1 and FAR came only on dropped days, 2 came back, and 3 and 4 are new. */
async function record(service) {
  await service.record([1, 2], '2020-03-01');
  await service.record([FAR], '2020-04-18');
  await service.record([3], FIRST_KEPT);
  await service.record([2, 4], '2020-05-10');
  await service.record([5], '2020-03-05', 'buy');
}

describe.each([
  ['flat', {}],
  ['sharded and packed', { LAYOUT: 'sharded', PACK_AFTER_DAYS: '2' }],
])('KEEP_DAYS, %s', (_, settings) => {
  let service;
  beforeEach(async () => {
    const keepingAll = await fixture.start(settings);
    await record(keepingAll);
    await runRollups(keepingAll);
    await fixture.stopServices();
    service = await fixture.start({ ...settings, KEEP_DAYS: '31' });
  });

  it('drops nothing at a start, and the older days at midnight', async () => {
    await service.tick();
    expect(await service.count({ to: '2020-03-01' })).toBe(2);
    expect((await service.ask('/v1/info')).firstKeptDay).toBeNull();

    service.clock.set('2020-05-21T00:00:01Z');
    await service.tick();

    expect((await service.ask('/v1/info')).firstKeptDay).toBe('2020-04-20');
    expect((await service.ask('/v1/storage')).events).toMatchObject([
      { name: 'buy', days: 0 },
      { name: 'view', days: 1 },
    ]);
  });

  describe('after a run', () => {
    beforeEach(() => runRollups(service));

    it('keeps "first", "ever", "not" and "new" right', async () => {
      expect(await fixture.redis.client.keys('*user:*:2020-[34]-1')).toEqual([]);
      expect(await service.list({ from: FIRST_KEPT, match: 'first' })).toEqual([3, 4]);
      expect(await everyone(service)).toEqual([1, 2, 3, 4, FAR]);
      expect(await service.listSegment({ not: { from: FIRST_KEPT } })).toEqual([1, 5, FAR]);
      expect(
        (await service.ask('/v1/reports/lifecycle', { from: '2020-05-10', to: '2020-05-10' })).points,
      ).toMatchObject([{ new: 1, resurrected: 1 }]);
      expect(await service.ask('/v1/users/2')).toMatchObject({ firstSeen: '2020-05-10', seenEarlier: true });
      expect(await service.ask('/v1/users/3')).toMatchObject({ firstSeen: FIRST_KEPT, seenEarlier: false });
      expect((await service.ask('/v1/users/5/events')).events).toEqual([
        { name: 'buy', days: [], seenEarlier: true },
      ]);
      expect((await service.ask('/v1/events')).events).toEqual([
        { name: 'buy', firstDay: '2020-03-05', lastDay: '2020-03-05' },
        { name: 'view', firstDay: FIRST_KEPT, lastDay: '2020-05-10' },
      ]);
    });

    it('refuses what needs a dropped day, on a replica without the setting too', async () => {
      for (const api of [service, await fixture.start(settings)]) {
        expect(await api.get('/v1/active/count', { from: '2020-04-18' })).toMatchObject(DROPPED);
        expect(await api.get('/v1/active/users', { to: '2020-03-01', event: '*' })).toMatchObject(DROPPED);
        expect(await api.get('/v1/reports/lifecycle', { from: FIRST_KEPT })).toMatchObject(DROPPED);
        expect(await api.get('/v1/users/1', { from: '2020-04-01' })).toMatchObject(DROPPED);
        expect(await api.get('/v1/users/1/days/2020-03-01')).toMatchObject(DROPPED);
        expect(await api.post('/v1/segments/export', { segment: { from: '2020-03-01' } })).toMatchObject(
          DROPPED,
        );
        expect(await api.delete('/v1/users/1/days/2020-03-01')).toMatchObject(DROPPED);
      }
    });

    it('takes a write for a dropped day as "seen earlier"', async () => {
      const login = async (userId) =>
        bodyOf(await service.post('/v1/logins', { userId, at: '2020-01-01' })).added;

      expect([await login(4), await login(4), await login(1)]).toEqual([true, false, false]);
      bodyOf(await upload(service, 'user_id,time\n3,2020-01-02\n6,2020-01-03'));

      expect(await fixture.redis.client.keys('*user:view:2020-1-*')).toEqual([]);
      expect(await service.list({ from: FIRST_KEPT, match: 'first' })).toEqual([]);
      expect(await everyone(service)).toEqual([1, 2, 3, 4, 6, FAR]);
      expect((await service.ask('/v1/storage')).events[1]).toMatchObject({ name: 'view', days: 2 });
    });

    it('erases users from "seen earlier", and forgets an event that nobody is left in', async () => {
      bodyOf(await service.post('/v1/users/erase', { userIds: [2, 5, FAR] }));

      expect(await everyone(service)).toEqual([1, 3, 4]);
      expect((await service.ask('/v1/events')).events).toMatchObject([{ name: 'view' }]);
    });

    it.each([
      ['the first kept day', /:first-kept-day$/],
      ['all bookkeeping', /rollcall:(?!packed:|seen-earlier:|catalog:events)/],
    ])('answers as before after %s was lost', async (_, lost) => {
      await fixture.redis.client.del((await fixture.redis.client.keys('*')).filter((key) => lost.test(key)));

      await fixture.stopServices();
      const api = await fixture.start(settings);

      expect(await everyone(api)).toEqual([1, 2, 3, 4, FAR]);
      expect(await api.list({ from: FIRST_KEPT, match: 'first' })).toEqual([3, 4]);
      expect(await api.get('/v1/active/count', { from: '2020-04-18' })).toMatchObject(DROPPED);
      expect(await version()).toBe(2);
    });

    it('deletes the dropped days of an event all at once, or nothing', async () => {
      expect(await service.delete('/v1/events/view', { from: '2020-04-01', to: 'today' })).toMatchObject(
        DROPPED,
      );
      expect(await everyone(service)).toHaveLength(5);

      bodyOf(await service.delete('/v1/events/view', { from: '2020-03-01', to: FIRST_KEPT }));

      expect(await everyone(service)).toEqual([2, 4]);
    });
  });
});

it('keeps the first format until there is a "seen earlier"', async () => {
  const service = await fixture.start({ KEEP_DAYS: '31' });
  await service.record([1], FIRST_KEPT);
  await runRollups(service);
  expect([(await service.ask('/v1/info')).firstKeptDay, await version()]).toEqual([FIRST_KEPT, 1]);

  await service.record([2], '2020-04-18');

  expect([await everyone(service), await version()]).toEqual([[1, 2], 2]);
});
