import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { ApiError, createClient, pages } from '../../dist/client';
import { clientExample, useClientProject } from '../support/client-project';
import { TestClock, useRedis } from '../support/service';
import { recordWorkedExample, THREE_DAYS } from '../support/worked-example';

const KEY = 'an-admin-key-for-the-test';
const fixture = useRedis();
const addFile = useClientProject();

const node = (...args) => promisify(execFile)(process.execPath, args, { env: { ROLLCALL_KEY: KEY } });

async function start(settings = {}, clock?) {
  const service = await fixture.start({ ADMIN_KEYS: KEY, ...settings }, clock);
  return { service, client: createClient({ baseUrl: service.url, key: KEY }) };
}

describe('the examples of docs/client.md', () => {
  it("record an application's logins", async () => {
    const { service } = await start({}, new TestClock(new Date().toISOString()));
    await node(addFile('record.mjs', clientExample("Record an application's visits", service.url)));

    expect(await service.list()).toEqual([42]);
    expect(await service.list({ event: 'search' })).toEqual([42]);
    expect(await service.list({ event: 'purchase', to: 'yesterday' })).toEqual([7, 42]);
  });

  it('set a trait after an identify that is waiting', async () => {
    const { service, client } = await start({}, new TestClock(new Date().toISOString()));
    await node(addFile('write.mjs', clientExample('Other writes of traits', service.url)));

    expect((await client.getProfile({ userId: 42 })).traits).toEqual({ plan: 'pro' });
  });

  it('erase a user whose visit is waiting', async () => {
    const { service } = await start({}, new TestClock(new Date().toISOString()));
    await service.record([7, 1042], 'yesterday');
    await node(addFile('erase.mjs', clientExample('Removals', service.url)));

    expect(await service.list({ from: '-1d' })).toEqual([7]);
  });

  it('read a list', async () => {
    const { service } = await start();
    await recordWorkedExample(service);
    await service.record([8, 43], 'today', 'purchase');

    const { stdout } = await node(addFile('list.mjs', clientExample('Read a list', service.url)));
    expect(stdout).toBe('3 5 23 32 54\n56 78\n');
  });
});

it('loads with require, as one file', async () => {
  const { service } = await start();
  const script = `require('nestjs-rollcall/client').createClient({ baseUrl: '${service.url}' }).checkLive()
    .then(({ status }) => console.log(JSON.stringify([status, ...Object.keys(require.cache)])))`;

  const { stdout } = await node(addFile('live.cjs', script));
  expect(JSON.parse(stdout).map((path) => basename(path))).toEqual(['ok', 'live.cjs', 'index.js']);
});

it('has exact types, for import and require', async () => {
  const uses = `import { createClient, pages, type Recorder, type Segment } from 'nestjs-rollcall/client';
    const client = createClient({ baseUrl: '' });
    const segment: Segment = { or: [{ not: { and: [{ match: 'ever' }] } }] };
    export const rates: Promise<(number | null)[]> = client.reportRetention().then(({ overall }) => overall);
    export const file: Promise<Response> = client.exportSegment({ segment });
    client.getProfile({ id: 42 });
    client.getActivity({ userId: 42, day: 'today' }, { timeoutMs: 100 });
    // @ts-expect-error
    client.getActivity({ day: 'today' });
    client.importFile({ file: new Blob(), contentType: 'text/csv', dryRun: true });
    const done = async () => {};
    export const stub: Recorder = { track() {}, forget() {}, flush: done, close: done };
    pages(client.listRollup, { name: 'week_logined' });
    // @ts-expect-error
    client.recordLogin({ event: 'view' });
    // @ts-expect-error
    client.reportActive({ period: 'year' });
    // @ts-expect-error
    client.countSegment({ segment: { not: { and: [{ match: 'never' }] } } });
    // @ts-expect-error
    client.getProfile({ id: 42 }).then(({ lastSeen }) => lastSeen.length);`;
  const files = [
    addFile('uses.mts', uses),
    addFile('uses.cts', uses),
    addFile('frontend.mjs', clientExample('Read a report in a frontend')),
  ];
  const compilerOptions = { strict: true, noEmit: true, checkJs: true, module: 'node16', types: [] };
  const project = addFile('tsconfig.json', JSON.stringify({ files, compilerOptions }));

  const { stdout } = await node(require.resolve('typescript/bin/tsc'), '-p', project).catch((error) => error);
  expect(stdout).toBe('');
}, 180_000);

