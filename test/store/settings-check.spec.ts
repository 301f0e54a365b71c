import { existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { bodyOf, refusal } from '../support/api';
import { runCommand } from '../support/command';
import { useRedis } from '../support/service';
import { save } from '../support/traits';

const fixture = useRedis();

describe('a store with no data', () => {
  it('takes other settings after a start that recorded nothing', async () => {
    await (await fixture.start()).tick();

    const service = await fixture.start({ USER_IDS: 'string', TIME_ZONE: 'Asia/Tokyo' });
    await service.record(['ann']);

    expect(await service.list()).toEqual(['ann']);
  });

  it('takes other settings though a format record was left in it', async () => {
    const first = await fixture.start();
    await first.record([1]);
    await first.delete('/v1/events/view', { from: 'today', to: 'today' });

    const second = await fixture.start({ ID_BASE: '1000' });
    await second.record([1007]);

    expect(await second.list()).toEqual([1007]);
    expect(await first.post('/v1/logins', { userId: 8 })).toMatchObject(refusal(503, 'ID_BASE=1000, not 0'));
  });

  it('takes other settings though it has saved segments', async () => {
    bodyOf(await save(await fixture.start(), 'today', { segment: { from: 'today' }, rollup: true }));

    const service = await fixture.start({ USER_IDS: 'string' });
    await service.record(['ann']);

    expect(await service.listSegment({ saved: 'today' })).toEqual(['ann']);
  });

  it('imports with the settings that a dry run advised', async () => {
    const options = { input: 'user_id,date\nu1,2020-05-17\n' };
    const variables = { REDIS_URL: fixture.redis.url };

    const dryRun = await runCommand(['import', '-', '--dry-run'], variables, options);
    expect(dryRun.stderr).toContain('USER_IDS=string');
    expect(await fixture.redis.client.keys('*')).toEqual([]);

    expect(await runCommand(['import', '-'], { ...variables, USER_IDS: 'string' }, options)).toMatchObject({
      code: 0,
    });
  });
});

describe.each(['flat', 'sharded'])('a %s replica whose settings no longer fit the data', (LAYOUT) => {
  it('refuses to write, answer and erase, and is not ready', async () => {
    const first = await fixture.start({ LAYOUT });
    await first.record([1]);
    await fixture.redis.client.flushdb();
    const second = await fixture.start({ LAYOUT, ID_BASE: '1000' });
    await second.record([1001]);

    for (const reply of [
      await first.post('/v1/logins', { userId: 1007 }),
      await first.get('/v1/active/users'),
      await first.post('/v1/users/erase', { userIds: [1] }),
      await first.get('/health/ready'),
    ]) {
      expect(reply).toMatchObject(refusal(503, 'ID_BASE=1000, not 0'));
    }
    expect(await second.list()).toEqual([1001]);
  });

  it('is refused though the format record alone was deleted', async () => {
    await (await fixture.start({ LAYOUT })).record([1]);
    await fixture.redis.client.del('rollcall:format');

    await expect(fixture.start({ LAYOUT, ID_BASE: '1000' })).rejects.toThrow('ID_BASE=0, not 1000');
  });
});

describe('a URL with ?db=3, which release 0.1.0 took for database 0', () => {
  const startAt = (ending, settings?) =>
    fixture.start({ REDIS_URL: fixture.redis.url + ending, ...settings });
  afterEach(() => fixture.redis.client.flushall());

  it.each(['flat', 'sharded'])('is refused while only database 0 has %s data', async (LAYOUT) => {
    await (await startAt('', { LAYOUT })).record([7]);

    await expect(startAt('?db=3', { LAYOUT })).rejects.toThrow(/in database 0.*Remove the parameter.*\/3/);
  });

  it('is taken once database 3 has data of its own, or under another prefix', async () => {
    await (await startAt('')).record([7]);
    await (await startAt('/3')).record([8]);

    expect(await (await startAt('?db=3')).list({ to: 'today' })).toEqual([8]);
    expect(await (await startAt('?db=3', { KEY_PREFIX: 'shop:' })).list({ to: 'today' })).toEqual([]);
  });
});

describe('the stored version', () => {
  const version = async () => JSON.parse(await fixture.redis.client.get('rollcall:format')).version;

  it.each([
    [1, {}],
    [2, { DAY_KEY: 'dau:{YYYY}{MM}{DD}' }],
  ])('is %i with %j', async (expected, settings) => {
    const service = await fixture.start(settings);
    await service.record([1], 'today', 'Signed Up');
    await service.post('/v1/users/erase', { userIds: [2] });

    expect(await version()).toBe(expected);
  });
});

describe('a command that only reads', () => {
  let cwd;
  beforeEach(() => (cwd = mkdtempSync(join(tmpdir(), 'rollcall-cron-'))));
  afterEach(() => rmSync(cwd, { recursive: true }));

  it('names its store, writes nothing to it, and counts days that only another program wrote', async () => {
    await fixture.redis.client.setbit('user:view:2020-5-17', 8, 1);

    const result = await runCommand(['export', '--match', 'ever'], { REDIS_URL: fixture.redis.url });

    expect(result).toEqual({
      code: 0,
      stdout: expect.stringMatching(/\b8\s*$/),
      stderr: expect.stringMatching(/^(.*\n)*Using the Redis at 127.0.0.1:\d+, database 0\n/),
    });
    expect(result.stderr).not.toContain('no data');
    expect(await fixture.redis.client.keys('*')).toEqual(['user:view:2020-5-17']);
  });

  it('fails in a folder without data or settings, and names the settings', async () => {
    const { code, stderr } = await runCommand(['export', '-o', 'crm.csv'], {}, { cwd });

    expect([code, stderr]).toEqual([1, expect.stringMatching(/DATA_DIR.*REDIS_URL/)]);
    expect(readdirSync(cwd)).toEqual([]);
  });

  it('leaves no data folder after a dry run', async () => {
    const input = 'user_id,date\n1,2020-05-17\n';

    expect(await runCommand(['import', '-', '--dry-run'], {}, { cwd, input })).toMatchObject({ code: 0 });
    expect(existsSync(join(cwd, 'data'))).toBe(false);
  });
});
