import { execFile } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Command } from '../support/command';
import { eventually } from '../support/eventually';
import { examplesOf, installPackage } from '../support/installed-package';
import { useRedis } from '../support/service';

const fixture = useRedis();
const NEST = ['common', 'core', 'platform-express', 'platform-fastify'].map((name) => `@nestjs/${name}`);
let project;
let compilerOutput;

const node = (...args) => promisify(execFile)(process.execPath, args, { cwd: project });

/** What an application has of its own: a guard that signs users in, a route and a main.ts. */
const MAIN = `
  import { Controller, type ExecutionContext, Get, Module } from '@nestjs/common';
  import { NestFactory } from '@nestjs/core';
  import { FastifyAdapter } from '@nestjs/platform-fastify';
  import { AppModule as Readme } from './readme';
  import { AppModule as Manual } from './manual';

  @Controller()
  class Home { @Get() home() { return 'home'; } }

  async function main(example: typeof Readme, adapter?: FastifyAdapter) {
    @Module({ imports: [example], controllers: [Home] })
    class Root {}
    const options = { logger: false as const };
    const app = await (adapter ? NestFactory.create(Root, adapter, options) : NestFactory.create(Root, options));
    app.useGlobalGuards({
      canActivate(context: ExecutionContext) {
        const request = context.switchToHttp().getRequest();
        if (request.headers.user) request.user = { id: Number(request.headers.user) };
        return true;
      },
    });
    await app.listen(0, '127.0.0.1');
    const handlers = process.eventNames().filter((name) => String(name).startsWith('SIG'));
    app.enableShutdownHooks();
    console.log(JSON.stringify({ url: await app.getUrl(), handlers }));
  }
  void (process.argv[2] === 'express' ? main(Readme) : main(Manual, new FastifyAdapter()));`;

const TYPES = `
  import { ApiError, type Rollcall, RollcallModule } from 'nestjs-rollcall';
  declare const rollcall: Rollcall;
  export const count: Promise<number> = rollcall.countActive().then((reply) => reply.count);
  export const csv: Promise<Response> = rollcall.reportActive({ format: 'csv' });
  export const statusOf = (error: unknown) => error instanceof ApiError && error.status;
  RollcallModule.forRootAsync({ isGlobal: false, useFactory: async () => ({ userIds: 'string' as const }) });
  RollcallModule.forRootAsync({ useFactory: () => ({ url: '', track: { userId: (request) => request.user } }) });
  // @ts-expect-error
  RollcallModule.forRoot({ timezone: 'UTC' });
  // @ts-expect-error
  RollcallModule.forRoot({ url: '', redisUrl: '' });
  // @ts-expect-error
  rollcall.track({ id: 1 });`;

beforeAll(async () => {
  project = await installPackage([...NEST, '@types/node']);
  const onTestRedis = (code) => code.replace('redis://localhost:6379', fixture.redis.url);
  const sources = {
    'main.ts': MAIN,
    'readme.ts': onTestRedis(examplesOf('README.md')[0]),
    'manual.ts': onTestRedis(examplesOf('docs/module.md')[0]),
    'recipes.ts': `import type { Rollcall } from 'nestjs-rollcall';\nexport ${examplesOf('docs/recipes.md').join('\n')}`,
    'types.cts': TYPES,
    'types.mts': TYPES,
  };
  for (const [name, code] of Object.entries(sources)) writeFileSync(join(project, name), code);
  const flags = '--strict --module node16 --target es2022 --experimentalDecorators --emitDecoratorMetadata';
  const compiled = node(require.resolve('typescript/bin/tsc'), ...flags.split(' '), ...Object.keys(sources));
  compilerOutput = (await compiled.catch((error) => error)).stdout;
}, 240_000);

afterAll(() => rmSync(project, { recursive: true }));

async function startHost(adapter) {
  const host = new Command([adapter], {}, { main: join(project, 'main.js') });
  const { url, handlers } = await eventually(() => JSON.parse(host.stdout || host.stderr), 50_000);
  const send = (path, user?, method?) => fetch(url + path, { method, headers: user ? { user } : {} });
  return { host, handlers, send };
}

it("compiles the manual's examples under tsc --strict, with exact types", () => {
  expect(compilerOutput).toBe('');
});

it("counts the signed-in users of the README's application on Express, for `rollcall serve` to show", async () => {
  const { host, handlers, send } = await startHost('express');
  for (const user of ['7', '8', '7', undefined]) await send('/', user);
  await host.stop();

  const main = join(project, 'node_modules/nestjs-rollcall/dist/main.js');
  const service = await new Command(['serve'], { REDIS_URL: fixture.redis.url }, { main }).api();
  expect(await service.list({ from: '-1d' })).toEqual([7, 8]);
  expect(await (await fetch(service.url)).text()).toContain('<title>');
  expect(handlers).toEqual([]);
});

it("tracks and asks in the manual's application on Fastify", async () => {
  const { send } = await startHost('fastify');
  expect((await send('/orders', '7', 'POST')).status).toBe(201);

  await eventually(async () => expect(await (await send('/mau')).json()).toMatchObject({ count: 1 }));
  await eventually(async () => expect(await fixture.redis.client.keys('user:purchase:*')).toHaveLength(1));
});

it('loads with import, and rewards one of many equal check-ins', async () => {
  const script = `
    import { NestFactory } from '@nestjs/core';
    import { Rollcall, RollcallModule } from 'nestjs-rollcall';
    import { ApiError } from 'nestjs-rollcall/client';
    import { checkIn } from './recipes.js';

    const module = RollcallModule.forRoot({ redisUrl: '${fixture.redis.url}' });
    const app = await NestFactory.createApplicationContext(module, { logger: false });
    const rollcall = app.get(Rollcall);
    for (let ago = 1; ago < 7; ago++) await rollcall.recordLogin({ userId: 7, event: 'check-in', at: \`-\${ago}d\` });
    const checkIns = await Promise.all([7, 7, 7, 8].map((userId) => checkIn(rollcall, userId, 'UTC')));
    const refusal = await checkIn(rollcall, 'seven', 'UTC').catch((error) => error);
    console.log(checkIns.map(({ points }) => points).sort().join(), refusal instanceof ApiError);
    await app.close();`;

  expect((await node('--input-type=module', '-e', script)).stdout).toBe('0,0,10,100 true\n');
});
