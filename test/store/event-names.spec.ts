import { refusal } from '../support/api';
import { useCluster } from '../support/cluster';
import { daysBetween } from '../support/model';
import { useRedis } from '../support/service';

const fixture = useRedis();
const other = useCluster();

const NAMES = [
  'Signed Up',
  '$pageview',
  '登录',
  '{7}',
  'a*',
  '[ab]?',
  'a/b%2F#',
  '"\\',
  'a:2020-5-17',
  '=1+1',
  '__proto__',
  'a\u2028b',
  '🎉'.repeat(128),
];

describe('any text as the name of an event', () => {
  it.each([
    ['flat', () => ({})],
    ['on a cluster', () => ({ ...other.cluster.settings, REDIS_URL: '' })],
  ])('is recorded, listed, summarised, erased and dropped apart from the others, %s', async (_, settings) => {
    const service = await fixture.start(settings());
    for (const [user, event] of NAMES.entries()) await service.record([user, 99], '2020-05-17', event);
    for (const day of daysBetween('2020-03-01', '2020-03-31')) await service.record([99], day, 'a*');
    await service.tick();

    await service.post('/v1/users/erase', { userIds: [99] });
    await service.post('/v1/rollups/run');

    expect((await service.ask('/v1/events')).events.map(({ name }) => name).sort()).toEqual(
      [...NAMES].sort(),
    );
    expect(await service.count({ event: '*', to: '2020-05-17' })).toBe(NAMES.length);
    for (const [user, event] of NAMES.entries()) {
      expect(await service.list({ event, match: 'ever' })).toEqual([user]);
      await service.delete(`/v1/events/${encodeURIComponent(event)}`, {
        from: '2020-05-17',
        to: '2020-05-17',
      });
      expect(await service.count({ event: '*', match: 'ever' })).toBe(NAMES.length - user - 1);
    }
  });

  it('keeps its text in the key', async () => {
    await (await fixture.start()).record([8], '2020-05-17', 'Signed Up');

    expect(await fixture.redis.client.getbit('user:Signed Up:2020-5-17', 8)).toBe(1);
  });

  it('is refused with a control character, a space at an end, or as a wildcard or a dot', async () => {
    const service = await fixture.start();

    for (const event of ['', ' a', 'a ', 'a\n', 'a\0b', '\ud800', '*', '.', '..', 'a'.repeat(129)]) {
      expect([event, await service.post('/v1/logins', { userId: 1, event })]).toMatchObject([
        event,
        refusal(400, 'event must be'),
      ]);
    }
  });
});
