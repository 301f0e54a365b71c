// The servers that the tests and the benchmark can run on, besides the system's.
import { mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { ensureFromCondaForge } from './system-packages.mjs';

const SERVERS = {
  redis8: { title: 'Redis 8', program: 'redis-server', version: 8 },
  valkey9: { title: 'Valkey 9', program: 'valkey-server', version: 9 },
};

/** Installs a server if it is missing, and returns its program. */
export function ensureServer(name) {
  if (!Object.hasOwn(SERVERS, name)) {
    console.error(`Choose a server among: ${Object.keys(SERVERS).join(', ')}`);
    process.exit(2);
  }
  const { title, program, version } = SERVERS[name];
  const home = resolve('node_modules/.cache/servers', name);
  ensureFromCondaForge(home, { title, program, spec: `${program}=${version}` });
  return join(home, 'bin', program);
}

/** A PATH whose first `redis-server` is that server, with some options. */
export function pathWithServer(name, options) {
  const program = ensureServer(name);
  const launchers = resolve(program, '../../launchers');
  mkdirSync(launchers, { recursive: true });
  writeFileSync(
    join(launchers, 'redis-server'),
    `#!/bin/sh\nexec "\${0%/*}/../bin/${SERVERS[name].program}" "$@" ${options}\n`,
    { mode: 0o755 },
  );
  return launchers + delimiter + process.env.PATH;
}
