import { Controller, Get, Module, Post, Query, Res } from '@nestjs/common';
import { APP_FILTER } from '@nestjs/core';
import { ExpressAdapter } from '@nestjs/platform-express';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { ApiErrorFilter, Rollcall, RollcallModule } from '../../src';
import { presentClock, useHosts } from '../support/host';
import { useRedis } from '../support/service';

const hosts = useHosts();
const fixture = useRedis();
const [READ_KEY, WRITE_KEY] = ['read-key-of-this-test', 'write-key-of-this-test'];
const BARE_500 = { statusCode: 500, error: 'Internal Server Error', message: 'Internal server error' };

@Controller()
class Stats {
  constructor(private readonly rollcall: Rollcall) {}

  @Get('active')
  active(@Query('from') from) {
    return this.rollcall.countActive({ from });
  }

  @Get('saved')
  saved() {
    return this.rollcall.getSavedSegment({ name: 'regulars' });
  }

  @Post('saved')
  save() {
    return this.rollcall.saveSegment({ name: 'regulars', segment: { from: '-6d' }, ifVersion: 'outdated' });
  }

  @Post('import')
  import() {
    return this.rollcall.importFile({ file: 'user_id,date\nseven,2020-05-17\n', contentType: 'text/csv' });
  }

  @Get('half')
  async half(@Res() response) {
    await new Promise((resolve) => (response.raw ?? response).write('half', resolve));
    await this.rollcall.countActive({ from: 'soon' });
  }
}

@Module({ controllers: [Stats] })
class StatsModule {
  constructor(private readonly rollcall: Rollcall) {}

  configure(consumer) {
    consumer.apply(() => this.rollcall.countActive({ from: 'soon' })).forRoutes('early');
  }
}

/** A stand-in for a proxy before the service, which gives this reply to every request. */
async function startProxy(status, headers, body) {
  const server = createServer((_, response) => response.writeHead(status, headers).end(body));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  proxies.push(server);
  return `http://127.0.0.1:${server.address().port}`;
}
const proxies = [];
afterEach(() => proxies.splice(0).forEach((server) => server.close()));

describe.each([
  ['Express', ExpressAdapter],
  ['Fastify', FastifyAdapter],
])('on %s', (_, Adapter) => {
  async function start(options, providers = [{ provide: APP_FILTER, useClass: ApiErrorFilter }]) {
    const imports = [RollcallModule.forRoot(options), StatsModule];
    const { url, logs } = await hosts.startApp({ imports, providers }, new Adapter());
    async function send(path, method?) {
      const response = await fetch(url + path, { method });
      expect(response.headers.get('Content-Type')).toMatch(/^application\/json/);
      return { status: response.status, body: await response.json(), headers: response.headers };
    }
    return { url, send, errors: () => logs.filter((line) => line.startsWith('error')) };
  }

  it('tells the caller what was wrong with their input, and logs nothing', async () => {
    const { send, errors } = await start({ redisUrl: fixture.redis.url });
    const badDay = { statusCode: 400, error: 'Bad Request', message: expect.stringContaining('"soon"') };

    expect(await send('/active?from=soon')).toMatchObject({ status: 400, body: badDay });
    expect(await send('/early')).toMatchObject({ status: 400, body: badDay });
    expect(await send('/saved')).toMatchObject({
      status: 404,
      body: { message: expect.stringContaining('regulars') },
    });
    expect(await send('/saved', 'POST')).toMatchObject({ status: 412 });
    expect(await send('/import', 'POST')).toMatchObject({ status: 422, body: { errors: [{ line: 2 }] } });
    expect(errors()).toEqual([]);
  });

  it.each([
    ['an unknown key', '', 'no-key-of-the-service', 401],
    ['a key of too low a role', '', WRITE_KEY, 403],
    ['a wrong path in url', '/elsewhere', READ_KEY, 404],
  ])('keeps %s from the caller, and logs it', async (_, path, key, status) => {
    const service = await fixture.start({ READ_KEYS: READ_KEY, WRITE_KEYS: WRITE_KEY }, presentClock());
    const { send, errors } = await start({ url: service.url + path, key });
    const reply = await send('/active');

    expect([reply.status, reply.body, reply.headers.get('WWW-Authenticate')]).toEqual([500, BARE_500, null]);
    expect(errors()).toEqual([expect.stringMatching(`^error \\[Rollcall\\] ${status}: \\w`)]);
  });

  it.each([503, 502, 429])('asks the caller to come back after a %d, without its cause', async (status) => {
    const body = JSON.stringify({ statusCode: status, message: 'Redis at cache.internal is away' });
    const { send, errors } = await start({ url: await startProxy(status, { 'Retry-After': 3 }, body) });
    const reply = await send('/active');

    expect([reply.status, reply.headers.get('Retry-After')]).toEqual([503, '3']);
    expect(reply.body).toEqual({
      statusCode: 503,
      error: 'Service Unavailable',
      message: 'Service unavailable',
    });
    expect(errors()).toEqual([expect.stringContaining('cache.internal')]);
  });

  it("does not take a proxy's page for a fault of the caller", async () => {
    const { send } = await start({ url: await startProxy(404, {}, '<h1>No such site</h1>') });

    expect((await send('/active')).body).toEqual(BARE_500);
  });

  it('cuts a reply that has begun', async () => {
    const { url } = await start({ redisUrl: fixture.redis.url });

    await expect((await fetch(`${url}/half`)).text()).rejects.toThrow('terminated');
  });

  it('does nothing unless the application asks for it', async () => {
    const { send } = await start({ redisUrl: fixture.redis.url }, []);

    expect((await send('/active?from=soon')).status).toBe(500);
  });
});
