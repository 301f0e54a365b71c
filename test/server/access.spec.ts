import { refusal } from '../support/api';
import { runCommand } from '../support/command';
import { eventually } from '../support/eventually';
import { routesOf, sendPlain } from '../support/routes';
import { useRedis } from '../support/service';

const fixture = useRedis();

const KEYS = { READ_KEYS: 'read-key', WRITE_KEYS: 'write-key', ADMIN_KEYS: 'admin-key' };
const FRONTEND = 'https://admin.example.com';

/** The role that a route must have. One that changes data is the admin's, unless it records. */
function roleOf(name) {
  if (name.startsWith('GET /health/')) return 'public';
  if (/^(GET |POST \/v1\/segments\/)/.test(name)) return 'read';
  return /^POST \/v1\/(logins|imports|batch|traits)/.test(name) ? 'write' : 'admin';
}

/** Calls every route, a GET also as HEAD, and gives each one's outcome beside the expected one. */
async function walk(service, key, expectedFor) {
  const [actual, expected] = [{}, {}];
  for (const { name, method, path, query } of await routesOf(service)) {
    for (const verb of method === 'GET' ? ['GET', 'HEAD'] : [method]) {
      const url = `${path}?${new URLSearchParams(query)}`;
      const headers = key ? { authorization: `Bearer ${key}` } : {};
      const { status } = await sendPlain(service, verb, url, { headers });
      // A route that takes a body misses it, which it can only notice after the key.
      const isUnsaved = status === 404 && name === 'GET /v1/saved-segments/{name}';
      actual[`${verb} ${path}`] = [200, 204, 400, 415].includes(status) || isUnsaved ? 'let in' : status;
      expected[`${verb} ${path}`] = roleOf(name) === 'public' ? 'let in' : expectedFor(roleOf(name));
    }
  }
  expect(actual).toHaveProperty(['POST /v1/logins']);
  return { actual, expected };
}

describe('every route', () => {
  it('documents its role, and that it needs a key', async () => {
    for (const { name, role, security } of await routesOf(await fixture.start())) {
      expect([name, role, security]).toEqual([name, roleOf(name), role === 'public' ? [] : [{ bearer: [] }]]);
    }
  });

  it.each([
    ['no key', KEYS, undefined, () => 401],
    ['an unknown key', KEYS, 'other-key', () => 401],
    ['a read key', KEYS, 'read-key', (role) => (role === 'read' ? 'let in' : 403)],
    ['a write key', KEYS, 'write-key', (role) => (role === 'write' ? 'let in' : 403)],
    ['an admin key', KEYS, 'admin-key', () => 'let in'],
    ['no key, when only the admin has one', { ADMIN_KEYS: 'admin-key' }, undefined, () => 401],
    ['an admin key, when only the admin has one', { ADMIN_KEYS: 'admin-key' }, 'admin-key', () => 'let in'],
    ['no key, when only writers have one', { WRITE_KEYS: 'write-key' }, undefined, () => 401],
    ['no key, when none is set', {}, undefined, () => 'let in'],
  ])('gives the right answer to %s', async (_, keys, key, expectedFor) => {
    const { actual, expected } = await walk(await fixture.start(keys), key, expectedFor);

    expect(actual).toEqual(expected);
  });
});

describe('a key', () => {
  let service;
  beforeAll(async () => {
    service = await fixture.startShared({ ...KEYS, READ_KEYS: 'old,new,both', WRITE_KEYS: 'both' });
  });
  const askWith = (authorization) => sendPlain(service, 'GET', '/v1/info', { headers: { authorization } });

  it.each(['Bearer old', 'Bearer new', 'bearer  new'])('is taken as %j', async (authorization) => {
    expect((await askWith(authorization)).status).toBe(200);
  });

  it.each(['', 'Bearer', 'new', 'Basic new', 'Bearer ne', 'Bearer news', 'Bearer NEW', 'Bearer old,new'])(
    'is not taken as %j',
    async (authorization) => {
      expect(await askWith(authorization)).toMatchObject({
        ...refusal(401, 'Authorization'),
        headers: { 'www-authenticate': 'Bearer' },
      });
    },
  );

  it.each([
    ['new', 'read'],
    ['both', 'write'],
    ['admin-key', 'admin'],
  ])('%j is told that its role is %s', async (key, role) => {
    expect(await service.withKey(key).ask('/v1/info')).toMatchObject({ role });
  });

  it('is not needed to be an admin, when none is set', async () => {
    expect(await (await fixture.start()).withKey('left-over').ask('/v1/info')).toMatchObject({
      role: 'admin',
    });
  });

  it('has both roles when it is in two lists, and is told which role it lacks', async () => {
    const client = service.withKey('both');
    await client.record([8]);

    expect(await client.count()).toBe(1);
    expect(await client.post('/v1/rollups/run')).toMatchObject(refusal(403, 'admin'));
  });

  it('is checked before the body, and a refused login is not recorded', async () => {
    const headers = { 'content-type': 'application/json' };
    const reader = service.withKey('new');

    expect((await reader.send('POST', '/v1/logins', { headers, body: '{' })).status).toBe(403);
    expect((await reader.post('/v1/logins', { userId: 8, event: 'refused' })).status).toBe(403);
    expect(await service.count({ event: 'refused' })).toBe(0);
  });

  it.each(['/docs', '/docs-json'])('is not needed for %s', async (path) => {
    expect((await service.withKey(undefined).get(path)).status).toBe(200);
  });

  it('opens the service to other names and sites', async () => {
    const headers = { authorization: 'Bearer admin-key', host: 'rollcall.example.com', origin: FRONTEND };

    expect((await sendPlain(service, 'POST', '/v1/rollups/run', { headers })).status).toBe(200);
  });
});

