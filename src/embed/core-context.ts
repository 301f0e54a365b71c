import { type DynamicModule, Logger, Module, type Type } from '@nestjs/common';
import { ApplicationConfig, MetadataScanner, NestApplicationContext, NestContainer } from '@nestjs/core';
import { Injector } from '@nestjs/core/injector/injector';
import { InstanceLoader } from '@nestjs/core/injector/instance-loader';
import { NoopGraphInspector } from '@nestjs/core/inspector/noop-graph-inspector';
import { DependenciesScanner } from '@nestjs/core/scanner';
import type { Settings } from '../config/settings';
import { CoreModule, type CoreOptions } from '../core.module';
import { OPERATION_INPUTS } from '../operations/operation.decorator';
import { GIVE_UP_SIGNAL } from '../redis/redis.module';

interface CoreOperation {
  inputs: Type[];
  run: (input: object, signal: AbortSignal) => Promise<unknown>;
}

interface OpenOptions extends CoreOptions {
  /** Ends the wait for an absent Redis. */
  giveUp?: AbortSignal;
}

@Module({})
class EmbeddedModule {
  static register(
    settings: Settings,
    { giveUp = new AbortController().signal, ...options }: OpenOptions,
  ): DynamicModule {
    return {
      module: EmbeddedModule,
      global: true,
      imports: [CoreModule.register(settings, options)],
      providers: [{ provide: GIVE_UP_SIGNAL, useValue: giveUp }],
      exports: [GIVE_UP_SIGNAL],
    };
  }
}

class SilentLogger extends Logger {
  override log(): void {
    // The host's log has no use for a line about each of the core's modules.
  }
}

/**
 * The core in a Nest context of its own, so that its providers and the host's never meet.
 *
 * Nest's one public way to make a context is `NestFactory`, which the host uses too. A second use would
 * change the host's `abortOnError` and leave Redis connected after a start that failed. It would also log a
 * second start, and its only switch for that silences the host's logger as well. So this file, and no other,
 * imports the parts that `NestFactory` is made of from Nest's inner paths.
 */
export class CoreContext extends NestApplicationContext {
  readonly operations = new Map<string, CoreOperation>();

  /** Resolves once the store is open. The first run of the rollups goes on in the background. */
  static async open(settings: Settings, options: OpenOptions): Promise<CoreContext> {
    const config = new ApplicationConfig();
    const container = new NestContainer(config);
    const scanner = new DependenciesScanner(container, new MetadataScanner(), NoopGraphInspector, config);
    await scanner.scan(EmbeddedModule.register(settings, options) as unknown as Type);
    const loader = new InstanceLoader(container, new Injector(), NoopGraphInspector, new SilentLogger());
    await loader.createInstancesOfDependencies();

    const context = new CoreContext(container);
    try {
      await context.callInitHook();
      await context.callBootstrapHook();
    } catch (error) {
      await context.close();
      throw error;
    }
    context.findOperations();
    return context;
  }

  private findOperations(): void {
    const scanner = new MetadataScanner();
    const providers = [...this.container.getModules().values()].flatMap(({ providers }) => [
      ...providers.values(),
    ]);
    for (const { instance } of providers) {
      if (typeof instance !== 'object' || instance === null) continue;
      const methods = Object.getPrototypeOf(instance) as Record<string, CoreOperation['run']>;
      for (const name of scanner.getAllMethodNames(methods)) {
        const inputs = Reflect.getMetadata(OPERATION_INPUTS, methods[name]!) as Type[] | undefined;
        if (inputs) this.operations.set(name, { inputs, run: methods[name]!.bind(instance) });
      }
    }
  }
}
