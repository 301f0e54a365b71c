import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { Rollcall, RollcallModule } from '../../src';
import { TestClock } from './service';

/** The module has no clock to inject, so a service beside it must be on today's date too. */
export const presentClock = () => new TestClock(new Date().toISOString());

/** Starts Nest applications that have the module in them, and closes them after each test. */
export function useHosts() {
  const apps = [];
  const closeAll = () => Promise.all(apps.splice(0).map((app) => app.close()));
  afterEach(closeAll);

  /** `metadata` is that of the application's module. With an `adapter`, it serves HTTP. */
  async function startApp(metadata, adapter?) {
    @Module(metadata)
    class AppModule {}
    const logs = [];
    const writer =
      (level) =>
      (message, ...rest) =>
        logs.push(`${level} [${rest.at(-1)}] ${message}`);
    const logger = { log: writer('log'), warn: writer('warn'), error: writer('error') };
    const options = { logger, abortOnError: false };
    const app = adapter
      ? await NestFactory.create(AppModule, adapter, options)
      : await NestFactory.createApplicationContext(AppModule, options);
    apps.push(app);
    if (adapter) await app.listen(0, '127.0.0.1');
    return { app, logs, url: adapter && (await app.getUrl()), rollcall: app.get(Rollcall) };
  }

  return { startApp, start: (options) => startApp({ imports: [RollcallModule.forRoot(options)] }), closeAll };
}
