import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline/promises';

const REDIS = {
  commands: ['redis-server', 'valkey-server'],
  packages: { 'apt-get': 'redis-server', dnf: 'valkey', pacman: 'valkey', apk: 'redis', brew: 'redis' },
  // Debian's package starts a system-wide server, which Rollcall has no use for.
  afterwards: { 'apt-get': 'systemctl disable --now redis-server || service redis-server stop' },
};

export const CHROMIUM = {
  commands: JSON.parse(readFileSync(new URL('chromium-commands.json', import.meta.url), 'utf8')),
  packages: {
    'apt-get': 'chromium',
    dnf: 'chromium',
    pacman: 'chromium',
    apk: 'chromium',
    brew: '--cask google-chrome',
  },
};

export const NGINX = {
  commands: ['nginx', '/usr/sbin/nginx'],
  packages: { 'apt-get': 'nginx', dnf: 'nginx', pacman: 'nginx', apk: 'nginx', brew: 'nginx' },
  afterwards: { 'apt-get': 'systemctl disable --now nginx || service nginx stop' },
};

const INSTALL = {
  'apt-get':
    'apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends',
  dnf: 'dnf install -y',
  pacman: 'pacman -S --noconfirm',
  apk: 'apk add',
  brew: 'brew install',
};

const isRoot = process.getuid?.() === 0;
export const onPath = (command) => spawnSync('sh', ['-c', 'command -v "$0"', command]).status === 0;

export function stop(message) {
  console.error(message);
  process.exit(1);
}

async function agreed(question) {
  if (isRoot || process.env.CI) return true;
  if (!process.stdin.isTTY) return false;
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const answer = await terminal.question(`${question} [y/N] `);
  terminal.close();
  return /^y/i.test(answer);
}

/** Installs a program with the system's package manager, unless one of its commands is on the PATH. */
export async function ensureProgram({ commands, packages, afterwards = {} }) {
  if (commands.some(onPath)) return;
  const manager = Object.keys(packages).find(onPath);
  if (!manager) stop(`Install ${commands.join(' or ')} on the PATH, then try again.`);

  const install = `${INSTALL[manager]} ${packages[manager]}`;
  if (!(await agreed(`${commands[0]} is missing. Install ${packages[manager]} with ${manager}?`))) {
    stop(`${commands[0]} is missing. Install it, then try again:\n  ${install}`);
  }
  const [shell, ...args] = isRoot || manager === 'brew' ? ['sh', '-c'] : ['sudo', 'sh', '-c'];
  if (spawnSync(shell, [...args, install], { stdio: 'inherit' }).status !== 0) stop(`Failed: ${install}`);
  if (afterwards[manager]) spawnSync(shell, [...args, afterwards[manager]]);
}

/** Installs a package of conda-forge into a folder of its own, unless its program is in that folder's `bin`. */
export function ensureFromCondaForge(home, { title, program, spec }) {
  if (existsSync(join(home, 'bin', program))) return;
  if (!onPath('micromamba')) {
    stop(
      `These tests need ${title}, which micromamba installs from conda-forge into ${home}.\n` +
        'Put micromamba on the PATH, then try again. `npm test` and `npm run test:slow` run without it.',
    );
  }
  const create = ['create', '-qy', '-p', home, '--override-channels', '-c', 'conda-forge', spec];
  if (spawnSync('micromamba', create, { stdio: 'inherit' }).status !== 0) {
    stop(`micromamba could not install ${title} from conda-forge.`);
  }
}

/** Installs Redis if there is none, and stops with advice where only one that is too old can be had. */
export async function ensureRedis() {
  // From the build, so that the set-up and the service agree.
  const { findRedisProgram, isTooOld, NEWER_REDIS_ADVICE, VERSION_RULE } =
    await import('../dist/redis/server-version.js');
  if (!REDIS.commands.some(onPath)) {
    const { stdout } = spawnSync('apt-cache', ['policy', 'redis-server'], {
      env: { ...process.env, LC_ALL: 'C' },
    });
    const [, offered = ''] = /Candidate: (?:\d+:)?([\d.]+)/.exec(stdout) ?? [];
    if (isTooOld(offered))
      stop(`${VERSION_RULE}, and this system's package is ${offered}. ${NEWER_REDIS_ADVICE}`);
    await ensureProgram(REDIS);
  }
  try {
    findRedisProgram();
  } catch (error) {
    stop(error.message);
  }
}
