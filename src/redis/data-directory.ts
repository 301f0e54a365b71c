import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { accessSync, constants, lstatSync, mkdirSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { utimes } from 'node:fs/promises';
import { connect } from 'node:net';
import { dirname, join } from 'node:path';
import { messageOf, SetupError } from '../errors';
import { clearInterval, performance, setInterval, sleep } from '../timers';

// The files by which processes share a private Redis: its directory, the lock in it, and its socket.

export const SOCKET_NAME = 'redis.sock';

// The kernel cuts longer socket paths off.
const MAX_SOCKET_PATH_BYTES = 100;

const LOCK_STALE_MS = 5_000;
const LOCK_RENEW_EVERY_MS = 1_000;
const LOCK_RETRY_EVERY_MS = 100;
const LOCK_PATIENCE_MS = 120_000;

/** Two servers on one directory would corrupt it, so starting and stopping take a lock. */
export async function exclusively(directory: string, work: () => Promise<void>): Promise<void> {
  // Both the directory and the link are made each time, since either may have been removed meanwhile.
  ensureWritable(directory);
  const unlock = await lock(join(directory, 'start.lock')).catch((error: unknown) => {
    throw new SetupError(`Cannot lock DATA_DIR: ${messageOf(error)}`);
  });
  try {
    linkSocket(directory);
    await work();
  } finally {
    unlock();
  }
}

/** A directory that exists keeps its mode: it may hold other things, and Redis's own files are private. */
function ensureWritable(directory: string): void {
  try {
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    accessSync(directory, constants.W_OK | constants.X_OK);
  } catch (error) {
    throw new SetupError(`DATA_DIR must be a directory that this user can write to: ${messageOf(error)}`);
  }
}

/**
 * Takes a lock among processes, and returns its release. The lock is a directory whose time its holder
 * renews, so it runs out if the holder is killed. The libraries that do this install signal handlers,
 * which an application that embeds Rollcall must not get.
 */
async function lock(path: string): Promise<() => void> {
  const deadline = performance.now() + LOCK_PATIENCE_MS;
  while (!tryLock(path)) {
    if (performance.now() > deadline) throw new Error(`another process still holds ${path}`);
    await sleep(LOCK_RETRY_EVERY_MS);
  }
  const renew = (): void => void utimes(path, new Date(), new Date()).catch(() => undefined);
  const renewing = setInterval(renew, LOCK_RENEW_EVERY_MS).unref();
  return () => {
    clearInterval(renewing);
    rmSync(path, { recursive: true, force: true });
  };
}

function tryLock(path: string): boolean {
  const held = statSync(path, { throwIfNoEntry: false });
  // A time in the future was left before the clock was set back.
  if (held && Math.abs(Date.now() - held.mtimeMs) > LOCK_STALE_MS)
    rmSync(path, { recursive: true, force: true });
  try {
    mkdirSync(path);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false;
    throw error;
  }
}

/** Where clients reach the private Redis of a data directory: its socket, or a short link to it. */
export function socketPathOf(directory: string): string {
  const socket = join(directory, SOCKET_NAME);
  if (Buffer.byteLength(socket) <= MAX_SOCKET_PATH_BYTES) return socket;
  const digest = createHash('sha256').update(directory).digest('hex').slice(0, 24);
  return `/tmp/rollcall-${String(process.getuid?.())}/${digest}.sock`;
}

/** Makes the link that `socketPathOf` names, if the directory needs one. */
function linkSocket(directory: string): void {
  const [socket, link] = [join(directory, SOCKET_NAME), socketPathOf(directory)];
  if (link === socket) return;
  mkdirSync(dirname(link), { recursive: true, mode: 0o700 });
  if (lstatSync(dirname(link)).uid !== process.getuid?.()) {
    throw new SetupError(`${dirname(link)} belongs to another user; remove it, or shorten DATA_DIR`);
  }
  if (!lstatSync(link, { throwIfNoEntry: false })) symlinkSync(socket, link);
}

export function unlinkSocket(directory: string): void {
  rmSync(socketPathOf(directory), { force: true });
}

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
