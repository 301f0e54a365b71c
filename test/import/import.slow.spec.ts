import fc from 'fast-check';
import { once } from 'node:events';
import { request } from 'node:http';
import { refusal } from '../support/api';
import { eventually } from '../support/eventually';
import { linesOf, recordsOf, upload } from '../support/import';
import { useRedis } from '../support/service';

const fixture = useRedis();

const FILE = 'Customer ID,Day,Event\n3,2020-05-17,buy\n3,2020-05-17,buy\n8,2020-05-19,\nx,2020-05-01,view\n';
const manyRows = (count, rowOf) => Array.from({ length: count }, (_, index) => `${rowOf(index)}\n`).join('');

describe('POST /v1/imports', () => {
  it('records the good rows and reports the bad ones', async () => {
    const service = await fixture.start();

    const { status, body } = await upload(service, FILE, { event: 'open' });

    expect(status).toBe(422);
    expect(body).toEqual({
      statusCode: 422,
      error: 'Unprocessable Entity',
      message: expect.stringContaining('Rejected 1 of 4 rows'),
      rows: 4,
      recorded: 3,
      skipped: 0,
      rejected: 1,
      source: null,
      estimatedBytes: expect.any(Number),
      columns: { user: 'Customer ID', time: 'Day', event: 'Event' },
      timeZone: 'UTC',
      events: ['buy', 'open'],
      firstDay: '2020-05-17',
      lastDay: '2020-05-19',
      errors: [{ line: 5, message: expect.stringContaining('Customer ID must be a whole number') }],
    });
    expect(await recordsOf(service)).toEqual({ 'buy 2020-05-17': [3], 'open 2020-05-19': [8] });
  });

  it.each(['integer', 'string'])('gives a dry run the same reply, with %s ids', async (USER_IDS) => {
    const service = await fixture.start({ USER_IDS });
    const before = await fixture.redis.snapshot();

    const { body } = await upload(service, FILE, { dryRun: true });

    expect(await fixture.redis.snapshot()).toEqual(before);
    expect(body).toEqual((await upload(service, FILE)).body);
  });

  it('lists the first 100 errors, and counts all', async () => {
    const { body } = await upload(await fixture.start(), `user_id,date\n${manyRows(250, () => '1,never')}`);

    expect([body.rejected, body.errors.length, body.errors.at(-1).line]).toEqual([250, 100, 101]);
  });

  it('rejects the rows of events past the limit', async () => {
    const file = `user_id,date,event\n${manyRows(1_001, (index) => `1,today,e${index}`)}`;

    const { body } = await upload(await fixture.start(), file);

    expect(body.errors).toEqual([{ line: 1_002, message: expect.stringContaining('1,000 events') }]);
  });

  it.each([
    [{ ID_BASE: '5000000000' }, 160_000, (user) => 5_000_000_000 + user],
    [{ LAYOUT: 'sharded' }, 160_000, (user) => 2 ** 32 - 1 - user * 37],
    [{ USER_IDS: 'string' }, 45_000, (user) => `user-${user}`],
    [{ USER_IDS: 'string', LAYOUT: 'sharded' }, 45_000, (user) => `user-${user}`],
  ])('records a long unsorted file with %j', async (variables, rows, idOf) => {
    const expected = {};
    const rowOf = (index) => {
      const [id, day] = [idOf((index * 7_919) % 30_011), `2020-05-1${index % 3}`];
      (expected[`view ${day}`] ??= new Set()).add(id);
      return `${id},${day}`;
    };
    const file = `user_id,date\n${manyRows(rows, rowOf)}`;
    const service = await fixture.start(variables);

    const { body } = await upload(service, file);

    expect(body).toMatchObject({ rows, recorded: rows });
    const sorted = (days) => Object.keys(days).map((day) => [day, [...days[day]].sort().join()]);
    expect(sorted(await recordsOf(service))).toEqual(sorted(expected));
  });

  it('tells string ids apart that differ only in their length or their last byte', async () => {
    const service = await fixture.start({ USER_IDS: 'string' });
    const ids = [
      'a',
      'a\0',
      'a\0\0\0\0',
      'abcd',
      'abce',
      '"\\/',
      '登录😀',
      'é'.repeat(128),
      `${'é'.repeat(127)}ê`,
    ];
    const rows = [...ids, ...ids].map((userId) => ({ userId, at: 'today' }));

    await upload(service, linesOf(rows), {}, 'application/x-ndjson');

    expect(await service.list()).toEqual(ids);
  });

  it('records as a new user someone who is erased during an import, and has a later row', async () => {
    const service = await fixture.start({ USER_IDS: 'string' });
    async function* file() {
      yield Buffer.from(`user_id,date\n${manyRows(60_000, (row) => `u${row % 3},2020-05-17`)}`);
      await eventually(async () => expect(await service.count({ to: '2020-05-17' })).toBe(3));
      await service.post('/v1/users/erase', { userIds: ['u1'] });
      yield Buffer.from('u1,2020-05-18\n');
    }

    expect((await upload(service, file())).status).toBe(200);

    expect(await service.list({ to: '2020-05-18' })).toEqual(['u1']);
    expect(await service.count({ to: '2020-05-18' })).toBe(1);
  });

  it('brings late rows into the rollups', async () => {
    const service = await fixture.start();
    await service.tick();

    await upload(service, 'user_id,date\n3,-9d\n4,-31d\n');

    expect(await service.list({}, '/v1/rollups/month_loginOnce/users')).toEqual([3]);
  });

  it('serves logins during an import, and stops it when its client goes', async () => {
    const service = await fixture.start();
    const running = async () =>
      (await service.metrics())['rollcall_transfers{kind="import",state="running"}'];
    const sending = request(`${service.url}/v1/imports`, {
      method: 'POST',
      headers: { 'content-type': 'text/csv' },
    });
    sending.write(`user_id,date\n${manyRows(70_000, (user) => `${user},yesterday`)}`);
    await eventually(async () => expect(await service.count({ to: 'yesterday' })).toBeGreaterThan(0));

    expect((await service.post('/v1/logins', { userId: 1 })).status).toBe(200);
    expect(await running()).toBe(1);
    await once(sending.destroy(), 'error');

    await eventually(async () => expect(await running()).toBe(0));
    expect(service.logLines.map(({ msg }) => msg)).toContain('POST /v1/imports 499');
    expect(await service.count({ to: 'yesterday' })).toBeLessThan(70_000);
    expect(service.logs.filter((line) => line.startsWith('error'))).toEqual([]);
  });

  it('counts what it records in the metrics', async () => {
    const service = await fixture.start();

    await upload(service, FILE, { dryRun: true });
    await upload(service, `user_id,date\n${manyRows(70_000, (user) => `${user},today`)}x,today\n`);

    expect(await service.ask('/metrics')).toContain('rollcall_logins_recorded_total 70000\n');
  });

  it('needs a key that may write', async () => {
    const service = await fixture.start({ ADMIN_KEYS: 'admin', READ_KEYS: 'reader' });

    expect(await upload(service.withKey('reader'), FILE)).toMatchObject(refusal(403));
  });

  it.each([{}, { USER_IDS: 'string' }])("accepts each of Swagger's examples, with %j", async (variables) => {
    const service = await fixture.start(variables);
    const { content } = (await service.ask('/docs-json')).paths['/v1/imports'].post.requestBody;

    expect(Object.keys(content)).toEqual(['text/csv', 'application/x-ndjson', 'application/json']);
    for (const [type, { example }] of Object.entries(content)) {
      expect(await upload(service, example, {}, type)).toMatchObject({ status: 200, body: { recorded: 2 } });
    }
  });
});

