import { execFile } from 'node:child_process';
import { join, relative } from 'node:path';
import { promisify } from 'node:util';
import { presentClock } from '../support/host';
import { useRedis } from '../support/service';

const ROOT = join(__dirname, '../..');
const fixture = useRedis();

/** Runs an application in a new process. It gives the folders of `dist` and the packages that the module added to Nest's. */
async function loadedWith(options) {
  const script = `
    const { NestFactory } = require('@nestjs/core');
    const ofNest = new Set(Object.keys(require.cache));
    const { Rollcall, RollcallModule } = require('./dist');
    const module = RollcallModule.forRoot({ ...${JSON.stringify(options)}, track: { userId: () => 1 } });
    NestFactory.createApplicationContext(module, { logger: false }).then(async (app) => {
      const rollcall = app.get(Rollcall);
      rollcall.track(7);
      rollcall.identify(7, { plan: 'pro' });
      await rollcall.flush();
      const { count } = await rollcall.countSegment({ segment: { and: [{ from: '-1d' }, { trait: 'plan' }] } });
      await app.close();
      console.log(JSON.stringify({ count, files: Object.keys(require.cache).filter((file) => !ofNest.has(file)) }));
    });`;
  const { stdout } = await promisify(execFile)(process.execPath, ['-e', script], { cwd: ROOT });
  const { count, files } = JSON.parse(stdout);
  const folders = files.map((file) => /^[^/]+\/[^/]+(?=\/)/.exec(relative(ROOT, file))?.[0]).filter(Boolean);
  return { count, folders: [...new Set(folders)].sort() };
}

it('loads no package and nothing of the core against a service', async () => {
  const { url } = await fixture.start({}, presentClock());

  expect(await loadedWith({ url })).toEqual({
    count: 1,
    // Of the calendar, the settings and the operations, it has only the rules for days, options and flags.
    folders: ['dist/calendar', 'dist/client', 'dist/config', 'dist/embed', 'dist/operations'],
  });
});

it('loads the core in process', async () => {
  const { count, folders } = await loadedWith({ redisUrl: fixture.redis.url });

  expect(count).toBe(1);
  expect(folders).toEqual(expect.arrayContaining(['dist/store', 'node_modules/ioredis']));
});
