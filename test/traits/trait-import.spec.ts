import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { refusal } from '../support/api';
import { runCommand } from '../support/command';
import { temporaryDirectory } from '../support/redis';
import { useRedis } from '../support/service';
import { holdersOf, range, setTraits, uploadTraits } from '../support/traits';

const fixture = useRedis();

describe('POST /v1/traits/imports', () => {
  it("stores the named columns alone, clears at an empty cell, and takes a user's last row", async () => {
    const service = await fixture.start();
    await setTraits(service, [2, 3, 4], { plan: 'old' });
    const file = 'User ID,E-mail,Plan,country\n1,a@x,pro,NA\n2,b@x,,DE\n3,c@x,NULL,DE\n1,a@x, team ,NA\n';

    const { body } = await uploadTraits(service, file, { columns: ['plan', 'country'] });

    expect(body).toEqual({
      rows: 4,
      recorded: 4,
      rejected: 0,
      set: 6,
      cleared: 2,
      columns: { user: 'User ID', values: ['Plan', 'country'] },
      traits: ['plan', 'country'],
      errors: [],
      shortfalls: [],
      warnings: [expect.stringContaining('user 1 different values of "plan", "pro" and then "team"')],
    });
    expect((await service.ask('/v1/traits')).traits).toEqual([{ name: 'country' }, { name: 'plan' }]);
    expect(await holdersOf(service, 'plan')).toEqual({ old: [4], team: [1] });
    expect(await holdersOf(service, 'country')).toEqual({ DE: [2, 3], NA: [1] });
  });

  it('reads JSON, where null clears and a missing field changes nothing', async () => {
    const service = await fixture.start({ USER_IDS: 'string' });
    await setTraits(service, ['a', 'b'], { seats: 1 });
    const file = '{"userId":"a"}\n{"userId":"b","seats":null}\n{"userId":"c","seats":5}\n';

    await uploadTraits(service, file, { columns: 'seats' }, 'application/x-ndjson');

    expect(await holdersOf(service, 'seats')).toEqual({ 1: ['a'], 5: ['c'] });
  });

  it('makes a trait of a list of ids', async () => {
    const service = await fixture.start();

    await uploadTraits(service, 'user_id\n3\n8\n', { trait: 'beta', value: 'yes' });
    await uploadTraits(service, '5\r\n6', { trait: 'beta', value: 'yes', header: 'user_id' });

    expect(await holdersOf(service, 'beta')).toEqual({ yes: [3, 5, 6, 8] });
  });

  it('stores nothing of a bad row, and nothing at all in a dry run', async () => {
    const service = await fixture.start();
    const [file, columns] = ['user_id,plan,arm\n1,pro,a\nx,pro,a\n3,team,*\n', ['plan', 'arm']];

    const rehearsal = await uploadTraits(service, file, { columns, dryRun: true });
    expect(await fixture.redis.client.keys('*trait*')).toEqual([]);
    const { status, body } = await uploadTraits(service, file, { columns });

    expect([status, body]).toEqual([422, rehearsal.body]);
    expect(body).toMatchObject({ recorded: 1, rejected: 2, set: 2, errors: [{ line: 3 }, { line: 4 }] });
    expect(await holdersOf(service, 'plan')).toEqual({ pro: [1] });
  });

  it.each([
    ['pro', 'PRO', true],
    ['5', '5.0', true],
    ['007', '7', true],
    ['Acme, Inc.', 'ACME Inc', true],
    ['Café', 'Cafe\u0301', true],
    ['5', '-5', false],
    ['1.5', '15', false],
    ['1.2.3', '1.23', false],
    ['C', 'C#', false],
    ['9007199254740992', '9007199254740993', false],
  ])('takes %j and %j for near twins: %j', async (first, second, areTwins) => {
    const service = await fixture.startShared();
    const warningsOf = async (rows, dryRun?) =>
      (await uploadTraits(service, `user_id,kind\n${rows}`, { columns: 'kind', dryRun })).body.warnings;
    const expected = areTwins ? [expect.stringContaining(`"${first}" and "${second}" of "kind"`)] : undefined;

    expect(await warningsOf(`1,"${first}"\n2,"${second}"\n`, true)).toEqual(expected);
    expect(await warningsOf(`1,"${first}"\n`)).toBeUndefined();
    expect(await warningsOf(`2,"${second}"\n`)).toEqual(expected);
    expect(await holdersOf(service, 'kind')).toEqual({ [first]: [1], [second]: [2] });
    expect(await warningsOf(`2,"${first}"\n`)).toBeUndefined();
  });

  it('stores every row of 9,000 users in 6,000 companies', async () => {
    const service = await fixture.startShared();
    const rows = range(9_000).map((id) => `${id},${['de', 'en'][id % 2]},c${id % 6_000}\n`);
    const columns = ['language', 'company'];

    const { status, body } = await uploadTraits(service, `user_id,${columns}\n${rows.join('')}`, { columns });

    expect([status, body.set]).toEqual([200, 18_000]);
    expect(await service.countSegment({ trait: 'language', in: ['de'] })).toBe(4_500);
    expect(await service.listSegment({ trait: 'company', in: ['c2999', 'c5999'] })).toEqual([
      2_999, 5_999, 8_999,
    ]);
  });

  it('keeps the names of companies as they are written', async () => {
    const service = await fixture.startShared();
    const names = [
      'Acme, Inc.',
      'The "Best" Café',
      "O'Reilly; Söhne",
      '00742',
      'NA',
      '123456789012',
      '株式会社',
    ];
    const rows = names.map((name, id) => `${id},"${name.replaceAll('"', '""')}",\n`);

    const { body } = await uploadTraits(service, `user_id,company\n${rows.join('')}`, { columns: 'company' });

    expect(body.warnings).toBeUndefined();
    expect(await holdersOf(service, 'company')).toEqual(
      Object.fromEntries(names.map((name, id) => [name, [id]])),
    );
  });

  it.each([
    ['Acme,"1,200"', '"1,200" of "seats" is stored as written'],
    ['Acme,25.000', '"25.000" of "seats" is stored as written'],
    ['Acme,"2,5"', '"2,5" of "seats" is stored as written'],
    ['1.23457E+11,5', '"1.23457E+11" of "company" may be a rounded id'],
    ['Acme, Inc.,', 'on line 3 has more cells than the header'],
  ])('warns of the cells %s', async (cells, words) => {
    const service = await fixture.startShared();
    const file = `user_id,company,seats\n1,Initech,1200.5\n2,${cells}\n`;

    const { status, body } = await uploadTraits(service, file, { columns: ['company', 'seats'] });

    expect([status, body.warnings]).toEqual([200, [expect.stringContaining(words)]]);
  });

  it.each([
    ['user_id,company,seats\n1,Acme, Inc.,\n2,Bolt, Inc.,\n', 2],
    ['user_id,company,seats\n1,Acme,5,\n2,Bolt,Inc.,,\n', 3],
    ['user_id,company,seats\n1,"Acme, Inc.",5,\n2,Bolt,,\n', undefined],
    ['user_id, company, seats\n1, Acme, 5,\n2, Bolt, 6,\n', undefined],
  ])('tells a split name from a delimiter that ends every row of %j', async (file, line) => {
    const { body } = await uploadTraits(await fixture.startShared(), file, { columns: 'company' });

    expect(body.warnings).toEqual(line && [expect.stringContaining(`line ${line} has more cells`)]);
  });

  it.each([
    ['1,acme\n2,acme\n01,bolt', 'user 1 different values of "org", "acme" and then "bolt"'],
    ['1,\n2,acme\n1,bolt', 'none and then "bolt"'],
    ['1,acme\n1,', '"acme" and then none'],
    ['1,acme\n2,bolt\n1, acme', undefined],
  ])('warns if a user has two values in %j', async (rows, words) => {
    const { body } = await uploadTraits(await fixture.startShared(), `user_id,org\n${rows}`, {
      columns: 'org',
    });

    expect(body.warnings).toEqual(words && [expect.stringMatching(`${words}.*membership's id as the user`)]);
  });

  it.each([
    [1_000, 0, true],
    [1_001, 0, false],
    [1_500, 1_499, true],
  ])('with 100 columns and after %i users, sees a second value of user %i: %j', async (users, id, isSeen) => {
    const columns = range(100).map((index) => `t${index}`);
    const file = `user_id,${columns}\n${range(users).join(',acme\n')},acme\n${id},bolt\n`;

    const { body } = await uploadTraits(await fixture.startShared(), file, { columns, dryRun: true });

    expect(body.warnings).toEqual(isSeen ? [expect.stringContaining(`user ${id} different`)] : undefined);
  });

  it("takes a user's last row in a file that is written in several parts", async () => {
    const service = await fixture.start({ LAYOUT: 'sharded' });
    const rows = range(150_000, 950_000).map((id) => `${id},${id % 5}\n`);

    await uploadTraits(service, `user_id,arm\n${rows.join('')}950000,4\n950001,\n`, { columns: 'arm' });

    const { values } = await service.ask('/v1/traits/arm');
    expect(values.map(({ value, count }) => `${value}: ${count}`)).toEqual([
      '4: 30001',
      '2: 30000',
      '3: 30000',
      '0: 29999',
      '1: 29999',
    ]);
  });

  it.each([
    [{}, ['columns', 'trait and value']],
    [{ trait: 'beta' }, ['trait and value']],
    [{ columns: 'plan', trait: 'beta', value: 'yes' }, ['either']],
    [{ columns: 'plna' }, ['columns', 'plna', 'plan']],
  ])('refuses %j', async (query, words) => {
    const service = await fixture.start();

    expect(await uploadTraits(service, 'user_id,plan\n1,pro\n', query)).toMatchObject(refusal(400, ...words));
  });
});

describe('rollcall import-traits', () => {
  it('reads a compressed file, and exits with 2 for a bad row', async () => {
    const directory = temporaryDirectory();
    const path = join(directory, 'users.csv.gz');
    writeFileSync(path, gzipSync('user_id;plan;country\n1;pro;DE\nx;pro;DE\n2;PRO;\n'));

    const result = await runCommand(['import-traits', path, '--columns', 'plan,country'], {
      REDIS_URL: fixture.redis.url,
    });

    expect(result).toMatchObject({
      code: 2,
      stdout: expect.stringMatching(/Recorded 2 of 3 rows.*3 set, 1 cleared/s),
      stderr: expect.stringMatching(/Warning: .*"PRO".*Line 3/s),
    });
    expect((await (await fixture.start()).ask('/v1/users/1')).traits).toEqual({ country: 'DE', plan: 'pro' });
    rmSync(directory, { recursive: true });
  });
});
