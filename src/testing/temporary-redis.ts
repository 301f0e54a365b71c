import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SetupError } from '../errors';
import { exclusively, isListening, socketPathOf } from '../redis/data-directory';
import { findRedisProgram } from '../redis/server-version';
import { performance, sleep } from '../timers';

const START_PATIENCE_MS = 20_000;

// The shell ends the server when its input does, so even a test that is killed leaves nothing behind.
const SUPERVISE = `
  directory=$0 socket=$1; shift
  "$@" --dir "$directory" --unixsocket "$socket" >"$directory/redis.log" 2>&1 &
  read -r _; kill -9 $!; wait; rm -rf "$directory" "$socket"`;

// Without an append-only file, each start would warn of its lack.
const CONFIGURATION = ['--port', '0', '--save', '', '--appendonly', 'yes', '--appendfsync', 'no'];

/** Starts a Redis in a new directory. The function that it gives stops the server and removes the directory. */
export async function startTemporaryRedis(directory: string): Promise<() => Promise<void>> {
  const args = ['-c', SUPERVISE, directory, socketPathOf(directory), findRedisProgram(), ...CONFIGURATION];
  // It makes the directory, and a link to the socket if the path is too long.
  await exclusively(directory, () => Promise.resolve());
  // Detached, so that Ctrl-C does not end the shell before it has tidied up.
  const shell = spawn('/bin/sh', args, { detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
  await once(shell, 'spawn');
  const exit = once(shell, 'exit');
  const stop = async (): Promise<void> => {
    shell.stdin.destroy();
    await exit;
  };

  const deadline = performance.now() + START_PATIENCE_MS;
  while (!(await isListening(directory))) {
    if (performance.now() > deadline) {
      const log = join(directory, 'redis.log');
      const said = existsSync(log) ? readFileSync(log, 'utf8') : '';
      await stop();
      throw new SetupError(`The test's Redis did not start. Its log:\n${said}`);
    }
    await sleep(5);
  }
  return stop;
}
