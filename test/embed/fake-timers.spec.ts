import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { createClient, createRecorder } from '../../dist/client';
import { eventually } from '../support/eventually';
import { useHosts } from '../support/host';
import { useRedis } from '../support/service';

// test/hosts has the same under plain Jest and Vitest, whose fakes reach other things than they do here.
afterEach(() => jest.useRealTimers());

const hosts = useHosts();
const fixture = useRedis();

it('records, asks and closes under timers that are faked after the start', async () => {
  const { rollcall } = await hosts.start({ redisUrl: fixture.redis.url });
  jest.useFakeTimers({ now: Date.parse('2020-05-20T12:00Z') });
  await rollcall.recordLogin({ userId: 1 });
  rollcall.track(2);
  await rollcall.flush();
  expect(await rollcall.listActive()).toMatchObject({ userIds: [1, 2] });
  rollcall.track(3);
  await hosts.closeAll();
  jest.useRealTimers();

  expect(await fixture.redis.client.bitcount('user:view:2020-5-20')).toBe(3);
});

it('sends unasked what was tracked under fake timers, on the day of its own clock', async () => {
  const service = await fixture.start();
  const now = () => Date.parse('2020-05-18T12:00Z');
  const recorder = createRecorder(createClient({ baseUrl: service.url }), { now });
  jest.useFakeTimers();
  recorder.track(1);
  jest.useRealTimers();

  await eventually(async () =>
    expect(await service.list({ from: '2020-05-18', to: '2020-05-18' })).toEqual([1]),
  );
});

it('ends a flush that cannot succeed, under fake timers', async () => {
  const recordBatch = () => Promise.reject(new Error('away'));
  const recorder = createRecorder({ recordBatch }, { onError: () => undefined });
  jest.useFakeTimers();
  recorder.track(1);

  await expect(recorder.flush({ timeoutMs: 20 })).rejects.toThrow('Not all visits are stored: away');
  await recorder.close({ timeoutMs: 20 });
});

describe("under Sinon's fakes, which replace node:timers too", () => {
  const IMPORT = "const { Rollcall, RollcallModule } = require('./dist');";
  const FAKE = "require('@sinonjs/fake-timers').install({ now: Date.now(), toNotFake: ['nextTick'] });";

  async function outputOf(...firstSteps) {
    const script = `${firstSteps.join('')}
      const module = RollcallModule.forRoot({ redisUrl: '${fixture.redis.url}' });
      require('@nestjs/core').NestFactory.createApplicationContext(module, { logger: false }).then(async (app) => {
        app.get(Rollcall).track(1);
        await app.get(Rollcall).flush();
        console.log((await app.get(Rollcall).countActive()).count);
        await app.close();
      }, (error) => console.log(error.message));`;
    return (await promisify(execFile)(process.execPath, ['-e', script], { cwd: join(__dirname, '../..') }))
      .stdout;
  }

  it('runs if it was imported first, though the core is loaded later', async () => {
    expect(await outputOf(IMPORT, FAKE)).toBe('1\n');
  });

  it('otherwise refuses to start', async () => {
    expect(await outputOf(FAKE, IMPORT)).toContain('The timers were faked too early');
  });
});
