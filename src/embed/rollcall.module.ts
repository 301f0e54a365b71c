import {
  type ConfigurableModuleAsyncOptions,
  ConfigurableModuleBuilder,
  type DynamicModule,
  Inject,
  type MiddlewareConsumer,
  Module,
  type NestModule,
  type OnModuleInit,
} from '@nestjs/common';
import { CallTracking, CallTrackingModule } from './call-tracking';
import type { RollcallOptions } from './options';
import { Rollcall } from './rollcall';
import { trackRoutes } from './route-tracking';
import { OPTIONS, RollcallRuntime, RUNTIME } from './runtime';
import { RollcallTester } from './tester';

interface Scope {
  /** Whether every module of the application can inject `Rollcall`. Default: true. */
  isGlobal?: boolean;
}

export type RollcallAsyncOptions = ConfigurableModuleAsyncOptions<RollcallOptions, 'createRollcallOptions'> &
  Scope;

const { ConfigurableModuleClass: OptionsModule } = new ConfigurableModuleBuilder<RollcallOptions>({
  optionsInjectionToken: OPTIONS,
})
  .setFactoryMethodName('createRollcallOptions')
  .build();

/** Provides `Rollcall`, in process or against a running service. It adds no route to its host. */
@Module({
  imports: [CallTrackingModule],
  providers: [
    {
      provide: RUNTIME,
      inject: [OPTIONS],
      useFactory: (options: RollcallOptions) => RollcallRuntime.create(options),
    },
    { provide: Rollcall, inject: [RUNTIME], useFactory: ({ rollcall }: RollcallRuntime) => rollcall },
    RollcallTester,
  ],
  exports: [Rollcall],
})
export class RollcallModule implements NestModule, OnModuleInit {
  static forRoot({ isGlobal = true, ...options }: RollcallOptions & Scope = {}): DynamicModule {
    return { ...OptionsModule.register(options), module: RollcallModule, global: isGlobal };
  }

  static forRootAsync({ isGlobal = true, ...options }: RollcallAsyncOptions): DynamicModule {
    return { ...OptionsModule.registerAsync(options), module: RollcallModule, global: isGlobal };
  }

  /** @internal */
  constructor(
    @Inject(RUNTIME) private readonly runtime: RollcallRuntime,
    private readonly rollcall: Rollcall,
    calls: CallTracking,
  ) {
    runtime.trackInto(rollcall);
    if (runtime.tracker) calls.add(runtime.tracker);
  }

  /** Nest calls this only in a host that serves HTTP. */
  configure(consumer: MiddlewareConsumer): void {
    if (this.runtime.tracker) trackRoutes(consumer, this.runtime.tracker);
  }

  async onModuleInit(): Promise<void> {
    // A test that has replaced `Rollcall` wants no connection.
    if (this.rollcall === this.runtime.rollcall) await this.runtime.start();
  }
}
