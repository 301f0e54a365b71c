import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { refusal } from '../support/api';
import { TestCluster } from '../support/cluster';
import { eventually } from '../support/eventually';
import { forThisTest, startService, untilReady } from '../support/faults';
import { History, userOf } from '../support/history';
import { examplesOf, operationsOf } from '../support/openapi';
import { TestRedis } from '../support/redis';

const LAYOUTS = [
  { USER_IDS: 'integer', LAYOUT: 'flat' },
  { USER_IDS: 'string', LAYOUT: 'sharded' },
];

let redis;

beforeEach(async () => {
  redis = await forThisTest(TestRedis.start());
});

/** Asks every kind of question, and calls every route with its examples. */
async function expectNothingDenied(service, servers) {
  const history = await History.record(service);
  await service.tick();

  await history.expectRightAnswers(service);
  for (const operation of operationsOf(await service.ask('/docs-json'))) {
    for (const { path, ...request } of examplesOf(operation)) {
      const { status } = await service.send(operation.method, path, request);
      expect([operation.route, status < 500]).toEqual([operation.route, true]);
    }
  }
  for (const { client } of servers) expect(await client.acl('LOG')).toEqual([]);
}

describe('an ACL user', () => {
  const manual = readFileSync(join(__dirname, '../../docs/deploying.md'), 'utf8');
  const [name, ...rules] = /^ACL SETUSER (.*)$/m.exec(manual)[1].split(' ');
  const allow = (...more) => redis.client.acl('SETUSER', name, ...rules, ...more);
  const start = (variables?) =>
    startService({
      REDIS_URL: `${redis.url}/2`,
      REDIS_USERNAME: name,
      REDIS_PASSWORD: 'PASSWORD',
      ...variables,
    });

  it.each(LAYOUTS)("with the manual's rights can do everything, with %j", async (layout) => {
    await allow('resetkeys', '~shop:*');
    const service = await start({ ...layout, KEY_PREFIX: 'shop:' });

    await expectNothingDenied(service, [redis]);
  });

  it("with the manual's rights can do everything on a Cluster", async () => {
    const { masters, settings } = await forThisTest(TestCluster.start());
    for (const { client } of masters) await client.acl('SETUSER', name, ...rules);

    await expectNothingDenied(await start({ ...settings, REDIS_URL: '', USER_IDS: 'string' }), masters);
  });

  it.each([
    ['-ping', 'add +ping to its ACL'],
    ['-@scripting', 'add +eval to its ACL'],
    ['-evalsha', 'add +evalsha to its ACL'],
    ['-select', 'add +select to its ACL'],
    ['resetkeys', 'may not use one of its keys'],
  ])('with %s is told at the start what it lacks', async (rule, advice) => {
    await allow(rule);

    await expect(start()).rejects.toThrow(advice);
  });

  it('is told of a right that it loses later, in a script too', async () => {
    await allow();
    const service = await start();
    await allow('-ping', '-@bitmap');

    expect(await service.get('/health/ready')).toMatchObject(refusal(503, 'add +ping to its ACL'));
    expect(await service.post('/v1/logins', { userId: 8 })).toMatchObject(
      refusal(503, 'lacks a right', 'ACL'),
    );
  });

  it('is told of a changed password, and not that Redis is unavailable', async () => {
    await allow();
    const service = await start();
    await allow('resetpass', '>another');
    await redis.client.client('KILL', 'USER', name);

    await eventually(async () =>
      expect(await service.post('/v1/logins', { userId: 8 })).toMatchObject(refusal(503, 'password')),
    );
    await allow();
    await untilReady(service);
  });

  it('is used as the URL names it, without a password too', async () => {
    await allow('nopass');
    const service = await startService({ REDIS_URL: `redis://${name}@127.0.0.1:${redis.port}?db=3` });
    await service.record([8]);

    expect(await redis.client.client('LIST')).toMatch(new RegExp(`db=3 .*user=${name}`));
    expect(await redis.client.dbsize()).toBe(0);
  });
});

describe.each(LAYOUTS)('min-replicas-to-write without a replica, with %j', (layout) => {
  it('leaves every question answered, after a start too, and is named to writers', async () => {
    const settings = { ...layout, REDIS_URL: redis.url };
    const service = await startService(settings);
    const history = await History.record(service);
    const login = () => service.post('/v1/logins', { userId: userOf(layout.USER_IDS, 0) });
    await redis.client.config('SET', 'min-replicas-to-write', 1);

    await history.expectRightAnswers(service);
    await history.expectRightAnswers(await startService(settings));
    expect(await login()).toMatchObject(refusal(503, 'min-replicas-to-write'));
    expect((await service.get('/health/ready')).status).toBe(200);

    await redis.client.config('SET', 'min-replicas-to-write', 0);
    expect((await login()).status).toBe(200);
  });
});

it('min-replicas-to-write without replicas lets a service start on a Cluster, and answer', async () => {
  const { masters, settings } = await forThisTest(TestCluster.start());
  const start = () => startService({ ...settings, USER_IDS: 'string' });
  const history = await History.record(await start());
  for (const { client } of masters) await client.config('SET', 'min-replicas-to-write', 1);

  await history.expectRightAnswers(await start());
});

it('shows in /metrics that a volatile-lru Redis has evicted a day', async () => {
  const service = await startService({ REDIS_URL: redis.url });
  await service.record([8]);
  await redis.client.expire('user:view:2020-5-20', 3_600);
  expect(await service.metrics()).toMatchObject({ rollcall_redis_evicted_keys_total: 0 });

  await redis.client.config('SET', 'maxmemory-policy', 'volatile-lru', 'maxmemory', 1);

  await eventually(async () => expect(await redis.client.exists('user:view:2020-5-20')).toBe(0));
  const metrics = await service.metrics();
  expect(metrics.rollcall_redis_evicted_keys_total).toBeGreaterThan(0);
  expect(metrics.rollcall_redis_max_bytes).toBe(1);
});
