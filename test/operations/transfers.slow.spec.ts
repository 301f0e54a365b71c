import { once } from 'node:events';
import { request } from 'node:http';
import { json, text } from 'node:stream/consumers';
import { refusal } from '../support/api';
import { Command } from '../support/command';
import { eventually } from '../support/eventually';
import { useRedis } from '../support/service';

const fixture = useRedis();

const EVERYONE = { segment: { match: 'ever' }, format: 'ndjson' };

const begun = [];
afterEach(() => begun.splice(0).forEach((sent) => sent.destroy()));

/** A request whose body, and reply, the test moves on by hand. */
function begin({ url }, path, type) {
  const sent = request(url + path, { method: 'POST', headers: { 'content-type': type }, agent: false });
  begun.push(sent.on('error', () => undefined));
  return sent;
}

function beginImport(service) {
  const sent = begin(service, '/v1/imports', 'text/csv');
  sent.write('user_id,date\n8,2020-05-17\n');
  return sent;
}

const beginExport = (api) =>
  begin(api, '/v1/segments/export', 'application/json').end(JSON.stringify(EVERYONE));

async function replyTo(sent) {
  const [response] = await once(sent, 'response');
  return { status: response.statusCode, body: await json(response) };
}

/** An export of this many users is far more than the sockets' buffers hold. */
async function recordCrowd(api, users = 2_000_000) {
  await api.record([0], '2020-05-20');
  await fixture.redis.client.set('user:view:2020-5-20', Buffer.alloc(users / 8, 0xff));
}

const untilThereAre = (service, kind, running, waiting) =>
  eventually(async () =>
    expect(await service.metrics()).toMatchObject({
      [`rollcall_transfers{kind="${kind}",state="running"}`]: running,
      [`rollcall_transfers{kind="${kind}",state="waiting"}`]: waiting,
    }),
  );

describe('imports', () => {
  it('run four at a time, 64 wait, and the next is refused; logins and exports go on', async () => {
    const service = await fixture.start();
    const uploads = Array.from({ length: 68 }, () => beginImport(service));
    await untilThereAre(service, 'import', 4, 64);

    expect(await replyTo(beginImport(service))).toMatchObject(
      refusal(503, 'imports', '4 running', '64 waiting'),
    );
    await service.record([3]);
    expect((await service.post('/v1/segments/export', EVERYONE)).status).toBe(200);

    uploads.splice(0, 34).forEach((upload) => upload.destroy());
    const replies = await Promise.all(uploads.map((upload) => replyTo(upload.end())));
    expect(replies.map(({ body }) => body.recorded)).toEqual(Array(34).fill(1));
    await untilThereAre(service, 'import', 0, 0);
  });

  it('that stall are ended, and make room', async () => {
    const service = await fixture.start({ TRANSFER_IDLE_SECONDS: '1' });

    const replies = await Promise.all([1, 2, 3, 4, 5].map(() => replyTo(beginImport(service))));

    expect(replies).toMatchObject(Array(5).fill(refusal(503, 'sent nothing', 'TRANSFER_IDLE_SECONDS')));
    await untilThereAre(service, 'import', 0, 0);
  });
});

describe('exports', () => {
  it('wait for a slow reader, who still gets every id', async () => {
    const service = await fixture.start();
    await recordCrowd(service);
    const [unread] = await once(beginExport(service), 'response');

    // One that began later has ended by now, and the first has not.
    const { body } = await service.post('/v1/segments/export', EVERYONE);
    await untilThereAre(service, 'export', 1, 0);

    const whole = Array.from({ length: 2_000_000 }, (_, user) => `{"userId":${user}}\n`).join('');
    expect([body === whole, (await text(unread)) === whole]).toEqual([true, true]);
  });

  it('that nobody reads run four at a time, and give their turn back when the client leaves', async () => {
    const service = await fixture.start();
    await recordCrowd(service);

    const unread = [1, 2, 3, 4, 5, 6].map(() => beginExport(service).on('response', () => undefined));
    await untilThereAre(service, 'export', 4, 2);

    unread.forEach((sent) => sent.destroy());
    await untilThereAre(service, 'export', 0, 0);
  });

  it('that nobody reads are broken off', async () => {
    const service = await fixture.start({ TRANSFER_IDLE_SECONDS: '1' });
    await recordCrowd(service);

    const [unread] = await once(beginExport(service), 'response');
    await untilThereAre(service, 'export', 0, 0);

    await expect(text(unread)).rejects.toThrow('aborted');
  });

  it('that are refused give their turn back', async () => {
    const service = await fixture.start();

    expect((await service.post('/v1/segments/export', { segment: {} })).status).toBe(400);

    await untilThereAre(service, 'export', 0, 0);
  });

  it('let a login through before a fast reader has half of the ids', async () => {
    const api = await new Command([], { REDIS_URL: fixture.redis.url }).api();
    await recordCrowd(api, 20_000_000);
    const [response] = await once(beginExport(api), 'response');
    let bytes = 0;
    response.on('data', (chunk) => (bytes += chunk.length)).on('error', () => undefined);

    await api.record([8]);

    expect(bytes).toBeLessThan(10_000_000 * '{"userId":1234567}\n'.length);
  });
});

it('a large JSON body that stalls loses its connection', async () => {
  const sent = begin(
    await fixture.start({ TRANSFER_IDLE_SECONDS: '1' }),
    '/v1/logins/batch',
    'application/json',
  );
  sent.write('{"userIds":[1,');

  await expect(once(sent, 'response')).rejects.toThrow('socket hang up');
});
