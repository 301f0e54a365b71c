import { createHash } from 'node:crypto';
import { lstatSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { SetupError } from '../../errors';

export const SOCKET_NAME = 'redis.sock';

// The kernel cuts longer socket paths off.
const MAX_SOCKET_PATH_BYTES = 100;

/** Where clients reach the private Redis of a data directory: its socket, or a short link to it. */
export function socketPathOf(directory: string): string {
  const socket = join(directory, SOCKET_NAME);
  if (Buffer.byteLength(socket) <= MAX_SOCKET_PATH_BYTES) return socket;
  const digest = createHash('sha256').update(directory).digest('hex').slice(0, 24);
  return `/tmp/rollcall-${String(process.getuid?.())}/${digest}.sock`;
}

/** Makes the link that `socketPathOf` names, if the directory needs one. */
export function linkSocket(directory: string): void {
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
