import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { totalmem } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { SetupError } from '../../errors';
import { findRedisProgram } from './private-program';
import { SOCKET_NAME, socketPathOf } from './private-socket';

const LOG_NAME = 'redis.log';
// Redis has no setting for the mode of its files, so a shell sets the umask.
const LAUNCH = `umask 077 && exec "$0" "$@" >>${LOG_NAME} 2>&1`;

const CONFIGURATION = {
  port: '0',
  unixsocket: SOCKET_NAME,
  unixsocketperm: '600',
  appendonly: 'yes',
  appendfsync: 'always',
  save: '',
  'maxmemory-policy': 'noeviction',
  // A backup by `redis-cli --rdb` would otherwise wait five seconds for further replicas.
  'repl-diskless-sync-delay': '0',
};

export async function isListening(directory: string): Promise<boolean> {
  const socket = connect(socketPathOf(directory));
  try {
    await once(socket, 'connect');
    return true;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'EACCES') throw new SetupError('The Redis in DATA_DIR belongs to another user');
    // EAGAIN comes from a server that is alive but too busy to accept.
    return code === 'EAGAIN';
  } finally {
    socket.destroy();
  }
}

/** Starts a durable Redis on a socket in the directory, and waits until it listens. */
export async function startServer(directory: string, maxMemoryMb = defaultMemoryMb()): Promise<void> {
  const maxmemory = `${maxMemoryMb}mb`;
  const options = Object.entries({ ...CONFIGURATION, maxmemory }).flatMap(([name, value]) => [
    `--${name}`,
    value,
  ]);
  const server = spawn('/bin/sh', ['-c', LAUNCH, findRedisProgram(), ...options], {
    cwd: directory,
    // So that Ctrl-C reaches Rollcall alone, which first finishes its requests.
    detached: true,
    stdio: 'ignore',
  });
  await once(server, 'spawn');
  server.unref();

  while (!(await isListening(directory))) {
    if (server.exitCode !== null || server.signalCode !== null) throw failedStart(directory);
    await sleep(10);
  }
}

/** Three quarters of the machine's or the container's memory, which leaves room for Rollcall and for a fork. */
function defaultMemoryMb(): number {
  const bytes = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  return Math.floor((0.75 * bytes) / 2 ** 20);
}

export function failedStart(directory: string): SetupError {
  const log = join(directory, LOG_NAME);
  const lastLines = readFileSync(log, { encoding: 'utf8', flag: 'a+' }).trim().split('\n').slice(-3);
  return new SetupError(`The private Redis in DATA_DIR did not start. From ${log}:\n${lastLines.join('\n')}`);
}