it("waits for a visit's first try before a program ends, also just after a failure", async () => {
  const { service } = await start({}, new TestClock(new Date().toISOString()));
  const program = `
    import { createClient, createRecorder } from 'nestjs-rollcall/client';
    let requests = 0;
    const failOnce = (request) => (requests++ ? fetch(request) : Promise.reject(new Error('away')));
    const key = process.env.ROLLCALL_KEY;
    const recorder = createRecorder(createClient({ baseUrl: '${service.url}', key, fetch: failOnce }));
    recorder.track(1);
    await recorder.flush();
    recorder.track(2);`;
  await node(addFile('blip.mjs', program));

  expect(await service.list({ from: '-1d' })).toEqual([1, 2]);
});

it('keeps an id whole in a path', async () => {
  const { client } = await start({ USER_IDS: 'string' });
  const id = 'a/b?c#d %2F $& {day} é';
  await client.recordLogin({ userId: id });

  expect(await client.getProfile({ id })).toMatchObject({ userId: id, days: ['2020-05-20'] });
  expect(await client.removeRecord({ id, day: 'today' })).toBeUndefined();
  expect(await client.getActivity({ id, day: 'today' })).toMatchObject({ active: false });
});

it('takes userId where a path has the id', async () => {
  const { client } = await start();
  await client.recordLogin({ userId: 7 });

  expect(await client.getProfile({ userId: 7 })).toMatchObject({ userId: 7, days: ['2020-05-20'] });
  await client.removeRecord({ userId: 7, day: 'today' });
  expect(await client.getActivity({ userId: 7, day: 'today' })).toMatchObject({ active: false });
  await expect(client.getProfile({ userId: 7, id: 8 })).rejects.toThrow('Give userId or id, not both');
});

it.each(['', '.', '..', undefined])('refuses %j in a path, where it would change the route', async (id) => {
  const { client } = await start();
  await expect(client.getProfile({ id })).rejects.toThrow('id is required');
});

it('takes a Date as `at`', async () => {
  const { client } = await start();
  const at = new Date('2020-05-17T23:30:00Z');

  expect(await client.recordLogin({ userId: 7, at })).toMatchObject({ day: '2020-05-17' });
  expect(await client.recordBatch({ userIds: [7], at, timeZone: 'Asia/Tokyo' })).toMatchObject({
    day: '2020-05-18',
  });
  await expect(client.recordLogin({ userId: 7, at: new Date('soon') })).rejects.toThrow(
    'at is an invalid Date',
  );
});

it('reads pages to the end, and an export as a response', async () => {
  const { service, client } = await start();
  await recordWorkedExample(service);
  const segment = { ...THREE_DAYS, match: 'all' };

  const read = [];
  for await (const { userIds } of pages(client.listActive, { ...segment, limit: 1 })) read.push(userIds);
  expect(read).toEqual([[3], [23]]);
  expect(await (await client.exportSegment({ segment })).text()).toBe('user_id\n3\n23\n');
});

it("throws the service's refusals, and sends a misspelt field on to be refused", async () => {
  const { service, client } = await start();

  await expect(client.countActive({ form: '-6d' })).rejects.toThrow('Unknown parameter "form"');
  await expect(client.exportSegment({ segment: {} })).rejects.toThrow('segment.from is required');
  const refusal = await createClient({ baseUrl: service.url })
    .getInfo()
    .catch((error) => error);
  expect(refusal).toBeInstanceOf(ApiError);
  expect(refusal).toMatchObject({ status: 401, body: { error: 'Unauthorized' } });
});

it.each([
  ['text', (text) => text],
  ['a Blob', (text) => new Blob([text])],
  ['a stream', (text) => new Blob([text]).stream()],
])('imports %s, and hands over the bad rows', async (_, fileOf) => {
  const { service, client } = await start();
  const file = fileOf('user_id,date\n7,2020-05-17\nseven,2020-05-17\n');

  await expect(client.importFile({ file, contentType: 'text/csv', event: 'signup' })).rejects.toMatchObject({
    status: 422,
    body: { recorded: 1, errors: [{ line: 3 }] },
  });
  expect(await service.list({ event: 'signup', match: 'ever' })).toEqual([7]);
});

it('has the methods that docs/client.md lists', () => {
  const rows = readFileSync(join(__dirname, '../../docs/client.md'), 'utf8').match(/^\| \w+ +\| `.*/gm);
  const listed = rows.join('').match(/(?<=`)\w+(?=`)/g);

  expect(listed.toSorted()).toEqual(Object.keys(createClient({ baseUrl: '' })).toSorted());
});

it('stops when its signal fires', async () => {
  const { client } = await start();
  await expect(client.getInfo({}, { signal: AbortSignal.abort() })).rejects.toMatchObject({
    name: 'AbortError',
  });
});
