import { refusal } from '../support/api';
import { forThisTest, rounds, startService } from '../support/faults';
import { History, MONTH, userOf } from '../support/history';
import { Load } from '../support/load';
import { TestRedis } from '../support/redis';

describe.each([
  { USER_IDS: 'integer', LAYOUT: 'flat' },
  { USER_IDS: 'string', LAYOUT: 'sharded' },
])('a full Redis with noeviction, and $USER_IDS ids', (layout) => {
  let redis, settings, service;
  const user = userOf(layout.USER_IDS, 0);
  const fill = () => redis.client.config('SET', 'maxmemory', 1);
  const makeRoom = () => redis.client.config('SET', 'maxmemory', 0);

  beforeEach(async () => {
    redis = await forThisTest(TestRedis.start({ 'maxmemory-policy': 'noeviction' }));
    settings = { ...layout, REDIS_URL: redis.url };
    service = await startService(settings);
  });

  it('refuses writes with 503, answers every question, and takes writes again once there is room', async () => {
    const load = await Load.start(service);

    for (let round = 0; round < rounds(1, 20); round++) {
      load.faults++;
      await Promise.all([load.meets(503), fill(), redis.client.script('FLUSH')]);
      const reply = await service.post('/v1/logins', { userId: user });
      expect(reply).toMatchObject(refusal(503, 'Redis is full', 'maxmemory'));
      expect(reply.headers.get('retry-after')).toBe('1');
      await load.history.expectRightAnswers(service);
      await makeRoom();
      await load.served();
    }

    await load.verify(503);
  });

  it('lets a service start, and delete records, users and days', async () => {
    const history = await History.record(service);
    await service.tick();
    const erased = userOf(layout.USER_IDS, 7);
    await fill();

    const second = await startService(settings);
    const replies = [
      await second.delete(`/v1/users/${user}/days/${MONTH.to}`),
      await second.post('/v1/users/erase', { userIds: [erased] }),
      await second.delete('/v1/events/view', { from: '2020-04-25', to: '2020-04-25' }),
    ];

    expect(replies.map(({ status }) => status)).toEqual([204, 204, 204]);
    history.model.remove(
      ({ id, day }) => (id === user && day === MONTH.to) || id === erased || day === '2020-04-25',
    );
    await history.expectRightAnswers(second);
  });
});
