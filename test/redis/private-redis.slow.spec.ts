import { execSync } from 'node:child_process';
import { chmodSync, lstatSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command, runCommand } from '../support/command';
import { DataDir } from '../support/data-dir';
import { eventually } from '../support/eventually';

const DAY = '2020-05-17';
const ON_DAY = { from: DAY, to: DAY };

const modeOf = (path) => (statSync(path).mode & 0o777).toString(8);

async function serveFrom(data) {
  const service = new Command([], { ...data.settings, LOG_LEVEL: 'warn' });
  return { service, api: await service.api() };
}

async function whileServed(data, work) {
  const { service } = await serveFrom(data);
  [, data.socket] = /redis-cli -s (\S+)/.exec(service.stdout);
  await work();
  await service.stop();
}

const failure = (pattern) => ({ code: 1, stderr: expect.stringMatching(pattern) });

describe('the service without a Redis setting', () => {
  it('keeps a login over a restart, and prints a line that reaches it, however odd the path', async () => {
    const data = new DataDir("Ann's $data dir");
    const first = await serveFrom(data);
    await first.api.record([8], DAY);
    expect(await first.service.stop('SIGINT')).toMatchObject({ code: 0, stderr: '' });
    expect(await data.hasRedis()).toBe(false);

    const { service, api } = await serveFrom(data);
    expect(await api.list(ON_DAY)).toEqual([8]);
    const [, line] = /Data +(.*)/.exec(service.stdout);
    expect(execSync(`${line} GETBIT user:view:2020-5-17 8`, { encoding: 'utf8' })).toBe('1\n');
  });

  it('stops its Redis when the terminal closes', async () => {
    const data = new DataDir();
    const { service } = await serveFrom(data);

    expect(await service.stop('SIGHUP')).toMatchObject({ code: 0 });
    expect(await data.hasRedis()).toBe(false);
  });

  it('loses no login when it is killed, or its Redis, or both', async () => {
    const data = new DataDir();
    const first = await serveFrom(data);
    await first.api.record([1], DAY);
    await data.killRedis();
    await eventually(() => first.api.record([2], DAY));
    await first.service.stop('SIGKILL');
    const orphan = await data.redisPid();

    const second = await serveFrom(data);
    expect(await data.redisPid()).toBe(orphan);
    await second.api.record([3], DAY);
    await second.service.stop('SIGKILL');
    await data.killRedis();

    const third = await serveFrom(data);
    expect(await third.api.list(ON_DAY)).toEqual([1, 2, 3]);
  });

  it('shares its Redis with a command that starts at the same moment, and outlives it', async () => {
    const data = new DataDir();
    const [{ service, api }, imported] = await Promise.all([
      serveFrom(data),
      runCommand(['import', '-'], data.settings, { input: `user_id,date\n7,${DAY}\n` }),
    ]);
    expect(imported).toMatchObject({ code: 0 });
    expect(await api.list(ON_DAY)).toEqual([7]);
    await api.record([1, 2], 'yesterday');
    await service.stop();
    expect(await data.hasRedis()).toBe(false);
  });

  it('is backed up and restored as docs/backup.md says', async () => {
    const data = new DataDir();
    const manual = readFileSync(join(__dirname, '../../docs/backup.md'), 'utf8');
    const [backUp, restore] = manual.split('## The private Redis')[1].match(/(?<=```sh\n)[^`]+/g);
    const follow = (commands) => execSync(`set -e\n${commands}`, { cwd: data.parent, stdio: 'pipe' });
    const first = await serveFrom(data);
    await first.api.record([1, 2], DAY);
    follow(backUp);
    await first.api.record([3], DAY);
    await first.service.stop();

    follow(restore);
    const { api } = await serveFrom(data);
    expect(await api.list(ON_DAY)).toEqual([1, 2]);
  });
});

describe('the private Redis', () => {
  it('syncs every write, never evicts, and has no TCP port', async () => {
    const data = new DataDir();
    await whileServed(data, async () => {
      const names = ['appendonly', 'appendfsync', 'maxmemory-policy', 'port'];
      const replies = await Promise.all(names.map((name) => data.call('CONFIG', 'GET', name)));
      expect(replies.map(([, value]) => value)).toEqual(['yes', 'always', 'noeviction', '0']);
      expect(modeOf(data.path)).toBe('700');
    });
  });

  it('leaves the mode of an existing directory alone, and keeps its own files from other users', async () => {
    const data = new DataDir('.');
    chmodSync(data.path, 0o755);
    await whileServed(data, () => {
      const modes = ['.', ...readdirSync(data.path)].map((name) => [name, modeOf(join(data.path, name))]);
      expect(Object.fromEntries(modes)).toEqual({
        '.': '755',
        appendonlydir: '700',
        'redis.log': '600',
        'redis.sock': '600',
      });
    });
  });

  it('is started once for holders that come together, and stopped by the last to leave', async () => {
    const data = new DataDir();
    const [first, ...others] = await Promise.all([1, 2, 3].map(() => serveFrom(data)));
    expect((await data.call('CLIENT', 'LIST')).match(/name=rollcall-holder/g)).toHaveLength(3);
    const pid = await data.redisPid();
    await first.service.stop();
    expect(await data.redisPid()).toBe(pid);
    await Promise.all(others.map(({ service }) => service.stop()));
    expect(await data.hasRedis()).toBe(false);
  });

  it('is stopped by whoever took it over from a killed service', async () => {
    const data = new DataDir();
    await (await serveFrom(data)).service.stop('SIGKILL');
    expect(await data.hasRedis()).toBe(true);
    await whileServed(data, () => undefined);
    expect(await data.hasRedis()).toBe(false);
  });

  it('works in a directory whose path is too long for a socket, and removes its link', async () => {
    const data = new DataDir(join('d'.repeat(200), 'e'.repeat(200)));
    await whileServed(data, () => data.call('SET', 'kept', 'yes'));
    await whileServed(data, async () => expect(await data.call('GET', 'kept')).toBe('yes'));
    expect(() => lstatSync(data.socket)).toThrow('ENOENT');
  });

  it('is stopped even if its directory was removed meanwhile', async () => {
    const data = new DataDir();
    let pid;
    await whileServed(data, async () => {
      pid = await data.redisPid();
      rmSync(data.path, { recursive: true });
    });
    await eventually(() => expect(() => process.kill(pid, 0)).toThrow('ESRCH'));
  });

  it('refuses a DATA_DIR that is a file', async () => {
    const data = new DataDir();
    writeFileSync(data.path, 'notes');
    expect(await runCommand([], data.settings)).toMatchObject(failure('DATA_DIR must be a directory'));
  });

  it("shows Redis's own words when the stored data is damaged", async () => {
    const data = new DataDir();
    await whileServed(data, () => undefined);
    writeFileSync(join(data.path, 'appendonlydir/appendonly.aof.1.incr.aof'), 'damaged\n');
    expect(await runCommand([], data.settings)).toMatchObject(failure(/did not start.*Bad file format/s));
  });
});
