// Runs tests on another server than the system's: `node scripts/test-on-server.mjs redis8 [Jest's arguments]`.
import { spawnSync } from 'node:child_process';
import { pathWithServer } from './servers.mjs';

/** What depends most on the server: the models, long plans, kept answers, erasure and packing. Slow files are included. */
const DEFAULT_TESTS = [
  'test/analytics/model',
  'test/recent/model',
  'test/evaluator/',
  'test/kept/',
  'test/removal/',
  'test/store/packed/',
  'test/faults/(erasure|packing|scratch)',
];
/** Fails unless the tests' servers and a command's private Redis are the one that was asked for. */
const PROOF = 'test/redis/server-under-test';

const [name, ...args] = process.argv.slice(2);
// The tests and the commands start the first redis-server on the PATH, so this one reaches them all.
const PATH = pathWithServer(name, name === 'redis8' ? '--io-threads 4' : '');

const namesTests = args.some((arg) => /(^|\/)test\//.test(arg));
const { status } = spawnSync('jest', [PROOF, ...(namesTests ? [] : DEFAULT_TESTS), ...args], {
  stdio: 'inherit',
  env: { ...process.env, TEST_SERVER: name, PATH },
});
process.exit(status ?? 1);
