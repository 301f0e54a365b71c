import { build } from 'esbuild';
import { execFile } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import manifest from '../../package.json';
import { presentClock } from '../support/host';
import { installPackage } from '../support/installed-package';
import { temporaryDirectory } from '../support/redis';
import { useRedis } from '../support/service';

const fixture = useRedis();
/** What Nest itself asks for only if an application uses it. Every bundle of Nest leaves these out. */
const OPTIONAL = ['@nestjs/microservices', '@nestjs/websockets', 'class-transformer', 'class-validator'];

const HOST = `
  import { Controller, Get, Module } from '@nestjs/common';
  import { NestFactory } from '@nestjs/core';
  import { Rollcall, RollcallModule, TrackEvent } from 'nestjs-rollcall';

  @Controller()
  class Shop { @Get() @TrackEvent('purchase') buy() {} }

  const track = { userId: (request) => request.query.user };
  @Module({ imports: [RollcallModule.forRoot({ ...JSON.parse(process.argv[2]), track })], controllers: [Shop] })
  class AppModule {}

  async function main() {
    const app = await NestFactory.create(AppModule, { logger: ['error'] });
    await app.listen(0, '127.0.0.1');
    const rollcall = app.get(Rollcall);
    await fetch((await app.getUrl()) + '?user=7');
    await rollcall.flush();
    // Thirty days this long are too much for one script, so the report runs in WebAssembly.
    for (let ago = 0; ago < 30; ago++) await rollcall.recordLogin({ userId: 9_000_000, at: '-' + ago + 'd', event: 'purchase' });
    const { userIds } = await rollcall.listActive({ event: 'purchase' });
    const { buckets } = await rollcall.reportStickiness({ event: 'purchase' });
    const { version } = await rollcall.getInfo();
    console.log(JSON.stringify({ userIds, days: buckets.filter(({ count }) => count).map(({ days }) => days), version }));
    await app.close();
  }
  void main();`;

const directory = temporaryDirectory();

beforeAll(async () => {
  const project = await installPackage(['@nestjs/common', '@nestjs/core', '@nestjs/platform-express']);
  for (const minify of [false, true]) {
    await build({
      stdin: { contents: HOST, loader: 'ts', resolveDir: project },
      outfile: join(directory, minify ? 'minified.js' : 'plain.js'),
      bundle: true,
      platform: 'node',
      external: OPTIONAL,
      minify,
      tsconfigRaw: { compilerOptions: { experimentalDecorators: true } },
    });
  }
  // The bundle must need no file of the package.
  rmSync(project, { recursive: true });
}, 120_000);

afterAll(() => rmSync(directory, { recursive: true }));

describe.each(['plain.js', 'minified.js'])('an application bundled as %s', (bundle) => {
  it.each([
    ['against a service', async () => ({ url: (await fixture.start({}, presentClock())).url })],
    ['on its Redis', async () => ({ redisUrl: fixture.redis.url })],
    ['on a private Redis', async () => ({ dataDir: `data-${bundle}` })],
  ])('tracks and asks %s', async (_, optionsOf) => {
    const args = [bundle, JSON.stringify(await optionsOf())];
    const { stdout, stderr } = await promisify(execFile)(process.execPath, args, { cwd: directory });

    expect(stderr).toBe('');
    expect(JSON.parse(stdout)).toEqual({ userIds: [7, 9_000_000], days: [1, 30], version: manifest.version });
  });
});
