import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { ApiError, pages } from '../../src';
import { createClient } from '../../src/client';
import { presentClock, useHosts } from '../support/host';
import { useRedis } from '../support/service';
import { recordWorkedExample, THREE_DAYS } from '../support/worked-example';

const hosts = useHosts();
const fixture = useRedis();
const KEY = 'an-admin-key-for-the-test';

/** A reply, a file or a refusal, as plain data. */
async function outcomeOf(call) {
  try {
    const reply = await call;
    if (!(reply instanceof Response)) return { reply };
    const [type, name] = ['content-type', 'content-disposition'].map((header) => reply.headers.get(header));
    return { type, name, text: await reply.text() };
  } catch (error) {
    const { name, message, status, retryAfter, body } = error;
    return { isApiError: error instanceof ApiError, name, message, status, retryAfter, body };
  }
}

describe.each(['in process', 'against a service'])('Rollcall %s', (mode) => {
  async function start() {
    const service = await fixture.start({ ADMIN_KEYS: KEY }, presentClock());
    const options = mode === 'in process' ? { redisUrl: fixture.redis.url } : { url: service.url, key: KEY };
    return {
      service,
      client: createClient({ baseUrl: service.url, key: KEY }),
      ...(await hosts.start(options)),
    };
  }

  it("has the client's replies and refusals", async () => {
    const { service, client, rollcall } = await start();
    await recordWorkedExample(service);
    const csv = 'user_id,date\n3,2020-05-17\nseven,2020-05-17\n';
    const calls = [
      [undefined, 'countActive', THREE_DAYS],
      [undefined, 'countActive', { ...THREE_DAYS, minDays: '2', event: null, match: undefined }],
      [undefined, 'listActive', { ...THREE_DAYS, limit: 2 }],
      [undefined, 'getProfile', { userId: 3, ...THREE_DAYS }],
      [undefined, 'getActivity', { id: '8', day: '2020-05-17' }],
      [undefined, 'reportRetention', THREE_DAYS],
      [undefined, 'reportLeaderboard', { ...THREE_DAYS, rank: 'streak', restDays: ['monday'], userId: 32 }],
      [undefined, 'reportActive', { ...THREE_DAYS, filter: { from: '2020-05-18', to: '2020-05-18' } }],
      [undefined, 'reportFunnel', { ...THREE_DAYS, steps: ['view', 'buy'], format: 'csv' }],
      [undefined, 'exportSegment', { segment: THREE_DAYS }],
      [undefined, 'recordBatch', { userIds: [3], at: new Date('2020-05-17T10:00:00Z') }],
      [undefined, 'removeRecord', { userId: 99, day: 'today' }],
      [400, 'countActive', { form: '-6d' }],
      [400, 'countActive', { from: 'last week' }],
      [400, 'getProfile', { userId: 'seven' }],
      [400, 'recordLogin', {}],
      [400, 'recordLogin', { userId: 1, evnt: 'view' }],
      [400, 'exportSegment', { segment: {} }],
      [413, 'eraseUsers', { userIds: Array(1_001).fill(1) }],
      [415, 'importFile', { file: csv, contentType: 'image/png' }],
      [422, 'importFile', { file: gzipSync(csv), contentType: 'text/csv', contentEncoding: 'gzip' }],
    ];
    for (const [status, id, input] of calls) {
      const outcome = await outcomeOf(rollcall[id](input));
      expect([id, outcome]).toEqual([id, await outcomeOf(client[id](input))]);
      expect([id, outcome.status]).toEqual([id, status]);
    }
  });

  it('writes and asks about traits, saved segments, funnels and messages', async () => {
    const { rollcall } = await start();
    const track = (userId, event) => ({ type: 'track', userId, event, timestamp: '2020-05-17T10:00:00Z' });
    const batch = [track('1', 'signup'), track('2', 'signup'), track('1', 'buy'), { type: 'group' }];
    const [day, file] = [{ from: '2020-05-17', to: '2020-05-17' }, 'user_id,plan,city\n2,free,Rome\n'];
    const buyers = {
      and: [
        { funnel: ['signup', 'buy'], ...day },
        { trait: 'plan', in: ['pro'] },
      ],
    };

    expect(await rollcall.recordMessages({ batch })).toMatchObject({ recorded: 3, skipped: 1 });
    expect(await rollcall.setTraits({ userIds: [1], traits: { plan: 'pro' } })).toEqual({ received: 1 });
    await rollcall.importTraits({ file, contentType: 'text/csv', columns: ['plan', 'city'] });
    await rollcall.deleteTrait({ name: 'city' });
    await rollcall.saveSegment({ name: 'pro buyers', segment: buyers, rollup: true });

    expect(await rollcall.listTraits()).toEqual({ traits: [{ name: 'plan' }] });
    expect((await rollcall.getTrait({ name: 'plan' })).values).toHaveLength(2);
    expect(await rollcall.getSavedSegment({ name: 'pro buyers' })).toMatchObject({ rollup: { count: 1 } });
    expect(await rollcall.segmentContains({ segment: { saved: 'pro buyers' }, userIds: [2, 1] })).toEqual({
      contains: [false, true],
    });
    expect(await rollcall.getUserEvents({ userId: 2 })).toMatchObject({
      events: [{ name: 'signup', days: ['2020-05-17'] }],
      traits: { plan: 'free' },
    });
    const funnel = { steps: ['signup', 'buy'], ...day, by: 'plan' };
    expect(await rollcall.reportFunnel(funnel)).toMatchObject({ steps: [{ count: 2 }, { count: 1 }] });
    expect(await (await rollcall.reportFunnel({ ...funnel, format: 'csv' })).text()).toMatch(/pro,.*buy,1/);
    expect((await rollcall.getStorage()).events.map(({ name }) => name).sort()).toEqual(['buy', 'signup']);

    await rollcall.deleteSavedSegment({ name: 'pro buyers' });
    expect(await rollcall.listSavedSegments()).toEqual({ segments: [] });
  });

  it('saves and deletes a segment only if it is as it was read', async () => {
    const { rollcall } = await start();
    const regulars = { name: 'regulars', segment: { from: '-6d' } };
    const outdated = { name: 'ApiError', status: 412 };
    const first = await rollcall.saveSegment({ ...regulars, ifVersion: null });
    const second = await rollcall.saveSegment({ ...regulars, ifVersion: first.version });

    await expect(rollcall.saveSegment({ ...regulars, ifVersion: null })).rejects.toMatchObject(outdated);
    const deletion = ({ name, version }) => rollcall.deleteSavedSegment({ name, ifVersion: version });
    await expect(deletion(first)).rejects.toMatchObject(outdated);
    await deletion(second);
    expect(await rollcall.listSavedSegments()).toEqual({ segments: [] });
  });

  it("has its key's role, or in process an admin's", async () => {
    const { url } = await fixture.start({ READ_KEYS: KEY }, presentClock());
    const isLocal = mode === 'in process';
    const { rollcall } = await hosts.start(isLocal ? { redisUrl: fixture.redis.url } : { url, key: KEY });

    expect(await rollcall.getInfo()).toMatchObject({ role: isLocal ? 'admin' : 'read' });
  });

  it('has an operation behind each method of the client', async () => {
    const { client, rollcall } = await start();
    const pathFields = { id: 1, day: 'today', event: 'view', name: 'week_logined' };
    for (const id of Object.keys(client)) {
      const { status } = await outcomeOf(rollcall[id]({ ...pathFields, unheardOf: 1 }));
      expect(`${id}: ${status}`).not.toMatch(/: (404|500)$/);
    }
  });

  it('imports text, bytes, a Blob and both kinds of stream, and lists them in pages', async () => {
    const { rollcall } = await start();
    const rowOf = (userId) => `user_id,date\n${userId},2020-05-17\n`;
    const files = [
      rowOf(1),
      Buffer.from(rowOf(2)),
      new Blob([rowOf(3)]),
      new Blob([rowOf(4)]).stream(),
      Readable.from([Buffer.from(rowOf(5))]),
    ];
    for (const file of files) await rollcall.importFile({ file, contentType: 'text/csv' });

    const listed = [];
    for await (const { userIds } of pages(rollcall.listActive, { to: '2020-05-17', limit: 3 }))
      listed.push(userIds);
    expect(listed).toEqual([
      [1, 2, 3],
      [4, 5],
    ]);
  });

  it('frees the place of an export that is cancelled unread', async () => {
    const { service, rollcall } = await start();
    await recordWorkedExample(service);
    for (let round = 0; round < 20; round++) {
      await (await rollcall.exportSegment({ segment: THREE_DAYS })).body.cancel();
    }

    const file = await rollcall.exportSegment({ segment: { ...THREE_DAYS, match: 'all' } });
    expect(await file.text()).toBe('user_id\n3\n23\n');
  });

  it('stops a call when its signal fires', async () => {
    const { rollcall } = await start();
    const controller = new AbortController();
    const call = rollcall.reportRetention({}, { signal: controller.signal });
    controller.abort();

    await expect(call).rejects.toMatchObject({ name: 'AbortError' });
  });

  it('erases a user whose visit is still waiting, and records their next one', async () => {
    const { service, rollcall } = await start();
    [1, 2].forEach((userId) => rollcall.track(userId));
    await rollcall.eraseUsers({ userIds: [1] });
    await rollcall.flush();
    expect(await service.list({ from: '-1d' })).toEqual([2]);

    rollcall.track(1);
    await rollcall.flush();
    expect(await service.list({ from: '-1d' })).toEqual([1, 2]);
  });

  it('stores what is waiting when the host closes', async () => {
    const { service, rollcall } = await start();
    rollcall.track(7, 'purchase');
    await hosts.closeAll();

    expect(await service.list({ event: 'purchase', from: '-1d' })).toEqual([7]);
  });
});
