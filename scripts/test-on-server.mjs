// Runs tests on another server than the system's: `node scripts/test-on-server.mjs redis8 [Jest's arguments]`.
import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { ensureFromCondaForge } from './system-packages.mjs';

const SERVERS = {
  redis8: { title: 'Redis 8', program: 'redis-server', version: 8, options: '--io-threads 4' },
  valkey9: { title: 'Valkey 9', program: 'valkey-server', version: 9, options: '' },
};

/** What depends most on the server: the models, kept answers, erasure and packing. Slow files are included. */
const DEFAULT_TESTS = [
  'test/analytics/model',
  'test/recent/model',
  'test/kept/',
  'test/removal/',
  'test/store/packed/',
  'test/faults/(erasure|packing)',
];
/** Fails unless the tests' servers and a command's private Redis are the one that was asked for. */
const PROOF = 'test/redis/server-under-test';

const [name, ...args] = process.argv.slice(2);
const { title, program, version, options } = SERVERS[name];
const home = resolve('node_modules/.cache/servers', name);
const launchers = join(home, 'launchers');
ensureFromCondaForge(home, { title, program, spec: `${program}=${version}` });

// The tests and the commands start the first redis-server on the PATH, so this one reaches them all.
mkdirSync(launchers, { recursive: true });
writeFileSync(
  join(launchers, 'redis-server'),
  `#!/bin/sh\nexec "\${0%/*}/../bin/${program}" "$@" ${options}\n`,
  { mode: 0o755 },
);

const namesTests = args.some((arg) => /(^|\/)test\//.test(arg));
const { status } = spawnSync('jest', [PROOF, ...(namesTests ? [] : DEFAULT_TESTS), ...args], {
  stdio: 'inherit',
  env: { ...process.env, TEST_SERVER: name, PATH: launchers + delimiter + process.env.PATH },
});
process.exit(status ?? 1);
