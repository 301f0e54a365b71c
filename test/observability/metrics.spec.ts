import { eventually } from '../support/eventually';
import { NOW, useRedis } from '../support/service';
import { save } from '../support/traits';

const fixture = useRedis();

const LOGINS = 'rollcall_logins_recorded_total';
const lastSuccess = (rollup) => `rollcall_rollup_last_success_timestamp_seconds{rollup="${rollup}"}`;
const failures = (rollup) => `rollcall_rollup_failures_total{rollup="${rollup}"}`;

/** The number of requests, by `METHOD route status`. */
async function requestsOf(service) {
  const counts = Object.entries(await service.metrics())
    .filter(([name]) => name.startsWith('rollcall_http_request_duration_seconds_count'))
    .map(([name, count]) => [name.match(/(?<==")[^"]*/g).join(' '), count]);
  return Object.fromEntries(counts);
}

it("answers in Prometheus's text format, with the process's memory", async () => {
  const { headers, body } = await (await fixture.start()).get('/metrics');

  expect(headers.get('content-type')).toBe('text/plain; version=0.0.4; charset=utf-8');
  expect(body).toContain('# TYPE rollcall_http_request_duration_seconds histogram\n');
  expect(body).toMatch(/^process_resident_memory_bytes \d+$/m);
});

it('counts requests by method, route pattern and status', async () => {
  const service = await fixture.start({ ADMIN_KEYS: 'secret' });
  await service.get('/v1/users/3/days/today');
  await service.get('/v1/users/8/days/2020-05-17?event=purchase');
  await service.get('/v1/users/8/days/never');
  await service.withKey(undefined).post('/v1/logins', { userId: 3 });

  expect(await requestsOf(service)).toEqual({
    // The fixture's own, with which it waits for the start.
    'GET /v1/events 200': 1,
    'GET /v1/users/:id/days/:day 200': 2,
    'GET /v1/users/:id/days/:day 400': 1,
    'POST /v1/logins 401': 1,
  });
});

it("puts none of a caller's text into a label", async () => {
  const service = await fixture.start({ USER_IDS: 'string' });
  for (const text of ['zebra1', 'zebra2']) {
    await service.post(`/${text}`);
    await service.get(`/${text}`);
    await service.get(`/docs/${text}`);
    await service.get(`/v1/users/${text}%ff`);
    await service.send(text.toUpperCase(), '/v1/info');
    await service.record([text], 'today', text);
    await service.delete(`/v1/events/${text}`, { from: 'today', to: 'today' });
  }

  expect(await service.ask('/metrics')).not.toMatch(/zebra/i);
  expect(await requestsOf(service)).toMatchObject({ 'POST unknown 404': 2, 'GET unknown 400': 2 });
});

it('counts the logins that were recorded, on each replica apart', async () => {
  const [busy, idle] = [await fixture.start(), await fixture.start()];
  await busy.post('/v1/logins', { userId: 3 });
  await busy.record([3, 8, 23]);
  await busy.post('/v1/logins/batch', { userIds: [5, -1] });

  expect((await busy.metrics())[LOGINS]).toBe(4);
  expect((await idle.metrics())[LOGINS]).toBe(0);
});

it('gives the active users of 1, 7 and 30 days through yesterday', async () => {
  const service = await fixture.start();
  for (const age of [0, 1, 2, 7, 8, 30, 31]) await service.record([age, 100], `-${age}d`);
  await service.record([200], 'yesterday', 'purchase');

  expect(await service.metrics()).toMatchObject({
    'rollcall_active_users{window="1"}': 2,
    'rollcall_active_users{window="7"}': 4,
    'rollcall_active_users{window="30"}': 6,
  });
});

it('times light and heavy queries apart', async () => {
  const service = await fixture.start();
  const before = await service.metrics();
  await service.count();
  await service.count({ from: '-6d' });
  await service.ask('/v1/reports/retention');
  const after = await service.metrics();

  const added = (kind) => {
    const name = `rollcall_query_duration_seconds_count{kind="${kind}"}`;
    return after[name] - (before[name] ?? 0);
  };
  expect([added('light'), added('heavy')]).toEqual([2, 1]);
});

it("gives each rollup's last success and failures, whichever replica ran it", async () => {
  const [runner, other] = [await fixture.start(), await fixture.start()];
  await runner.record([3], 'yesterday');
  await Promise.all([runner.tick(), other.tick()]);
  runner.clock.set('2020-05-21T00:00:05Z');
  await runner.tick();
  // A stamp of the wrong type fails this rollup alone.
  await fixture.redis.client.set('rollcall:stamp:week_logined', 'no hash');
  await runner.post('/v1/rollups/run');

  expect(await other.metrics()).toMatchObject({
    [lastSuccess('week_logined')]: 1_590_019_205,
    [lastSuccess('month_loginOnce')]: 1_590_019_205,
    [failures('week_logined')]: 1,
    [failures('month_loginOnce')]: 0,
  });
});

it('answers while Redis is away, and leaves out what only Redis knows', async () => {
  const service = await fixture.start();
  await service.tick();
  await service.record([3]);
  await save(service, 'here', { segment: { from: 'today' }, rollup: true });
  expect(await service.metrics()).toMatchObject({
    'rollcall_segment_users{segment="here"}': 1,
    rollcall_redis_up: 1,
    [lastSuccess('week_logined')]: Date.parse(NOW) / 1000,
  });

  await fixture.redis.kill();
  await service.post('/v1/logins', { userId: 8 });
  const during = await service.metrics().finally(() => fixture.redis.launch());

  expect(during).toMatchObject({ rollcall_redis_up: 0, [LOGINS]: 1 });
  expect(Object.keys(during).filter((name) => /rollup_|segment_/.test(name))).toEqual([]);
  await eventually(async () => expect((await service.metrics()).rollcall_redis_up).toBe(1));
});
