import { spawnSync } from 'node:child_process';
import { resolve } from 'node:path';
import which from 'which';
import { SetupError } from '../errors';

const OLDEST_MAJOR_VERSION = 7;

export const VERSION_RULE = `Rollcall needs Redis ${OLDEST_MAJOR_VERSION}.0 or later, or Valkey`;

export const NEWER_REDIS_ADVICE =
  "Install redis-server from Redis's own package repository or from conda-forge, or valkey-server; or set REDIS_URL";

export function isTooOld(version: string): boolean {
  return parseInt(version) < OLDEST_MAJOR_VERSION;
}

/** The first Redis, or else Valkey, on the PATH that is new enough. */
export function findRedisProgram(): string {
  const tooOld: string[] = [];
  for (const name of ['redis-server', 'valkey-server']) {
    for (const program of which.sync(name, { all: true, nothrow: true }) ?? []) {
      const version = versionOf(program);
      if (!isTooOld(version)) return resolve(program);
      tooOld.push(`${program} is ${version}`);
    }
  }
  if (tooOld.length > 0) throw new SetupError(`${VERSION_RULE}, and ${tooOld[0]!}. ${NEWER_REDIS_ADVICE}`);
  const install = process.platform === 'darwin' ? 'brew install redis' : 'sudo apt-get install redis-server';
  throw new SetupError(
    `No redis-server or valkey-server is on the PATH. Run \`${install}\`, or set REDIS_URL`,
  );
}

function versionOf(program: string): string {
  const { stdout } = spawnSync(program, ['--version'], { encoding: 'utf8', timeout: 10_000 });
  return / v=(\S+)/.exec(stdout)?.[1] ?? '';
}
