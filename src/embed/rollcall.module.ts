import {
  type ConfigurableModuleAsyncOptions,
  ConfigurableModuleBuilder,
  type DynamicModule,
  type MiddlewareConsumer,
  Module,
  type NestModule,
} from '@nestjs/common';
import type { RollcallOptions } from './options';
import { Rollcall } from './rollcall';
import { RollcallRuntime } from './rollcall.runtime';
import { afterGuards } from './tracking/after-guards';

interface Scope {
  /** Whether every module of the application can inject `Rollcall`. Default: true. */
  isGlobal?: boolean;
}

export type RollcallAsyncOptions = ConfigurableModuleAsyncOptions<RollcallOptions, 'createRollcallOptions'> &
  Scope;

const { ConfigurableModuleClass: OptionsModule, MODULE_OPTIONS_TOKEN } =
  new ConfigurableModuleBuilder<RollcallOptions>().setFactoryMethodName('createRollcallOptions').build();

/** Provides `Rollcall`, in process or against a running service. It adds no route to its host. */
@Module({
  providers: [
    {
      provide: RollcallRuntime,
      inject: [MODULE_OPTIONS_TOKEN],
      useFactory: (options: RollcallOptions) => RollcallRuntime.create(options),
    },
    { provide: Rollcall, inject: [RollcallRuntime], useFactory: ({ rollcall }: RollcallRuntime) => rollcall },
  ],
  exports: [Rollcall],
})
export class RollcallModule implements NestModule {
  static forRoot({ isGlobal = true, ...options }: RollcallOptions & Scope = {}): DynamicModule {
    return { ...OptionsModule.register(options), module: RollcallModule, global: isGlobal };
  }

  static forRootAsync({ isGlobal = true, ...options }: RollcallAsyncOptions): DynamicModule {
    return { ...OptionsModule.registerAsync(options), module: RollcallModule, global: isGlobal };
  }

  /** @internal */
  constructor(private readonly runtime: RollcallRuntime) {}

  /** Nest calls this only in a host that serves HTTP. */
  configure(consumer: MiddlewareConsumer): void {
    const { tracker } = this.runtime;
    if (tracker) afterGuards(consumer, (request, response) => tracker.recordRequest(request, response));
  }
}
