import { refusal } from '../support/api';
import { Command, runCommand } from '../support/command';
import { eventually } from '../support/eventually';
import { TestRedis } from '../support/redis';
import { TestRedis } from '../support/redis';
import { useRedis } from '../support/service';

const fixture = useRedis();

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;
const withId = (id) => ({ headers: { 'x-request-id': id } });
const requestLines = ({ logLines }) => logLines.filter(({ requestId }) => requestId);
const parsed = (log) =>
  log
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));

describe('request ids', () => {
  let service;
  beforeAll(async () => {
    service = await fixture.startShared({ ADMIN_KEYS: 'secret', CORS_ORIGINS: 'https://admin.example.com' });
  });

  it.each([
    ['an answer', 'GET', '/v1/info'],
    ['a refusal', 'GET', '/v1/active/count?from=never'],
    ['an unknown route', 'GET', '/v1/nothing'],
    ['a path that cannot be decoded', 'GET', '/v1/users/%ff'],
    ['a preflight', 'OPTIONS', '/v1/logins'],
  ])("repeats the caller's id in %s", async (_, method, path) => {
    const { headers } = await service.send(method, path, withId('checkout-7f3a'));

    expect(headers.get('x-request-id')).toBe('checkout-7f3a');
  });

  it.each(['', 'two words', '"quoted"', 'é', 'x'.repeat(129)])('makes its own in place of %j', async (id) => {
    const { headers } = await service.send('GET', '/v1/info', withId(id));

    expect(headers.get('x-request-id')).toMatch(UUID);
  });
});

describe("a request's line", () => {
  it('has its id, route pattern, status and duration', async () => {
    const service = await fixture.start({ LOG_LEVEL: 'debug' });
    const { headers } = await service.get('/v1/users/8/days/today');

    expect(requestLines(service)).toMatchObject([
      {
        level: 'debug',
        msg: 'GET /v1/users/:id/days/:day 200',
        requestId: headers.get('x-request-id'),
        method: 'GET',
        route: '/v1/users/:id/days/:day',
        status: 200,
        durationMs: expect.any(Number),
      },
    ]);
  });

  it('is by default written only for a failure', async () => {
    const service = await fixture.start();
    await service.post('/v1/logins', { userId: 8 });
    await service.post('/v1/logins', { userId: -1 });

    expect(requestLines(service)).toMatchObject([{ level: 'info', msg: 'POST /v1/logins 400' }]);
  });

  it("holds no key and no user's id", async () => {
    const service = await fixture.start({ LOG_LEVEL: 'debug', USER_IDS: 'string', ADMIN_KEYS: 'zebra-key' });
    await service.post('/v1/logins', { userId: 'zebra' });
    await service.post('/v1/logins', { userId: 3, at: 'zebra' });
    await service.get('/v1/users/zebra');
    await service.get('/v1/users/zebra%ff');
    await service.get('/v1/zebra', { key: 'zebra-key' });
    await service.withKey('zebra-typo').get('/v1/info');

    expect(requestLines(service).map(({ status }) => status)).toEqual([200, 400, 200, 400, 404, 401]);
    expect(JSON.stringify(service.logLines)).not.toContain('zebra');
  });

  it("has a bug's stack, while the reply has only the id to look for", async () => {
    const crippled = await TestRedis.start({ 'rename-command': ['BITFIELD', ''] });
    const service = await fixture.start({ REDIS_URL: crippled.url });
    const login = { json: { userId: 8, event: 'zebra' }, ...withId('checkout-7f3a') };
    const reply = await service.send('POST', '/v1/logins', login).finally(() => crippled.stop());

    expect(reply).toMatchObject(refusal(500, 'log', 'checkout-7f3a'));
    expect(reply.body.message).not.toContain('ERR');
    expect(requestLines(service)).toMatchObject([
      {
        level: 'error',
        requestId: 'checkout-7f3a',
        error: expect.stringMatching(/^ERR Unknown .*command/),
        stack: expect.stringContaining('    at '),
      },
    ]);
    expect(JSON.stringify(service.logLines)).not.toContain('zebra');
  });

  it('is written five times a minute while Redis is away, however many logins fail', async () => {
    const service = await fixture.start();
    const failLogins = async () => {
      for (let userId = 0; userId < 20; userId++) await service.post('/v1/logins', { userId });
      return requestLines(service).length;
    };
    await fixture.redis.kill();
    const inFirstMinute = await failLogins();
    service.clock.set('2020-05-20T12:01:00Z');
    const inBothMinutes = await failLogins();
    await fixture.redis.launch();

    expect([inFirstMinute, inBothMinutes]).toEqual([5, 10]);
    expect(requestLines(service)[0]).toMatchObject({
      level: 'warn',
      msg: 'POST /v1/logins 503',
      error: 'Redis is unavailable; try again shortly',
      cause: expect.any(String),
    });
  });
});

describe('the command', () => {
  let redis;
  beforeEach(async () => {
    redis = await TestRedis.start({ requirepass: 'zebra-password' });
    await redis.client.setbit('user:view:2020-5-17', 8, 1);
  });
  afterEach(() => redis.stop());
  const urlWith = (password) => redis.url.replace('//', `//:${password}@`);

  it("serves with JSON lines on standard error, without Nest's chatter or a password", async () => {
    const command = new Command([], { REDIS_URL: urlWith('zebra-password') });
    await (await command.api()).send('GET', '/v1/users/x', withId('checkout-7f3a'));
    await eventually(() => expect(command.stderr).toContain('checkout-7f3a'));
    const { stdout, stderr } = await command.stop();

    expect(parsed(stderr)).toContainEqual(
      expect.objectContaining({
        level: 'info',
        time: expect.stringMatching(/^\d{4}-.*Z$/),
        context: 'Store',
        msg: expect.stringMatching(/Adopted 1 day key.*ID_BASE/),
      }),
    );
    expect(stderr).not.toMatch(/Nest|Mapped|initialized/);
    expect(stdout).not.toContain('{');
    expect(stdout + stderr).not.toContain('zebra');
  });

  it('otherwise logs only warnings, and keeps standard output for its result', async () => {
    const { stdout, stderr } = await runCommand(['rollup'], { REDIS_URL: urlWith('zebra-password') });

    expect(stdout).toMatch(/^week_logined: 0 .*\nmonth_loginOnce: 0 .*\n$/);
    const [store, ...log] = stderr.split(/(?<=\n)/);
    expect(store).toMatch(/^Using the Redis at 127.0.0.1:\d+, database 0\n$/);
    expect(parsed(log.join(''))).toMatchObject([{ level: 'warn', context: 'Redis' }]);
  });

  it('reports a failed start once, without the password', async () => {
    const { code, stderr } = await runCommand([], { REDIS_URL: urlWith('zebra-typo') });

    expect(code).toBe(1);
    expect(stderr).toMatch(/^rollcall: Cannot use the Redis of REDIS_URL: WRONGPASS.*\n$/);
    expect(stderr).not.toContain('zebra');
  });

  it('refuses an unknown LOG_LEVEL', async () => {
    expect(await runCommand([], { REDIS_URL: redis.url, LOG_LEVEL: 'loud' })).toMatchObject({
      code: 1,
      stderr: 'rollcall: LOG_LEVEL must be debug or info or warn or error or silent, not "loud"\n',
    });
  });
});
