// Makes a checkout ready to run. Each step is skipped when it is already done.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { CHROMIUM, ensureProgram, ensureRedis, NGINX } from './system-packages.mjs';

const changedAt = (path) => (existsSync(path) ? statSync(path).mtimeMs : 0);
const npm = (...args) => execFileSync('npm', args, { stdio: 'inherit' });

if (changedAt('node_modules/.package-lock.json') < changedAt('package-lock.json')) {
  npm('ci', '--include=dev', '--ignore-scripts');
}

const sources = readdirSync('src', { recursive: true }).map((path) => join('src', path));
// The build writes this file last, so one that was cut short is run again.
const builtAt = changedAt('dist/dashboard/public/index.html');
const inputs = [...sources, 'openapi.json', 'package-lock.json', 'tsconfig.json'];
if (inputs.some((path) => changedAt(path) > builtAt)) {
  npm('run', 'build');
}

const { REDIS_URL, REDIS_CLUSTER, REDIS_SENTINELS } = {
  ...(await import('dotenv')).config({ processEnv: {} }).parsed,
  ...process.env,
};
const servesFromOwnRedis =
  process.env.npm_lifecycle_event === 'prestart' && (REDIS_URL || REDIS_CLUSTER || REDIS_SENTINELS);
if (!servesFromOwnRedis) await ensureRedis();
if (['pretest', 'pretest:slow'].includes(process.env.npm_lifecycle_event)) {
  if (!process.env.CHROMIUM) await ensureProgram(CHROMIUM);
  await ensureProgram(NGINX);
}