describe('with no keys', () => {
  let service;
  beforeAll(async () => {
    service = await fixture.startShared({ CORS_ORIGINS: FRONTEND });
  });
  const recordWith = (headers, event) =>
    sendPlain(service, 'POST', '/v1/logins', {
      headers: { 'content-type': 'application/json', host: 'localhost:3000', ...headers },
      body: JSON.stringify({ userId: 8, event }),
    });

  it('the service does not start beyond loopback', async () => {
    const { code, stderr } = await runCommand([], { HOST: '0.0.0.0', REDIS_URL: fixture.redis.url });

    expect([code, stderr]).toEqual([1, expect.stringMatching(/HOST=0.0.0.0.*ADMIN_KEYS/)]);
  });

  it.each([
    { host: 'LOCALHOST' },
    { host: '127.0.0.1:3000' },
    { host: '[::1]:3000' },
    { origin: 'http://localhost:3000', 'sec-fetch-site': 'same-origin' },
    { origin: FRONTEND, 'sec-fetch-site': 'cross-site' },
  ])('a login with %j is recorded', async (headers) => {
    expect((await recordWith(headers, 'allowed')).status).toBe(200);
  });

  it.each([
    [{ host: 'example.com' }, 'Host', 'ADMIN_KEYS'],
    [{ host: 'localhost.example.com:3000' }, 'Host', 'ADMIN_KEYS'],
    [{ host: '127.0.0.1.example.com' }, 'Host', 'ADMIN_KEYS'],
    [{ host: 'example.com', 'x-forwarded-host': 'localhost' }, 'Host', 'ADMIN_KEYS'],
    [{ origin: 'https://example.com' }, 'Origin', 'CORS_ORIGINS'],
    [{ origin: 'http://localhost:8080' }, 'Origin', 'CORS_ORIGINS'],
    [{ origin: 'null' }, 'Origin', 'CORS_ORIGINS'],
    [{ 'sec-fetch-site': 'cross-site' }, 'Origin', 'CORS_ORIGINS'],
  ])('a login with %j is refused', async (headers, header, setting) => {
    expect(await recordWith(headers, 'refused')).toMatchObject(refusal(403, header, setting));
    expect(await service.count({ event: 'refused' })).toBe(0);
  });

  it('no route answers under another name, and none but a GET answers another site', async () => {
    for (const { name, method, path } of await routesOf(service)) {
      const statusWith = async (headers) => (await sendPlain(service, method, path, { headers })).status;

      expect([name, await statusWith({ host: 'example.com' })]).toEqual([name, 403]);
      const isRefused = (await statusWith({ origin: 'https://example.com' })) === 403;
      expect([name, isRefused]).toEqual([name, method !== 'GET']);
    }
  });
});

describe('CORS', () => {
  const preflight = (service, origin) =>
    sendPlain(service, 'OPTIONS', '/v1/events/view', {
      headers: {
        origin,
        'access-control-request-method': 'DELETE',
        'access-control-request-headers': 'authorization',
      },
    });

  it('lets a listed frontend send a key, and read a refusal', async () => {
    const service = await fixture.start({ ...KEYS, CORS_ORIGINS: FRONTEND });

    expect(await preflight(service, FRONTEND)).toMatchObject({
      status: 204,
      headers: {
        'access-control-allow-origin': FRONTEND,
        'access-control-allow-methods': 'GET, POST, PUT, PATCH, DELETE',
        'access-control-allow-headers': 'authorization',
      },
    });
    expect(await sendPlain(service, 'GET', '/v1/info', { headers: { origin: FRONTEND } })).toMatchObject({
      status: 401,
      headers: {
        'access-control-allow-origin': FRONTEND,
        'access-control-expose-headers': expect.stringContaining('Retry-After'),
      },
    });
  });

  it.each([FRONTEND, ''])('lets no other site read, with CORS_ORIGINS=%s', async (CORS_ORIGINS) => {
    const service = await fixture.start({ CORS_ORIGINS });
    const origin = `${FRONTEND}.example.org`;
    const answer = await sendPlain(service, 'GET', '/v1/info', { headers: { origin } });

    expect(answer.headers).not.toHaveProperty('access-control-allow-origin');
    expect((await preflight(service, origin)).headers).not.toHaveProperty('access-control-allow-origin');
  });
});

it('stays live but not ready while Redis is away, and is ready again by itself', async () => {
  const probe = (await fixture.start(KEYS)).withKey(undefined);
  expect(await probe.ask('/health/ready')).toEqual({ status: 'ok' });

  await fixture.redis.kill();
  const [live, ready] = [await probe.get('/health/live'), await probe.get('/health/ready')];
  await fixture.redis.launch();

  expect(live).toMatchObject({ status: 200, body: { status: 'ok' } });
  expect(ready).toMatchObject(refusal(503, 'Redis'));
  expect(ready.headers.get('retry-after')).toBe('1');
  await eventually(() => probe.ask('/health/ready'));
});
