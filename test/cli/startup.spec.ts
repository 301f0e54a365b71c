import { execSync } from 'node:child_process';
import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command, runCommand } from '../support/command';
import { DataDir } from '../support/data-dir';
import { eventually } from '../support/eventually';
import { useListener } from '../support/listener';
import { redisProgram } from '../support/redis';
import { useRedis } from '../support/service';

const fixture = useRedis();
const listen = useListener();

/** A failure is one plain line, after any lines of the log. */
const oneLine = (words) => ({
  code: 1,
  stderr: expect.stringMatching(`^(\\{.*\n)*rollcall: .*${words}.*\n$`),
});

describe('the command', () => {
  it('reads .env, below the environment', async () => {
    const { parent } = new DataDir();
    writeFileSync(join(parent, '.env'), 'TIME_ZONE=Asia/Tokyo\nDEFAULT_EVENT=open\n');
    const api = await new Command([], { DEFAULT_EVENT: 'login' }, { cwd: parent }).api();
    expect(await api.ask('/v1/info')).toMatchObject({ timeZone: 'Asia/Tokyo', defaultEvent: 'login' });
    expect(readdirSync(join(parent, 'data'))).toContain('appendonlydir');
  });

  it('names a bad setting in one line, and creates nothing', async () => {
    const data = new DataDir();
    const result = await runCommand([], { ...data.settings, TIME_ZONE: 'Mars/Olympus' });
    expect(result).toMatchObject({ ...oneLine('TIME_ZONE must be'), stdout: '' });
    expect(existsSync(data.path)).toBe(false);
  });

  it('names a port that is in use, and leaves no Redis behind', async () => {
    const [data, PORT] = [new DataDir(), await listen()];
    expect(await runCommand([], { ...data.settings, PORT })).toMatchObject(oneLine(`PORT=${PORT}`));
    expect(await data.hasRedis()).toBe(false);
  });

  it('names the command that installs a missing Redis, and does not run it', async () => {
    const data = new DataDir();
    for (const program of ['sudo', 'apt-get', 'brew']) {
      writeFileSync(join(data.parent, program), '#!/bin/sh\n: >"$0.ran"', { mode: 0o755 });
    }
    const result = await runCommand([], { ...data.settings, PATH: data.parent });
    expect(result).toMatchObject(oneLine('Run `.* install redis.*`, or set REDIS_URL'));
    expect(readdirSync(data.parent).filter((name) => name.endsWith('.ran'))).toEqual([]);
  });

  it('stops its Redis when it is interrupted while that starts', async () => {
    const data = new DataDir();
    const gate = join(data.parent, 'gate');
    const slowRedis = `until [ -e '${gate}' ] || [ "$1" = --version ]; do sleep 0.01; done; exec '${redisProgram()}' "$@"`;
    writeFileSync(join(data.parent, 'redis-server'), `#!/bin/sh\n${slowRedis}`, { mode: 0o755 });
    const service = new Command([], { ...data.settings, PATH: `${data.parent}:${process.env.PATH}` });
    await eventually(() => expect(readdirSync(data.path)).toContain('redis.log'), 50_000);
    const ended = service.stop('SIGINT');
    writeFileSync(gate, '');
    expect(await ended).toMatchObject(oneLine('Stopped by SIGINT'));
    expect(service.stdout).not.toContain('ready');
    expect(await data.hasRedis()).toBe(false);
  });

  it('does not wait for a silent Redis when it is interrupted', async () => {
    const port = await listen((socket) => {
      socket.on('error', () => undefined).resume();
      service.stop('SIGINT');
    });
    const service = new Command([], { REDIS_URL: `redis://127.0.0.1:${port}` });
    expect(await service.ended).toMatchObject(oneLine('Stopped by SIGINT'));
  });
});

describe('the line that reaches the data', () => {
  it('works for a Redis with a user and a password, and shows no password', async () => {
    const { client, port } = fixture.redis;
    await client.acl('SETUSER', 'ann', 'on', '>open-sesame', '~*', '+@all');
    const service = new Command([], { REDIS_URL: `redis://ann:open-sesame@127.0.0.1:${port}/3` });
    const api = await service.api();
    await api.record([8], '2020-05-17');

    expect(service.stdout).toContain(`Dashboard   ${api.url}/\n`);
    const [, line] = /Data +(.*)/.exec(service.stdout);
    const typed = { input: 'open-sesame\n', encoding: 'utf8', stdio: 'pipe' };
    expect(execSync(`${line} GETBIT user:view:2020-5-17 8`, typed)).toMatch(/\b1\n$/);
    expect(JSON.stringify(await service.stop())).not.toContain('sesame');
  });
});
