import { gzipSync } from 'node:zlib';
import { refusal } from '../support/api';
import { routesOf, sendPlain } from '../support/routes';
import { useRedis } from '../support/service';
import { recordWorkedExample } from '../support/worked-example';

const fixture = useRedis();
const JSON_TYPE = { 'content-type': 'application/json' };

let service, routes;
beforeAll(async () => {
  service = await fixture.startShared();
  routes = (await routesOf(service)).filter(({ role }) => role !== 'public');
});

const postText = (body, headers = JSON_TYPE, path = '/v1/logins') =>
  service.send('POST', path, { body, headers });

describe('refused input', () => {
  let stored;
  beforeAll(async () => {
    await recordWorkedExample(service);
    await service.tick();
  });
  beforeEach(async () => {
    stored = await fixture.redis.info('rdb_changes_since_last_save');
  });
  afterEach(async () => expect(await fixture.redis.info('rdb_changes_since_last_save')).toBe(stored));

  it.each([-1, 1.5, '', null, true, '1e3', [1], {}, ' 8', '٨'].map((id) => [id]))('the id %j', async (id) => {
    const userIds = [3, id];

    expect(await service.post('/v1/logins', { userId: id })).toMatchObject(refusal(400, 'userId must be'));
    expect(await service.post('/v1/logins/batch', { userIds })).toMatchObject(refusal(400, 'userIds[1]'));
    expect(await service.post('/v1/users/erase', { userIds })).toMatchObject(refusal(400, 'userIds[1]'));
  });

  it('the number 10200000000000001, which JSON rounds', async () => {
    expect(await postText('{"userId":10200000000000001}')).toMatchObject(refusal(400, 'userId', 'a string'));
  });

  it.each(['2026-02-30', '2019-02-29', '2020-13-01', '17.05.2020', '2020-W20-7', '2020-138', '+1d', ' '])(
    'the day %j',
    async (day) => {
      const replies = {
        at: await service.post('/v1/logins', { userId: 1, at: day }),
        day: await service.delete(`/v1/users/3/days/${encodeURIComponent(day)}`),
        from: await service.get('/v1/active/count', { from: day }),
        to: await service.delete('/v1/events/view', { from: '2020-05-17', to: day }),
        'segment.not.from': await service.post('/v1/segments/count', { segment: { not: { from: day } } }),
      };

      for (const [field, reply] of Object.entries(replies)) {
        expect(reply).toMatchObject(refusal(400, `${field} must be`, '2020-05-17'));
      }
    },
  );

  it.each([
    [{}, 'userId is required'],
    [{ userId: 1, at: 1_589_709_600 }, 'at must be a day or an ISO 8601 time'],
    [{ userId: 1, at: '2020-05-17T25:00' }, 'at must be'],
    [{ userId: 1, event: null }, 'event must be 1 to 128 characters'],
    [{ userId: 1, event: 'page view ' }, 'event must be 1 to 128 characters'],
    [{ userId: 1, event: '..' }, 'not ., .. or * alone'],
    [{ user_id: 1 }, 'Unknown field "user_id"; the fields are event, at, timeZone, properties, userId'],
    [[{ userId: 1 }], 'must be a JSON object'],
    [null, 'must be a JSON object'],
  ])('the login %j', async (login, words) => {
    expect(await service.post('/v1/logins', login)).toMatchObject(refusal(400, words));
  });

  it.each([
    ['limit=0', 'limit must be a whole number from 1'],
    ['limit=1.5', 'limit must be a whole number'],
    ['limit=', 'limit must be a whole number'],
    ['match=ALL', 'match must be one of any, all, first, ever'],
    ['cursor=2', 'cursor must be the nextCursor'],
    ['event=caf%E9', 'percent-encoded UTF-8'],
    ['from[]=today', 'Unknown parameter "from[]"'],
    ['__proto__=1', 'Unknown parameter "__proto__"'],
  ])('the query %s', async (query, words) => {
    expect(await service.get(`/v1/active/users?${query}`)).toMatchObject(refusal(400, words));
  });

  it.each([
    ['{"userId":1', 'must be JSON'],
    ['{"userId":1,}', 'no trailing comma'],
    ['{"userId":1}\n{"userId":2}', 'must be JSON'],
    ['', 'must be a JSON object'],
    ['{"userId":1,"userId":2}', 'Field "userId" must be given only once'],
    ['{"userId":1,"__proto__":{"event":"x"}}', 'Unknown field "__proto__"'],
  ])('the body %j', async (body, words) => {
    expect(await postText(body)).toMatchObject(refusal(400, words));
  });

  it.each([
    [{ from: '-3660d' }, 'segment.or[1].from and to span 3,661 days'],
    [{ from: '-366d', minDays: 2 }, 'segment.or[1].from and to span 367 days'],
    [{ from: 'today', to: 'yesterday' }, 'segment.or[1].from (2020-05-20) must not be after'],
    [{ from: 'today', match: 'all', minDays: 2 }, 'segment.or[1].minDays takes the place of match'],
    [{ from: 'today', evnt: 'buy' }, 'Unknown field "evnt" in segment.or[1]'],
    [{ xor: [{ from: 'today' }] }, 'segment.or[1].xor must be a list of two'],
    [{ and: [] }, 'segment.or[1].and must be a list of one or more'],
  ])('%j within a segment', async (part, words) => {
    const segment = { or: [{ from: 'today' }, part] };

    expect(await service.post('/v1/segments/count', { segment })).toMatchObject(refusal(400, words));
  });

  it('a field that is repeated deep in a segment', async () => {
    const body = '{"segment":{"and":[{"not":{"from":"-1d"},"not":{"from":"-2d"}}]}}';

    expect(await postText(body, JSON_TYPE, '/v1/segments/count')).toMatchObject(
      refusal(400, '"not"', 'once'),
    );
  });

  it('a body that is not UTF-8, or is compressed', async () => {
    const gzipped = { ...JSON_TYPE, 'content-encoding': 'gzip' };

    expect(await postText(Buffer.from('{"userId":"é"}', 'latin1'))).toMatchObject(refusal(400, 'UTF-8'));
    expect(await postText(gzipSync('{"userId":1}'), gzipped)).toMatchObject(refusal(415, 'Content-Encoding'));
  });

  it.each(['text/plain', 'application/x-www-form-urlencoded', 'text/csv', 'json', undefined])(
    'the Content-Type %s, on every route that takes JSON',
    async (type) => {
      for (const { method, path } of routes.filter(
        ({ mediaTypes }) => mediaTypes.join() === 'application/json',
      )) {
        // A tracker's Content-Type says nothing of its body.
        if (path === '/v1/batch') continue;
        const reply = await service.send(method, path, {
          body: Buffer.from('{"userId":1}'),
          headers: type ? { 'content-type': type } : {},
        });
        expect({ path, ...reply }).toMatchObject({
          path,
          ...refusal(415, 'Content-Type', 'application/json'),
        });
      }
    },
  );

  it('an unknown or repeated parameter, on every route', async () => {
    for (const { name, method, path, query, parameters, mediaTypes } of routes) {
      const body = mediaTypes[0] && { body: '{}', headers: { 'content-type': mediaTypes[0] } };
      const sendWith = async (more) => ({
        name,
        ...(await service.send(method, `${path}?${new URLSearchParams(query)}&${more}`, body)),
      });

      expect(await sendWith('evnt=buy')).toMatchObject({ name, ...refusal(400, 'Unknown parameter "evnt"') });
      for (const key of parameters) {
        expect(await sendWith(`${key}=1&${key}=2`)).toMatchObject({
          name,
          ...refusal(400, key, 'only once'),
        });
      }
    }
  });

  it.each([
    ['If-Match', '"1"'],
    ['If-None-Match', '*'],
    ['If-Unmodified-Since', 'Sun, 17 May 2020 12:00:00 GMT'],
  ])('%s, on every route that replaces or deletes', async (header, value) => {
    const changes = routes.filter(({ method }) => ['PUT', 'PATCH', 'DELETE'].includes(method));
    expect(changes.map(({ path }) => path)).toContain('/v1/saved-segments/regulars');
    const headers = { [header]: value };
    for (const { name, method, path, query } of changes) {
      const reply = await service.send(method, path, { query, headers });
      expect({ name, ...reply }).toMatchObject({ name, ...refusal(400, header, 'ifVersion') });
    }
    expect((await service.send('GET', '/v1/saved-segments', { headers })).status).toBe(200);
  });

  it('an unknown field, on every route', async () => {
    for (const { name, method, path, query, mediaTypes } of routes) {
      if (mediaTypes.some((type) => type !== 'application/json')) continue;
      const url = `${path}?${new URLSearchParams(query)}`;
      const reply = await sendPlain(service, method, url, { headers: JSON_TYPE, body: '{"evnt":"buy"}' });

      const words = method === 'GET' ? 'put the parameters in the URL' : 'Unknown field "evnt"';
      expect({ name, ...reply }).toMatchObject({ name, ...refusal(400, words) });
    }
  });

  it.each([
    ['/v1/users/%ff', 400, 'percent-encoded UTF-8'],
    ['/v1/users/100%', 400, 'percent-encoded UTF-8'],
    ['/v1/user/8', 404, '/docs'],
    ['/v1/logins', 404, 'Cannot GET'],
  ])('the URL %s', async (path, status, words) => {
    expect(await sendPlain(service, 'GET', path)).toMatchObject(refusal(status, words));
  });
});

it('takes JSON with a byte order mark, a charset, and text that looks like structure', async () => {
  const strings = await fixture.start({ USER_IDS: 'string' });
  const userId = '\\"userId":{"userId":\\';
  const headers = { 'content-type': 'Application/JSON; charset=utf-8' };
  await strings.send('POST', '/v1/logins', { headers, body: `\uFEFF${JSON.stringify({ userId })}` });

  expect(await strings.list()).toEqual([userId]);
});
