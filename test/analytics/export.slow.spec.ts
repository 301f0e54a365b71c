import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { refusal } from '../support/api';
import { runCommand } from '../support/command';
import { visit } from '../support/properties';
import { temporaryDirectory } from '../support/redis';
import { useRedis } from '../support/service';

const fixture = useRedis();

const EVERYONE = { match: 'ever' };
const STRINGS = { USER_IDS: 'string' };

/** A bit that no id owns fails an export, after its first ids are out. */
async function startWithFaultyUser() {
  const service = await fixture.start(STRINGS);
  await service.record(Array.from({ length: 10_001 }, (_, user) => `user-${user}`));
  await fixture.redis.client.setbit('user:view:2020-5-20', 20_000, 1);
  return service;
}

describe('POST /v1/segments/export', () => {
  const download = (service, format?) => service.post('/v1/segments/export', { segment: EVERYONE, format });

  it('gives the header alone for nobody, and then every id of every shard', async () => {
    const service = await fixture.start({ LAYOUT: 'sharded' });
    expect((await download(service)).body).toBe('user_id\n');

    await service.record([740_000_000, 0, 1_000_000]);

    expect((await download(service)).body).toBe('user_id\n0\n1000000\n740000000\n');
  });

  it('escapes formulas in CSV, and keeps them as they are in NDJSON', async () => {
    const service = await fixture.start(STRINGS);
    const ids = ['=1+1', '+49', '-7', '@me', '\t=x', 'a,"b"', 'a;=b', ' c', 'Ünï😀'];
    await service.record(ids);

    expect((await download(service)).body).toBe(
      `user_id\n'=1+1\n'+49\n'-7\n'@me\n"'\t=x"\n"a,""b"""\n"a;=b"\n" c"\nÜnï😀\n`,
    );
    const lines = (await download(service, 'ndjson')).body.trimEnd().split('\n');
    expect(lines.map((line) => JSON.parse(line).userId)).toEqual(ids);
  });

  it('breaks the connection when it fails midway', async () => {
    await expect(download(await startWithFaultyUser())).rejects.toThrow('terminated');
  });

  it('refuses a bad segment before it begins', async () => {
    const reply = await (await fixture.start()).post('/v1/segments/export', { segment: {} });

    expect(reply).toMatchObject(refusal(400, 'segment.from'));
  });
});

describe('rollcall export', () => {
  let cwd;
  const runExport = (flags, variables?) =>
    runCommand(['export', ...flags.split(' ')], { REDIS_URL: fixture.redis.url, ...variables }, { cwd });

  beforeEach(() => void (cwd = temporaryDirectory()));
  afterEach(() => rmSync(cwd, { recursive: true }));

  async function recordDays() {
    const service = await fixture.start();
    await service.record([3, 8], '2020-05-17');
    await service.record([3], '2020-05-18');
    await visit(service, [43], '2020-05-18', { platform: 'ios' });
    await service.record([8], '2020-05-18', 'buy');
  }

  it.each([
    ['--to 2020-05-17', 'user_id\n3\n8\n'],
    ['--from 2020-05-17 --to 2020-05-18 --min-days 2', 'user_id\n3\n'],
    ['--from 2020-05-01 --to 2020-05-31 --min-streak 2', 'user_id\n3\n'],
    ['--from 2020-05 --to 2020-05 --min-periods 2 --period week', 'user_id\n3\n'],
    ['--event * --from 2020-05-01 --to 2020-05-31 --min-days 2 --within 3', 'user_id\n3\n8\n'],
    ['--match ever --where {"platform":["ios"]}', 'user_id\n43\n'],
    ['--event buy --match ever --format ndjson', '{"userId":8}\n'],
    ['--segment {"not":{"event":"buy","match":"ever"}}', 'user_id\n3\n43\n'],
  ])('writes %s to standard output', async (flags, stdout) => {
    await recordDays();

    expect(await runExport(flags)).toMatchObject({ code: 0, stdout });
  });

  const BUYERS = '{\r\n  "event": "buy",\r\n  "match": "ever"\r\n}\r\n';

  it.each([
    ['with a byte order mark', Buffer.from(`\uFEFF${BUYERS}`)],
    ['as UTF-16', Buffer.from(`\uFEFF${BUYERS}`, 'utf16le')],
    ["as a request's body", Buffer.from(`{"segment": ${BUYERS}}`)],
  ])('reads a segment from a file that was saved %s', async (_, bytes) => {
    await recordDays();
    writeFileSync(join(cwd, 'buyers.json'), bytes);

    expect(await runExport('--segment-file buyers.json')).toMatchObject({ code: 0, stdout: 'user_id\n8\n' });
  });

  it('writes a saved segment, and warns of a misspelt event in it', async () => {
    await recordDays();
    const segment = { or: ['buy', 'viev'].map((event) => ({ event, match: 'ever' })) };
    await (await fixture.start()).send('PUT', '/v1/saved-segments/buyers', { json: { segment } });

    expect(await runExport('--segment {"saved":"buyers"}')).toEqual({
      code: 0,
      stdout: 'user_id\n8\n',
      stderr: expect.stringContaining('Warning: The event "viev" has no data; did you mean "view"?\n'),
    });
  });

  it('writes a file in the format of its name', async () => {
    await recordDays();

    expect(await runExport('--to 2020-05-17 -o ids.ndjson')).toMatchObject({ code: 0, stdout: '' });
    expect(readFileSync(join(cwd, 'ids.ndjson'), 'utf8')).toBe('{"userId":3}\n{"userId":8}\n');
  });

  it('compresses a file whose name ends in .gz', async () => {
    await recordDays();

    await runExport('--to 2020-05-17 -o ids.csv.gz');

    expect(gunzipSync(readFileSync(join(cwd, 'ids.csv.gz'))).toString()).toBe('user_id\n3\n8\n');
  });

  it('leaves an earlier file as it was when it fails midway', async () => {
    await startWithFaultyUser();
    writeFileSync(join(cwd, 'ids.csv'), 'earlier');

    expect((await runExport('--match ever -o ids.csv', STRINGS)).code).toBe(1);
    expect(readdirSync(cwd)).toEqual(['ids.csv']);
    expect(readFileSync(join(cwd, 'ids.csv'), 'utf8')).toBe('earlier');
  });

  it('ends standard output with a line that no parser takes when it fails midway', async () => {
    await startWithFaultyUser();

    const { code, stdout } = await runExport('--match ever', STRINGS);

    expect(code).toBe(1);
    expect(stdout.slice(-60)).toMatch(/\nuser-9999\n"INCOMPLETE[^"]*$/);
  });

  it.each([
    ['--from 2020-02-30', '--from must be a calendar day'],
    ['--segment {from', 'It must be JSON'],
    ['--segment null', 'segment must be a selection'],
    ['--segment {} --to today', 'cannot be used with'],
    ['--within 7', '--within needs min-days'],
    ['--week-start sunday', '--week-start needs period and min-periods'],
    ['--from weekOne', 'not "weekOne"'],
    ['--segment-file nowhere.json', 'Cannot read nowhere.json: ENOENT'],
    ['-o nowhere/ids.csv', 'Cannot write to nowhere/ids.csv'],
  ])('refuses %s', async (flags, message) => {
    expect(await runExport(flags)).toEqual({ code: 1, stdout: '', stderr: expect.stringContaining(message) });
  });
});
