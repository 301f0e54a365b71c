type Timers = Pick<typeof globalThis, 'setTimeout' | 'clearTimeout'>;
const { process } = globalThis as { process?: { getBuiltinModule?: (name: string) => unknown } };

/** Real ones, or a test that fakes the timers would stop the sending, or expire a call. Jest leaves Node's module alone. */
export const { setTimeout, clearTimeout } = (process?.getBuiltinModule?.('node:timers') ??
  globalThis) as Timers;
