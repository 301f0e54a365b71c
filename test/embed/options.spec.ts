import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Module } from '@nestjs/common';
import { RollcallModule } from '../../src';
import { DataDir } from '../support/data-dir';
import { eventually } from '../support/eventually';
import { useHosts } from '../support/host';
import { useRedis } from '../support/service';

const hosts = useHosts();
const fixture = useRedis();

it.each([
  [{ timeZone: 'Berlin' }, /^RollcallModule: timeZone must be .*, not "Berlin"$/],
  [{ timeZone: 'TIME_ZONE' }, /timeZone must be .*, not "TIME_ZONE"$/],
  [{ timezone: 'UTC' }, 'Unknown option "timezone"; the options are redisUrl'],
  [{ port: 3000 }, 'Unknown option "port"'],
  [{ redisUrl: 'localhost' }, 'redisUrl must look like redis://'],
  [{ redisUrl: { host: 'localhost' } }, 'redisUrl must be text'],
  [{ redisSentinels: ['127.0.0.1:1'] }, 'redisSentinels and redisMaster must be set together'],
  [{ idBase: -1 }, 'idBase must be a whole number'],
  [{ userIds: 'string', idBase: 5 }, 'idBase applies to integer ids only; unset it with userIds=string'],
  [{ maxQueued: 0 }, 'maxQueued must be a whole number of 1 or more'],
  [{ track: { userId: () => 1, traits: { plan: 'pro' } } }, 'traits: (request) => ({ plan })'],
  [{ track: { userId: () => 1, trait: () => ({}) } }, 'track must be'],
  [{ track: () => 1 }, 'track must be { userId: (request) => id }'],
  [{ url: 'localhost:3000' }, 'url must be an address'],
  [{ url: 'http://127.0.0.1:1', timeZone: 'UTC' }, 'Set only one of url and timeZone'],
  [{ url: undefined, key: 'secret' }, 'key needs url'],
])('refuses to start with %j', async (options, message) => {
  await expect(hosts.start(options)).rejects.toThrow(message);
});

it('refuses options that do not suit the stored data or the server, and leaves no connection', async () => {
  const { url: redisUrl, client } = fixture.redis;
  await (await hosts.start({ redisUrl, timeZone: 'Europe/Berlin' })).rollcall.recordLogin({ userId: 1 });
  await hosts.closeAll();

  await expect(hosts.start({ redisUrl })).rejects.toThrow('timeZone=Europe/Berlin');
  await expect(hosts.start({ redisUrl: `${redisUrl}/99` })).rejects.toThrow('Redis of redisUrl');
  await eventually(async () => expect((await client.client('LIST')).trim().split('\n')).toHaveLength(1));
});

it('has an option for each setting of the manual, but for those of the server', async () => {
  const manual = readFileSync(join(__dirname, '../../docs/settings.md'), 'utf8');
  const settings = manual.match(/^\| `[^|]+/gm).flatMap((cell) => cell.match(/[A-Z_]+/g));
  const { message } = await hosts.start({ unheardOf: 1 }).catch((error) => error);
  const options = message.match(/\w+/g).map((name) => name.replace(/[A-Z]/g, '_$&').toUpperCase());

  expect(
    settings
      .filter((name) => !options.includes(name))
      .sort()
      .join(' '),
  ).toBe('ADMIN_KEYS BASE_PATH CORS_ORIGINS HOST LOG_LEVEL PORT READ_KEYS WRITE_KEYS');
});

it('follows the options for keys, weeks, traits and old days', async () => {
  const { url: redisUrl, client } = fixture.redis;
  const options = { dayKey: 'dau:{YYYY}{MM}{DD}', weekStart: 'sunday', identifyTraits: ['plan'] };
  const { rollcall } = await hosts.start({ redisUrl, ...options, packAfterDays: 2, keepDays: 90 });
  for (const at of ['-100d', '-50d']) await rollcall.recordLogin({ userId: 900_000, at });
  const { day } = await rollcall.recordLogin({ userId: 1 });
  await rollcall.recordMessages({ batch: [{ type: 'identify', userId: '1', traits: { plan: 'pro' } }] });
  await rollcall.runRollups();

  expect(await client.keys('dau:*')).toEqual([`dau:${day.replaceAll('-', '')}`]);
  expect(await rollcall.getStorage()).toMatchObject({
    events: [{ packedDays: 1 }],
    traits: [{ name: 'plan' }],
  });
  await expect(rollcall.countActive({ from: '-100d' })).rejects.toThrow('KEEP_DAYS');
  const { points } = await rollcall.reportActive({ period: 'week', from: '-14d' });
  expect(new Date(points[1].start).getUTCDay()).toBe(0);
});

it('reads no environment', async () => {
  process.env.TIME_ZONE = 'Asia/Tokyo';
  const { rollcall } = await hosts.start({ redisUrl: fixture.redis.url, defaultEvent: 'open' });
  delete process.env.TIME_ZONE;

  expect(await rollcall.getInfo()).toMatchObject({ timeZone: 'UTC', defaultEvent: 'open' });
});

it("takes its options from the host's providers", async () => {
  @Module({ providers: [{ provide: 'zone', useValue: 'Asia/Tokyo' }], exports: ['zone'] })
  class Config {}
  const useFactory = async (timeZone) => ({ redisUrl: fixture.redis.url, timeZone, idBase: '1000' });
  const imports = [RollcallModule.forRootAsync({ imports: [Config], inject: ['zone'], useFactory })];
  const { rollcall } = await hosts.startApp({ imports });

  expect(await rollcall.getInfo()).toMatchObject({ timeZone: 'Asia/Tokyo' });
  await expect(rollcall.recordLogin({ userId: 999 })).rejects.toThrow('must be from 1000');
});

it('keeps a private Redis in dataDir for as long as the host runs', async () => {
  const data = new DataDir();
  (await hosts.start({ dataDir: data.path })).rollcall.track(7);
  await hosts.closeAll();
  await eventually(async () => expect(await data.hasRedis()).toBe(false));

  const { rollcall } = await hosts.start({ dataDir: data.path });
  expect(await rollcall.listActive({ from: '-1d' })).toMatchObject({ userIds: [7] });
});
