import { exec } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { useCertificate } from '../support/certificate';
import { Command } from '../support/command';
import { eventually } from '../support/eventually';
import { useHosts } from '../support/host';
import { TestRedis } from '../support/redis';
import { useRedis } from '../support/service';

const fixture = useRedis();
const hosts = useHosts();
const certificate = useCertificate();

/** Runs a line in a shell that has the `rollcall` command, and gives all that it prints. */
async function shell(line, variables = {}) {
  const script = `rollcall() { '${process.execPath}' '${join(__dirname, '../../dist/main.js')}' "$@"; }; ${line}`;
  const env = { PATH: process.env.PATH, REDIS_URL: fixture.redis.url, ...variables };
  const { stdout, stderr } = await promisify(exec)(script, { env, cwd: fixture.redis.directory }).catch(
    (failure) => failure,
  );
  return stdout + stderr;
}

const commandIn = (message) => /`(.*?)`/.exec(message)[1];

describe('what a message advises works as it is written:', () => {
  it('the command that copies flat days, also when the module gives it', async () => {
    await fixture.redis.client.setbit('user:view:2020-5-17', 8, 1);
    const refusal = await hosts.start({ redisUrl: fixture.redis.url, layout: 'sharded' }).catch(String);

    expect(await shell(commandIn(refusal), { LAYOUT: 'sharded' })).toContain('Copied and verified 1 day');
  });

  it('the flag for a destination that is no cluster', async () => {
    await fixture.redis.client.setbit('user:view:2020-5-17', 8, 1);
    const reshard = (flag) => shell(`rollcall reshard --to-prefix v2: ${flag} ${fixture.redis.url}`);
    const [, flag] = /name it in (\S+)/.exec(await reshard('--to-cluster'));

    expect(await reshard(flag)).toContain('Copied and verified 1 day');
  });

  it('the flag for a column with a space in its name', async () => {
    const line = String.raw`printf 'user_id,date,Action Type\n1,today,buy\n' | rollcall import - --dry-run`;
    const [, flag] = /to use it, set (.*)/.exec(await shell(line));

    expect(await shell(`${line} ${flag}`)).toMatch(/Events +buy/);
  });

  it('the settings that read more keys, without losing an adopted event', async () => {
    for (const key of ['t:buy:2020-05-01', 't:buy:2020-05-02', 't:Signed Up:2020-05-01']) {
      await fixture.redis.client.setbit(key, 8, 1);
    }
    const advice = await shell('rollcall inspect', { ADOPT_EVENTS: 'buy' });
    const settings = /(DAY_KEY=\S+) would read them, with (.*)/.exec(advice).slice(1).join(' ');

    expect(await shell(`${settings} rollcall inspect`)).toContain('Adopted 3 day keys');
  });

  it('the route that deletes a damaged trait', async () => {
    const service = await fixture.start();
    const setPlan = (plan) => service.post('/v1/traits', { userIds: [1], traits: { 'my plan': plan } });
    await setPlan('pro');
    await fixture.redis.client.del(await fixture.redis.client.keys('rollcall:trait:*'));
    const [, method, path] = /with (\w+) (\S+)/.exec((await setPlan('free')).body.message);

    expect([(await service.send(method, path)).status, (await setPlan('free')).status]).toEqual([204, 200]);
  });

  it('the way to turn persistence on, which keeps the data', async () => {
    const options = {};
    const redis = await TestRedis.start(options);
    try {
      const service = await fixture.start({ REDIS_URL: redis.url });
      await service.record([8], '2020-05-17');
      await fixture.stopServices();
      const [name, ...args] = commandIn(service.logs.find((line) => line.includes('append-only'))).split(' ');
      await redis.client.call(name, args);
      await eventually(async () => expect(await redis.info('aof_rewrite_in_progress')).toBe('0'));
      options.appendonly = 'yes';
      await redis.restart();

      expect(await redis.client.getbit('user:view:2020-5-17', 8)).toBe(1);
    } finally {
      await redis.stop();
    }
  });

  it('the redis-cli line for a Redis with a private issuer', async () => {
    const redis = await TestRedis.start({}, certificate);
    try {
      const service = new Command([], { REDIS_URL: redis.url, REDIS_CA_FILE: certificate.file });
      await service.api();
      const [, line] = await eventually(() => /Data +(.*)/.exec(service.stdout).slice());

      expect(await shell(`${line} PING`)).toBe('PONG\n');
    } finally {
      await redis.stop();
    }
  });
});
