// Makes a checkout ready to run. Each step is skipped when it is already done.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ensureProgram, REDIS } from './system-packages.mjs';

const changedAt = (path) => (existsSync(path) ? statSync(path).mtimeMs : 0);
const npm = (...args) => execFileSync('npm', args, { stdio: 'inherit' });

if (changedAt('node_modules/.package-lock.json') < changedAt('package-lock.json')) {
  npm('ci', '--include=dev', '--ignore-scripts');
}

const sources = readdirSync('src', { recursive: true }).map((path) => join('src', path));
const builtAt = changedAt('dist/main.js');
if ([...sources, 'package-lock.json', 'tsconfig.json'].some((path) => changedAt(path) > builtAt)) {
  npm('run', 'build');
}

const { REDIS_URL, REDIS_CLUSTER, REDIS_SENTINELS } = {
  ...(await import('dotenv')).config({ processEnv: {} }).parsed,
  ...process.env,
};
const servesFromOwnRedis =
  process.env.npm_lifecycle_event === 'prestart' && (REDIS_URL || REDIS_CLUSTER || REDIS_SENTINELS);
if (!servesFromOwnRedis) await ensureProgram(REDIS);
