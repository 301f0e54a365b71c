import { accessSync, constants, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, SetupError } from '../errors';
import { lock } from './private/private-lock';
import { linkSocket } from './private/private-socket';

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
