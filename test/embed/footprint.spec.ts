import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { subset } from 'semver';
import { useRedis } from '../support/service';

const ROOT = join(__dirname, '../..');
const fixture = useRedis();

describe('what an application installs', () => {
  const { '': rollcall, ...packages } = JSON.parse(
    readFileSync(join(ROOT, 'package-lock.json'), 'utf8'),
  ).packages;
  const installed = Object.keys(packages).filter((path) => !packages[path].dev);

  it('has no install script', () => {
    expect(installed.filter((path) => packages[path].hasInstallScript)).toEqual([]);
  });

  it('asks for no later Node than Rollcall does', () => {
    const oldest = rollcall.engines.node.replace('>=', '~');

    expect(installed.filter((path) => !subset(oldest, packages[path].engines?.node ?? '*'))).toEqual([]);
  });
});

it('loads in process only the dependencies that the core uses', async () => {
  const script = `
    const { NestFactory } = require('@nestjs/core');
    const loaded = () => Object.keys(require.cache).flatMap((path) => /.*node_modules\\/((?:@[^/]+\\/)?[^/]+)/.exec(path)?.[1] ?? []);
    const ofNest = loaded();
    const { Rollcall, RollcallModule } = require('nestjs-rollcall');
    const module = RollcallModule.forRoot({ redisUrl: '${fixture.redis.url}' });
    NestFactory.createApplicationContext(module, { logger: false }).then(async (app) => {
      await app.get(Rollcall).recordLogin({ userId: 7 });
      await app.close();
      const http = Object.keys(require.cache).filter((path) => /dist\\/(server|cli|operations\\/http)\\//.test(path));
      console.log(JSON.stringify({ packages: loaded().filter((name) => !ofNest.includes(name)), http }));
    });`;
  const { stdout } = await promisify(execFile)(process.execPath, ['-e', script], { cwd: ROOT });
  const { packages, http } = JSON.parse(stdout);

  expect(packages).toContain('ioredis');
  expect(packages.filter((name) => /fastify|swagger|pino|commander|cli-progress|dotenv/.test(name))).toEqual(
    [],
  );
  expect(http).toEqual([]);
});
