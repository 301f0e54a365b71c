import type { LocalOptions, RollcallOptions } from '../embed/options';
import { OPTIONS, rethrowForHost, RollcallRuntime, RUNTIME } from '../embed/runtime';
import { RollcallTester } from '../embed/tester';
import { TRAIT_WRITES } from '../embed/trait-writes';
import { nextTurn } from '../timers';
import { TestClock } from './test-clock';
import { TestStore } from './test-store';

export { RollcallTester };

/**
 * `redisUrl` names a Redis for the tests, in which the store gets a random prefix; without it, a private one is started.
 * Any other setting replaces the application's. One that has `url` gives its service's settings here.
 */
export type TestOptions = Omit<
  LocalOptions,
  'redisCluster' | 'redisSentinels' | 'redisMaster' | 'dataDir' | 'maxMemoryMb'
>;

/** What is used of the builder of @nestjs/testing. */
interface ModuleBuilder {
  overrideProvider(token: unknown): {
    useValue(value: unknown): unknown;
    useFactory(options: { inject: unknown[]; factory: (...injected: never[]) => unknown }): unknown;
  };
}

/** Opening a store takes a while on a busy machine, and a question should wait for it. */
const FLUSH = { timeoutMs: 30_000 };

/** Gives each `RollcallModule` of a testing module an empty store of its own, and makes `RollcallTester` work. */
export function withTestRollcall<Builder extends ModuleBuilder>(
  builder: Builder,
  testOptions: TestOptions = {},
): Builder {
  const clock = new TestClock();
  const resets: (() => Promise<void>)[] = [];

  function createRuntime(options: RollcallOptions): RollcallRuntime {
    const runtime = RollcallRuntime.create(options, () => new TestStore(options, testOptions, clock));
    const store = runtime.backend as TestStore;
    waitForRecorder(runtime, store);
    resets.push(() => runtime.recorder.remove({}, () => store.empty()));
    return runtime;
  }

  builder.overrideProvider(RUNTIME).useFactory({ inject: [OPTIONS], factory: createRuntime });
  builder.overrideProvider(RollcallTester).useValue({
    setTime: (time) => clock.set(time),
    async reset() {
      await nextTurn();
      await Promise.all(resets.map((reset) => reset()));
    },
  } satisfies RollcallTester);
  return builder;
}

/** Makes every call first wait for what was tracked or identified. */
function waitForRecorder(runtime: RollcallRuntime, store: TestStore): void {
  const methods = runtime.rollcall as unknown as Record<string, (...args: unknown[]) => Promise<unknown>>;
  for (const name of Object.keys(store.client)) {
    const call = methods[name]!;
    methods[name] = async (...args) => {
      const opening = store.get().catch(rethrowForHost);
      // Such a call waits for earlier traits by itself, and a flush would let later ones overtake it.
      if (name in TRAIT_WRITES) return (await Promise.all([opening, call(...args)]))[1];
      await opening;
      // `@TrackEvent` records just after the reply, which the test may have got already.
      await nextTurn();
      await runtime.recorder.flush(FLUSH);
      return call(...args);
    };
  }
}
