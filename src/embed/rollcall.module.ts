import {
  type ConfigurableModuleAsyncOptions,
  ConfigurableModuleBuilder,
  type DynamicModule,
  Module,
} from '@nestjs/common';
import { APP_INTERCEPTOR } from '@nestjs/core';
import type { RollcallOptions } from './options';
import { Rollcall } from './rollcall';
import { RollcallRuntime } from './rollcall.runtime';
import { TrackingInterceptor } from './tracking.interceptor';

interface Scope {
  /** Whether every module of the application can inject `Rollcall`. Default: true. */
  isGlobal?: boolean;
}

export type RollcallAsyncOptions = ConfigurableModuleAsyncOptions<RollcallOptions, 'createRollcallOptions'> &
  Scope;

const { ConfigurableModuleClass: OptionsModule, MODULE_OPTIONS_TOKEN } =
  new ConfigurableModuleBuilder<RollcallOptions>().setFactoryMethodName('createRollcallOptions').build();

const TRACKING = { provide: APP_INTERCEPTOR, useClass: TrackingInterceptor };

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
export class RollcallModule {
  static forRoot({ isGlobal = true, ...options }: RollcallOptions & Scope = {}): DynamicModule {
    const { providers = [] } = OptionsModule.register(options);
    // Any interceptor slows each of the host's routes a little, so there is none unless it is needed.
    const tracking = options.track ? [TRACKING] : [];
    return { module: RollcallModule, global: isGlobal, providers: [...providers, ...tracking] };
  }

  static forRootAsync({ isGlobal = true, ...options }: RollcallAsyncOptions): DynamicModule {
    const { imports, providers = [] } = OptionsModule.registerAsync(options);
    return { module: RollcallModule, global: isGlobal, imports, providers: [...providers, TRACKING] };
  }
}
