import { gzipSync } from 'node:zlib';
import { refusal } from '../support/api';
import { inPieces, recordsOf, upload, uploadWithoutEnd } from '../support/import';
import { useRedis } from '../support/service';

const fixture = useRedis();
let service;

// One service for all cases, on the database that is emptied after each.
beforeAll(async () => {
  service = await fixture.startShared({ REDIS_URL: fixture.redis.url });
});

const CLEAN = 'user_id,date\n3,2020-05-17\n1023,2020-05-18\n';
const RECORDS = { 'view 2020-05-17': [3], 'view 2020-05-18': [1023] };
const OBJECTS = ['{"userId":3,"at":"2020-05-17"}', '{"userId":1023,"at":"2020-05-18"}'];
const NDJSON = 'application/x-ndjson';

describe('gives the result of a clean file for', () => {
  it.each([
    ['semicolons', CLEAN.replaceAll(',', ';')],
    ['tabs', CLEAN.replaceAll(',', '\t')],
    ['pipes', CLEAN.replaceAll(',', '|')],
    ['a byte order mark', `\uFEFF${CLEAN}`],
    ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
    ['CR alone', CLEAN.replaceAll('\n', '\r')],
    ['mixed line ends, and none at the end', 'user_id,date\r\n3,2020-05-17\n1023,2020-05-18'],
    ['quotes everywhere', CLEAN.replace(/[^,\n]+/g, '"$&"')],
    ['spaces around cells', ' user_id , "date" \n 3\u00A0, "2020-05-17" \n1023 ,2020-05-18 \n'],
    ['empty rows', `\n${CLEAN.replaceAll('\n', '\n,\n\n')}`],
    ['a title', `Logins, May 2020\nExported 2020-05-19,\n\n${CLEAN}`],
    ["Excel's sep line", `sep=;\n${CLEAN.replaceAll(',', ';')}`],
    ['other spellings of the names', 'Timestamp,User ID\n2020-05-17,3\n2020-05-18,1023\n'],
    ['extra columns', 'note;userId;sum;day\n"a;\n""b""";3;1,5;2020-05-17\n5" disk;1023;2,5;2020-05-18;\n'],
    ['a delimiter after every row', 'n,user_id,date,note\n1,3,2020-05-17,,\n2,1023,2020-05-18,x,\n'],
    ["sqlcmd's table", 'user_id,date\n-------,----\n3,2020-05-17\n1023,2020-05-18\n\n(2 rows affected)\n'],
    ['files that were joined', 'user_id,date\n3,2020-05-17\nuser_id,date\n1023,2020-05-18\n'],
    ["pandas's index and floats", ',user_id,date\n0,3.0,2020-05-17 00:00:00\n1,1023.0,2020-05-18 00:00:00\n'],
    ["R's row names", '"user_id"\t"date"\n"1"\t3\t2020-05-17\n"2"\t1023\t2020-05-18\n'],
    ["numpy's numbers", 'user_id,date\n3.000000e+00,20200517\n1.023000e+03,20200518\n'],
    [
      "psql's table",
      ' user_id |    date\n---------+------------\n       3 | 2020-05-17\n    1023 | 2020-05-18\n(2 rows)\n\n',
    ],
    ['UTF-16, when named', Buffer.from(`\uFEFF${CLEAN}`, 'utf16le'), { encoding: 'utf-16le' }],
    ['a charset', Buffer.from(CLEAN, 'utf16le'), {}, 'text/csv; charset=utf-16le'],
    ['named columns', CLEAN.replace('user_id,date', 'Wer,Wann'), { userColumn: 'wer', timeColumn: 'Wann' }],
    ['no header, when named', '3;a;b;2020-05-17\n1023;;;2020-05-18\n', { header: 'user_id,,,time' }],
    ['no header, and more columns', '\n3,2020-05-17,a;b\n1023,2020-05-18,\n', { header: 'user_id, date' }],
    ['a header that is also named', CLEAN, { header: 'user_id,date' }],
    ['gzip', gzipSync(CLEAN), {}, 'text/csv', 'gzip'],
    [
      'gzip files that were joined',
      Buffer.concat([gzipSync(CLEAN.slice(0, 20)), gzipSync(CLEAN.slice(20))]),
      {},
      'text/csv',
      'gzip',
    ],
    ['a JSON list', `\uFEFF\n[${OBJECTS.join(',\r\n')}]\n`, {}, 'application/json'],
    ['a gzipped JSON list', gzipSync(`[${OBJECTS.join()}]`), {}, 'application/json', 'gzip'],
    ['NDJSON that is labelled JSON', OBJECTS.join('\n'), {}, 'application/json'],
    ['NDJSON', '\uFEFF{"userId":3,"at":"2020-05-17"}\r\n\n{"at":1589760000,"userId":"1023"}', {}, NDJSON],
  ])('%s', async (_, file, ...more) => {
    expect(await upload(service, file, ...more)).toMatchObject({
      status: 200,
      body: { rows: 2, recorded: 2 },
    });
    expect(await recordsOf(service)).toEqual(RECORDS);
  });
});

