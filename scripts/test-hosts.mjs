// Installs the packed package in an application on each version of NestJS, and runs test/hosts/tests and the
// examples of docs/testing.md there: `node scripts/test-hosts.mjs [nest10 nest11 nest12]`.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { findRedisProgram } from '../dist/redis/server-version.js';
import { ensureFromCondaForge, stop } from './system-packages.mjs';

// In one process and without `--forceExit`, Jest ends only if nothing is left open.
const JEST = { command: ['jest', '--runInBand', '--testTimeout=30000'], global: 'jest', module: 'commonjs' };
const VITEST = {
  command: ['vitest', 'run', '--globals', '--maxWorkers=2', '--testTimeout=30000', '--hookTimeout=30000'],
  global: 'vi',
  module: 'esnext',
};
const HOSTS = {
  nest10: { runner: JEST, types: 'node,jest' },
  nest11: { runner: JEST, types: 'node,jest' },
  // Its dependencies need a newer Node than Rollcall does.
  nest12: { runner: VITEST, types: 'node,vitest/globals', node: 24 },
};
const STEP_LIMIT_MS = 300_000;
const TSC = resolve('node_modules/typescript/bin/tsc');

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(HOSTS);
if (names.some((name) => !(name in HOSTS))) stop(`The hosts are ${Object.keys(HOSTS).join(', ')}.`);

async function run([program, ...args], options) {
  const child = spawn(program, args, { stdio: 'inherit', timeout: STEP_LIMIT_MS, ...options });
  const [status] = await once(child, 'exit');
  if (status !== 0 || child.killed) {
    throw new Error(`${[program, ...args].join(' ')} ${child.killed ? 'did not end' : 'failed'}`);
  }
}

async function listening(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

async function freePort() {
  const server = createServer();
  const port = await listening(server);
  await once(server.close(), 'close');
  return port;
}

/** The folders that go first on the PATH for this version of Node. */
function pathOfNode(version) {
  if (!version) return [];
  const home = resolve(`node_modules/.cache/node${version}`);
  ensureFromCondaForge(home, { title: `Node ${version}`, program: 'node', spec: `nodejs=${version}` });
  return [join(home, 'bin')];
}

const examplesOf = (page) =>
  [...readFileSync(page, 'utf8').matchAll(/```ts\n(.*?)```/gs)].map(([, code]) => code);

async function testHost(name) {
  const { runner, types, node } = HOSTS[name];
  const cwd = join(work, name);
  const PATH = [join(cwd, 'node_modules/.bin'), ...pathOfNode(node), process.env.PATH].join(delimiter);
  const env = { ...process.env, PATH, TEST_REDIS_URL: `redis://127.0.0.1:${redisPort}` };
  // This checkout's .npmrc has no say in an application.
  delete env.npm_config_legacy_peer_deps;
  const inHost = (...command) => run(command, { cwd, env });

  cpSync(join('test/hosts', name), cwd, { recursive: true });
  await inHost('npm', 'install', '--ignore-scripts', '--loglevel=error', tarball);

  const { scripts } = JSON.parse(
    readFileSync(join(cwd, 'node_modules/nestjs-rollcall/package.json'), 'utf8'),
  );
  const script = Object.keys(scripts).find((name) => /^((pre|post)?install|prepare)$/.test(name));
  if (script) throw new Error(`npm would warn an application of the package's ${script} script`);

  cpSync('test/hosts/tests', join(cwd, 'src'), { recursive: true });
  const tests = readdirSync(join(cwd, 'src')).map((file) => `src/${file}`);
  const [application] = examplesOf('docs/module.md');
  const manual = examplesOf('docs/testing.md').join('\n');
  writeFileSync(join(cwd, 'src/app.module.ts'), application.replace('localhost:6379', forbiddenAddress));
  writeFileSync(join(cwd, 'src/manual.test.ts'), manual.replaceAll('jest.', `${runner.global}.`));

  const resolution = runner.module === 'commonjs' ? 'node10' : 'bundler';
  const flags = `--outDir built --target es2022 --module ${runner.module} --moduleResolution ${resolution}
    --types ${types} --esModuleInterop --skipLibCheck --experimentalDecorators --emitDecoratorMetadata`;
  await inHost('node', TSC, ...flags.split(/\s+/), '--strict', 'src/manual.test.ts');
  await inHost('node', TSC, ...flags.split(/\s+/), '--noCheck', ...tests);
  await inHost(...runner.command, 'built/');
}

// Outside the checkout, so that an application finds no package but its own.
const work = mkdtempSync(join(tmpdir(), 'rollcall-hosts-'));
const redisPort = await freePort();
const redisOptions = ['--port', redisPort, '--bind', '127.0.0.1', '--dir', work, '--appendonly', 'yes'];
const redis = spawn(findRedisProgram(), redisOptions, { stdio: 'ignore' });

// This stands for the Redis that the manual's application names, which its tests must never reach.
let trespasses = 0;
const forbidden = createServer((socket) => (trespasses++, socket.destroy()));
const forbiddenAddress = `127.0.0.1:${await listening(forbidden)}`;

let tarball;
try {
  await run(['npm', 'pack', '--silent', '--pack-destination', work]);
  tarball = join(
    work,
    readdirSync(work).find((file) => file.endsWith('.tgz')),
  );
  for (const name of names) {
    console.log(`\n${name}`);
    await testHost(name);
  }
  if (trespasses > 0) throw new Error("A test connected to the Redis of the application's options");
} finally {
  forbidden.close();
  if (redis.kill()) await once(redis, 'exit');
  rmSync(work, { recursive: true });
}
