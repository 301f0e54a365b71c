import perfHooks from 'node:perf_hooks';
import timers from 'node:timers';
import promises from 'node:timers/promises';

// The core waits for a real Redis, so it must run on real time even in an application whose test fakes the timers.
// Jest leaves these modules alone. Sinon changes them, so they are read once, when the package is imported.
export const { setTimeout, clearTimeout, setInterval, clearInterval, setImmediate } = timers;
export const { setTimeout: sleep, setImmediate: nextTurn } = promises;
export const { performance } = perfHooks;

/* eslint-disable @typescript-eslint/unbound-method -- `nextTick` does not use its `this`. */

/** Jest can fake `nextTick` before any import, and then nothing leads to the real one. */
export const nextTick: (work: () => void) => unknown = isFake(process.nextTick)
  ? setImmediate
  : process.nextTick;

export const isNextTickFake = (): boolean => isFake(process.nextTick);

/** Whether the timers were faked so early that even this file has no real ones. */
export const lacksRealTimers = (): boolean => [setTimeout, setInterval, setImmediate].some(isFake);

/** Makes a library's function schedule on real time, though it looks the timers up among the globals. */
export function onRealTimers<Args extends unknown[], Result>(
  work: (...args: Args) => Result,
): (...args: Args) => Result {
  return (...args) => {
    const found = { setTimeout: globalThis.setTimeout, nextTick: process.nextTick };
    if (!isFake(found.setTimeout) && !isFake(found.nextTick)) return work(...args);
    [globalThis.setTimeout, process.nextTick] = [setTimeout, nextTick as typeof process.nextTick];
    try {
      return work(...args);
    } finally {
      [globalThis.setTimeout, process.nextTick] = [found.setTimeout, found.nextTick];
    }
  };
}

/** Jest, Vitest and Sinon share one library of fake timers, each of which points to its clock. */
function isFake(timer: object): boolean {
  return 'clock' in timer;
}