describe('refuses a whole file, and writes nothing, for', () => {
  it.each([
    ['no user column', 'who,date\n3,2020-05-17\n', {}, ['userColumn', '"who", "date"']],
    ['no time column', 'user_id;when\n3;2020-05-17\n', {}, ['timeColumn', '"user_id", "when"']],
    ['two time columns', 'user_id,date,time\n3,2020-05-17,10:00\n', {}, ['timeColumn', '"date", "time"']],
    ['two user columns', 'user_id,customer_id,date\n3,4,2020-05-17\n', {}, ['userColumn']],
    ['no header', '3,2020-05-17\n', {}, ['header']],
    ['a column that it lacks', CLEAN, { eventColumn: 'kind' }, ['eventColumn', '"kind"']],
    ['NDJSON sent as CSV', '{"userId":3,"at":"today"}\n', {}, ['application/x-ndjson']],
    ['a list sent as CSV', '[{"userId":3,"at":"today"}]', {}, ['application/json']],
    ['a header without a time', '3,today\n', { header: 'user_id' }, ['timeColumn']],
    ['no content', ' \n', {}, ['empty']],
    ['UTF-16, unnamed', Buffer.from(CLEAN, 'utf16le'), {}, ['encoding', 'utf-16le']],
    ['an unknown encoding', CLEAN, { encoding: 'morse' }, ['encoding']],
    ['an unknown zone', CLEAN, { timeZone: 'Mars/Olympus' }, ['timeZone']],
    ['an abbreviated zone', CLEAN, { timeZone: 'BST' }, ['timeZone', 'IANA']],
    ['an unknown parameter', CLEAN, { dry_run: 'true' }, ['dry_run', 'dryRun']],
  ])('%s', async (_, file, query, words) => {
    const before = await fixture.redis.snapshot();

    expect(await upload(service, file, query)).toMatchObject(refusal(400, ...words));
    expect(await fixture.redis.snapshot()).toEqual(before);
  });

  it.each([
    ['gzip', gzipSync(CLEAN).subarray(0, -12), 400, 'cut short'],
    ['gzip', CLEAN.repeat(100_000), 400, 'not gzip'],
    ['br', CLEAN, 415, 'Content-Encoding must be gzip'],
  ])('a body that is no whole %s', async (encoding, file, status, words) => {
    expect(await upload(service, file, {}, 'text/csv', encoding)).toMatchObject(refusal(status, words));
    expect(await recordsOf(service)).toEqual({});
  });

  it('a JSON list in place of lines', async () => {
    const reply = await upload(service, '[{"userId":3,"at":"today"}]', {}, NDJSON);

    expect(reply).toMatchObject(refusal(400, 'one JSON object on each line'));
  });

  it.each(['text/plain', 'application/x-www-form-urlencoded'])('the type %s', async (type) => {
    expect(await upload(service, CLEAN, {}, type)).toMatchObject(refusal(415, 'text/csv'));
  });
});

