import { once } from 'node:events';
import { request } from 'node:http';
import { Api, refusal } from '../support/api';
import { Command } from '../support/command';
import { behindNginx } from '../support/nginx';
import { sendPlain } from '../support/routes';
import { useRedis } from '../support/service';
import { Tap } from '../support/tap';

const fixture = useRedis();

const KEY = 'an-admin-key-for-the-test';
const SETTINGS = { BASE_PATH: '/rollcall', ADMIN_KEYS: KEY };

describe('BASE_PATH', () => {
  it('holds every route and page, and leaves nothing outside', async () => {
    const service = await fixture.start({ ...SETTINGS, BASE_PATH: '/tools/rollcall/' });
    const root = { url: new URL(service.url).origin };

    for (const path of ['/', '/assets/main.js', '/docs', '/docs/swagger-ui.css', '/health/ready']) {
      expect([path, (await sendPlain(root, 'GET', `/tools/rollcall${path}`)).status]).toEqual([path, 200]);
      expect(await sendPlain(root, 'GET', path)).toMatchObject(refusal(404, 'BASE_PATH', '/tools/rollcall/'));
    }
    expect((await sendPlain(root, 'GET', '/tools/rollcalls/v1/info')).status).toBe(404);
    expect((await sendPlain(root, 'GET', '/tools/rollcall/v1/info')).status).toBe(401);
    expect((await service.ask('/docs-json')).servers).toEqual([{ url: '/tools/rollcall' }]);
  });

  it('leads to the dashboard without its closing slash too', async () => {
    const service = await fixture.start(SETTINGS);

    expect(await sendPlain(service, 'GET', '/rollcall?period=week')).toMatchObject({
      status: 308,
      headers: { location: '/rollcall/?period=week' },
    });
  });

  it('is part of the addresses that the command prints', async () => {
    const api = await new Command([], { ...SETTINGS, REDIS_URL: fixture.redis.url }).api(KEY);

    expect(api.url).toMatch(/\/rollcall$/);
    expect(await api.count()).toBe(0);
  });
});

describe.each(['1.0', '1.1'])('behind nginx, on HTTP/%s upstream', (upstreamVersion) => {
  const proxied = async (variables = {}) => {
    const service = await fixture.start({ ...SETTINGS, ...variables });
    return new Api(await behindNginx(service, { upstreamVersion }), KEY);
  };

  it('an id with slashes reaches its own user', async () => {
    const api = await proxied({ USER_IDS: 'string' });
    await api.record(['abc', '/abc', 'a/../abc']);

    for (const id of ['/abc', 'a/../abc']) {
      expect((await api.delete(`/v1/users/${encodeURIComponent(id)}/days/today`)).status).toBe(204);
    }

    expect(await api.list()).toEqual(['abc']);
  });

  it("a file past nginx's usual size limit is imported and exported whole", async () => {
    const api = await proxied();
    const ids = Array.from({ length: 100_000 }, (_, id) => id);
    const body = `user_id,date\n${ids.join(',2020-05-20\n')},2020-05-20\n`;

    await api.send('POST', '/v1/imports', { body, headers: { 'content-type': 'text/csv' } });
    const exported = await api.post('/v1/segments/export', { segment: { from: 'today' } });

    expect(exported.body).toBe(`user_id\n${ids.join('\n')}\n`);
  });

  it('an export that loses Redis midway breaks the connection, and its last line says so', async () => {
    const tap = await Tap.before(fixture.redis);
    const api = await proxied({ REDIS_URL: tap.url, LAYOUT: 'sharded' });
    await api.record(Array.from({ length: 40_000 }, (_, user) => user * 50));
    const held = tap.hold(/ \{1\}user:view/);
    const headers = { 'content-type': 'application/json', authorization: `Bearer ${KEY}` };
    const asking = request(`${api.url}/v1/segments/export`, { method: 'POST', headers });
    const [response] = await once(asking.end(JSON.stringify({ segment: { from: 'today' } })), 'response');
    let file = '';
    const ended = once(
      response.on('data', (chunk) => (file += chunk)),
      'end',
    );

    await held;
    await fixture.redis.client.client('KILL', 'TYPE', 'normal');

    await expect(ended).rejects.toThrow('aborted');
    expect(file.slice(-100)).toMatch(/\n999950\n"INCOMPLETE[^"]*$/);
  });
});
