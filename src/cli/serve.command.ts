import { once } from 'node:events';
import { type AddressInfo, isIPv6 } from 'node:net';
import { NestFactory } from '@nestjs/core';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { AppModule } from '../app.module';
import type { RedisAddress, RedisTarget, Settings } from '../config/settings';
import { messageOf, SetupError } from '../errors';
import { checkExposure } from '../http/access.policy';
import { createAdapter, HTTP_APP_OPTIONS, setUpHttp } from '../http/http.setup';
import { socketPathOf } from '../redis/private-socket';
import { nestOptions, withRedis } from './lifetime';

/** Serves until the signal fires, then finishes what is in flight. */
export async function serve(settings: Settings, stop: AbortSignal): Promise<void> {
  checkExposure(settings);
  await withRedis(settings, async () => {
    const options = { ...nestOptions(), ...HTTP_APP_OPTIONS };
    const app = await NestFactory.create<NestFastifyApplication>(
      AppModule.register(settings),
      createAdapter(),
      options,
    );
    try {
      setUpHttp(app, settings);
      await app.init();
      console.log(welcome(await listen(app, settings), settings.redis));
      if (!stop.aborted) await once(stop, 'abort');
    } finally {
      await app.close();
    }
  });
}

/** Returns the address to open. */
async function listen(app: NestFastifyApplication, { host, port }: Settings): Promise<string> {
  await app.listen(port, host).catch((error: unknown) => {
    throw new SetupError(`Cannot listen on HOST=${host} and PORT=${port}: ${messageOf(error)}`);
  });
  const name = ['0.0.0.0', '::'].includes(host) ? '127.0.0.1' : host;
  return `http://${isIPv6(name) ? `[${name}]` : name}:${(app.getHttpServer().address() as AddressInfo).port}`;
}

function welcome(url: string, redis: RedisTarget): string {
  return [
    'Rollcall is ready.',
    `  Dashboard   ${url}/`,
    `  Swagger UI  ${url}/docs`,
    `  Data        ${redisCliLine(redis)}`,
  ].join('\n');
}

/** Never with the password: redis-cli asks for it. */
function redisCliLine(target: RedisTarget): string {
  if (target.kind === 'private') return `redis-cli -s ${shellWord(socketPathOf(target.directory))}`;
  const { username, password, tls } = target.kind === 'sentinel' ? target.sentinelAccess : target.access;
  const reach = ({ host, port }: RedisAddress): string =>
    [
      `redis-cli -h ${host} -p ${port}`,
      tls && '--tls',
      username && `--user ${shellWord(username)}`,
      password && '--askpass',
    ]
      .filter(Boolean)
      .join(' ');
  switch (target.kind) {
    case 'single':
      return reach(target.address) + (target.database ? ` -n ${target.database}` : '');
    case 'cluster':
      return `${reach(target.seeds[0]!)} -c`;
    case 'sentinel':
      return `${reach(target.sentinels[0]!)} SENTINEL get-master-addr-by-name ${shellWord(target.master)}`;
  }
}

function shellWord(text: string): string {
  return /^[\w./:@-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