describe('bad rows', () => {
  const MESSY = [
    'Title',
    'user_id,note,date',
    ...Array(60).fill('1,é,2020-05-17'),
    '2,"three\r\nlines\nlong",2020-05-17',
    '',
    'x,,2020-05-17',
    '4,a,b,2020-05-17',
    '5,"a"b",2020-05-17',
    '6',
    '7,,2020-05-17',
  ].join('\r\n');

  it.each([1, 7, 64, 10_000])('carry their lines, with the file in pieces of %i bytes', async (size) => {
    const { body } = await upload(service, inPieces(MESSY, size));

    expect(body.errors).toEqual([
      { line: 67, message: expect.stringContaining('user_id must be a whole number') },
      { line: 68, message: expect.stringContaining('4 cells and the header 3') },
      { line: 69, message: expect.stringContaining('closing quote') },
      { line: 70, message: 'date is empty' },
    ]);
    expect(await recordsOf(service)).toEqual({ 'view 2020-05-17': [1, 2, 7] });
  });

  it('include those that sorting moved above the header', async () => {
    const { body } = await upload(service, '3,2020-05-17\nuser_id,date\n4,2020-05-17\n');

    expect(body).toMatchObject({
      recorded: 1,
      errors: [{ line: 1, message: expect.stringContaining('above the header') }],
    });
  });

  it('include one whose stray delimiter pushes only an empty cell off the end', async () => {
    const { body } = await upload(service, 'date,sum,user_id,note\n2020-05-17,9,3,\n2020-05-17,1,500,4,\n');

    expect(body.errors).toEqual([{ line: 3, message: expect.stringContaining('5 cells and the header 4') }]);
    expect(await recordsOf(service)).toEqual({ 'view 2020-05-17': [3] });
  });

  it.each([
    ['event', 'plan'],
    ['plan', 'event'],
  ])('include a second header, where the column %s becomes %s', async (first, second) => {
    const file = `user_id,date,${first}\n3,today,a\nuser_id,date,${second}\n4,today,b\n`;

    const { body } = await upload(service, file);

    expect(body.errors).toEqual([{ line: 3, message: expect.stringContaining('another event column') }]);
  });

  it('include lines of NDJSON that are no object', async () => {
    const file = '{"userId":3,"at":"today"}\n\n{"userId":\n[4]\n{"userId":true,"at":"today"}\n';

    const { body } = await upload(service, file, {}, NDJSON);

    expect(body.errors.map(({ line }) => line)).toEqual([3, 4, 5]);
  });

  it('include a quote that the file never closes', async () => {
    const { status, body } = await upload(service, `${CLEAN}"4,2020-05-17\n5,2020-05-17\n`);

    expect(status).toBe(422);
    expect(body.errors).toEqual([{ line: 4, message: expect.stringContaining('never closed') }]);
  });

  it.each([
    ['a row', `${CLEAN}4,`, 'x', 'text/csv'],
    ['an open quote', `${CLEAN}"4,`, '5,2020-05-17\n', 'text/csv'],
    ['a line of NDJSON', `${OBJECTS[0]}\n\n\n{"note":"`, 'x', NDJSON],
    ['an item of a list', `[${OBJECTS[0]},\n\n\n{"note":[`, '1,\n', 'application/json'],
  ])('end the import at 1 MiB of %s, though the file has no end', async (_, start, filler, type) => {
    const reply = await uploadWithoutEnd(service, start + filler.repeat(1_300_000 / filler.length), type);

    expect(reply).toMatchObject(refusal(413, 'line 4 is past the limit of 1 MiB'));
  });

  it('get a 413 past 1 MiB', async () => {
    const reply = await upload(service, `${CLEAN}4,${'é'.repeat(3_000_000)}\n`);

    expect(reply).toMatchObject(refusal(413, 'line 4', '1 MiB'));
  });
});
