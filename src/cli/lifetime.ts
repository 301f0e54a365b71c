import { type DynamicModule, type INestApplicationContext, Logger } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { Settings } from '../config/settings';
import { readLogLevel } from '../config/settings-reader';
import { CoreModule } from '../core.module';
import { RollcallError } from '../errors';
import { PinoLogger } from '../observability/pino-logger';
import { PrivateRedis } from '../redis/private-redis';
import { type WithoutData, withStore } from './store-choice';
import { loadVariables } from './variables';

/** Only `serve` logs at the info level by default; the other commands print their own results. */
export function startLogging(command: string): void {
  const level = readLogLevel(loadVariables(), command === 'serve' ? 'info' : 'warn');
  Logger.overrideLogger(new PinoLogger(level));
}

/** Nest must not exit at a failed start, so that the command can report it and stop its Redis. */
export const NEST_OPTIONS = { abortOnError: false } as const;

/** Fires at the first signal to stop. Without a handler, a signal would leave the private Redis running. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(name, () => controller.abort(new RollcallError(`Stopped by ${name}`)));
  }
  return controller.signal;
}

/** Keeps the private Redis running during some work, if the settings name no other. */
export async function withRedis<Result>({ redis }: Settings, work: () => Promise<Result>): Promise<Result> {
  const held =
    redis.kind === 'private' ? await PrivateRedis.hold(redis.directory, redis.maxMemoryMb) : undefined;
  try {
    return await work();
  } finally {
    await held?.release();
  }
}

/** Gives a command the same services that the routes call. */
export function withServices<Result>(
  given: Settings,
  work: (services: INestApplicationContext) => Promise<Result>,
  withoutData: WithoutData = 'refuse',
): Promise<Result> {
  return withStore(given, withoutData, (settings) => withRedis(settings, () => withCore(settings, work)));
}

/** As `withServices`, for a Redis that is running already. */
export function withCore<Result>(
  settings: Settings,
  work: (services: INestApplicationContext) => Promise<Result>,
): Promise<Result> {
  // A pipe may be slow for as long as it likes: it keeps nobody else waiting.
  return withModule(
    CoreModule.register({ ...settings, transferIdleSeconds: 0 }, { isScheduled: false }),
    work,
  );
}

export async function withModule<Result>(
  root: DynamicModule,
  work: (services: INestApplicationContext) => Promise<Result>,
): Promise<Result> {
  const services = await NestFactory.createApplicationContext(root, NEST_OPTIONS);
  try {
    return await work(services);
  } finally {
    await services.close();
  }
}
