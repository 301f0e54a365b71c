import { setTimeout as sleep } from 'node:timers/promises';

/** Repeats a check until it no longer throws, for what another process does in its own time. */
export async function eventually(check, patienceMs = 20_000) {
  const deadline = performance.now() + patienceMs;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (performance.now() > deadline) throw error;
      await sleep(20);
    }
  }
}