describe.each(['integer', 'string'])('random rows, with %s ids', (USER_IDS) => {
  const scraps = ['7', '2020-05-17', 'today', 'buy', '"', '""', ',', ';', ' ', '\n', '\r', '\0', '1e+9', 'é'];
  const junk = fc.oneof(
    fc.array(fc.constantFrom(...scraps), { maxLength: 5 }).map((parts) => parts.join('')),
    fc.string({ unit: 'binary', maxLength: 8 }),
  );
  const cells = (wild) =>
    ['7', '2020-05-17', 'buy'].map((good) => fc.oneof({ arbitrary: fc.constant(good), weight: 2 }, wild));
  const csvRow = fc.tuple(...cells(junk)).map((row) => row.join());
  const jsonRow = fc
    .tuple(...cells(fc.oneof(junk, fc.jsonValue({ maxDepth: 1 }))))
    .map(([userId, at, event]) => JSON.stringify({ userId, at, event }));
  const fileOf = (type, head, row) =>
    fc.array(fc.oneof(row, row, junk), { maxLength: 4 }).map((rows) => [type, head + rows.join('\n')]);

  it('never cause a 500, and write only what is reported as recorded', async () => {
    const service = await fixture.start({ USER_IDS });
    const files = fc.oneof(
      fileOf('text/csv', 'user_id,at,event\n', csvRow),
      fileOf('application/x-ndjson', '', jsonRow),
    );

    const property = fc.asyncProperty(files, async ([type, file]) => {
      await fixture.redis.client.flushdb();
      const { status, body } = await upload(service, file, {}, type);

      expect([200, 400, 422]).toContain(status);
      if (!body.recorded) return expect(await fixture.redis.client.keys('*')).toEqual([]);
      const { events } = await service.ask('/v1/events');
      expect(events.map(({ name }) => name).sort()).toEqual(body.events);
      expect(await service.countSegment({ not: { event: 'none', match: 'ever' } })).toBeLessThanOrEqual(
        body.recorded,
      );
    });
    await fc.assert(property, { seed: 1, numRuns: 300 });
  });
});
