import { once } from 'node:events';
import { type AddressInfo, isIPv6 } from 'node:net';
import { NestFactory } from '@nestjs/core';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import type { Settings } from '../config/settings';
import { messageOf, SetupError } from '../errors';
import { RollupScheduler } from '../rollup/rollup-scheduler';
import { checkExposure } from '../server/access-policy';
import { createAdapter, HTTP_APP_OPTIONS, setUpHttp } from '../server/http-setup';
import { ServerModule } from '../server/server.module';
import { NEST_OPTIONS, withRedis } from './lifetime';
import { welcome } from './welcome';

/** Serves until the signal fires, then finishes what is in flight. */
export async function serve(settings: Settings, stop: AbortSignal): Promise<void> {
  checkExposure(settings);
  const stopped = stop.aborted ? Promise.resolve() : once(stop, 'abort');
  await withRedis(settings, async () => {
    // A signal need not wait for a Redis that is away: nothing is in flight yet.
    const app = await Promise.race([
      stopped.then(() => Promise.reject(stop.reason as Error)),
      create(settings),
    ]);
    try {
      setUpHttp(app, settings);
      await app.init();
      stop.throwIfAborted();
      console.log(welcome((await listen(app, settings)) + settings.basePath, settings.redis));
      await stopped;
      // Nest would go on taking requests until the background work has stopped, and some wait for that work.
      await Promise.all([app.getHttpAdapter().close(), app.get(RollupScheduler).beforeApplicationShutdown()]);
    } finally {
      await app.close();
    }
  });
}

function create(settings: Settings): Promise<NestFastifyApplication> {
  const options = { ...NEST_OPTIONS, ...HTTP_APP_OPTIONS };
  return NestFactory.create<NestFastifyApplication>(
    ServerModule.register(settings),
    createAdapter(settings),
    options,
  );
}

/** Returns the address to open. */
async function listen(app: NestFastifyApplication, { host, port }: Settings): Promise<string> {
  // Nest's own `listen` would report a failure a second time.
  const fastify = app.getHttpAdapter().getInstance();
  await fastify.listen({ host, port }).catch((error: unknown) => {
    throw new SetupError(`Cannot listen on HOST=${host} and PORT=${port}: ${messageOf(error)}`);
  });
  const name = ['0.0.0.0', '::'].includes(host) ? '127.0.0.1' : host;
  return `http://${isIPv6(name) ? `[${name}]` : name}:${(fastify.server.address() as AddressInfo).port}`;
}
