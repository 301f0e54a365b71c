import { mkdirSync, rmSync, statSync } from 'node:fs';
import { utimes } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';

const STALE_MS = 5_000;
const RENEW_EVERY_MS = 1_000;
const RETRY_EVERY_MS = 100;
const PATIENCE_MS = 120_000;

/**
 * Takes a lock among processes, and returns its release. The lock is a directory whose time its holder
 * renews, so that of a killed process runs out. The libraries that do this install signal handlers,
 * which an application that embeds Rollcall must not get.
 */
export async function lock(path: string): Promise<() => void> {
  const deadline = performance.now() + PATIENCE_MS;
  while (!tryLock(path)) {
    if (performance.now() > deadline) throw new Error(`another process still holds ${path}`);
    await sleep(RETRY_EVERY_MS);
  }
  const renew = (): void => void utimes(path, new Date(), new Date()).catch(() => undefined);
  const renewing = setInterval(renew, RENEW_EVERY_MS).unref();
  return () => {
    clearInterval(renewing);
    rmSync(path, { recursive: true, force: true });
  };
}

function tryLock(path: string): boolean {
  const held = statSync(path, { throwIfNoEntry: false });
  // A time in the future was left before the clock was set back.
  if (held && Math.abs(Date.now() - held.mtimeMs) > STALE_MS) rmSync(path, { recursive: true, force: true });
  try {
    mkdirSync(path);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false;
    throw error;
  }
}
