import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import which from 'which';
import { SetupError } from '../errors';
import { SOCKET_NAME, socketPathOf } from './private-socket';

const CONFIGURATION = {
  port: '0',
  unixsocket: SOCKET_NAME,
  unixsocketperm: '600',
  appendonly: 'yes',
  appendfsync: 'always',
  save: '',
  'maxmemory-policy': 'noeviction',
};

export async function isListening(directory: string): Promise<boolean> {
  const socket = connect(socketPathOf(directory));
  try {
    await once(socket, 'connect');
    return true;
  } catch (error) {
    // EAGAIN comes from a server that is alive but too busy to accept.
    return (error as NodeJS.ErrnoException).code === 'EAGAIN';
  } finally {
    socket.destroy();
  }
}

/** Starts a durable Redis on a socket in the directory, and waits until it listens. */
export async function startServer(directory: string): Promise<void> {
  const program = findRedisProgram();
  const logPath = join(directory, 'redis.log');
  const log = openSync(logPath, 'a');
  const options = Object.entries(CONFIGURATION).flatMap(([name, value]) => [`--${name}`, value]);
  // Detached, so that Ctrl-C reaches Rollcall alone, which first finishes its requests.
  const server = spawn(program, options, { cwd: directory, detached: true, stdio: ['ignore', log, log] });
  closeSync(log);
  await once(server, 'spawn');
  server.unref();

  while (!(await isListening(directory))) {
    if (server.exitCode !== null || server.signalCode !== null) {
      const lastLines = readFileSync(logPath, 'utf8').trim().split('\n').slice(-3).join('\n');
      throw new SetupError(`The private Redis in DATA_DIR did not start. From ${logPath}:\n${lastLines}`);
    }
    await sleep(10);
  }
}

export function findRedisProgram(): string {
  const program =
    which.sync('redis-server', { nothrow: true }) ?? which.sync('valkey-server', { nothrow: true });
  if (program) return program;
  const install = process.platform === 'darwin' ? 'brew install redis' : 'sudo apt-get install redis-server';
  throw new SetupError(
    `No redis-server or valkey-server is on the PATH. Run \`${install}\`, or set REDIS_URL`,
  );
}
