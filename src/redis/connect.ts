import { setTimeout as sleep } from 'node:timers/promises';
import { Logger } from '@nestjs/common';
import type { RedisTarget } from '../config/settings';
import { SetupError } from '../errors';
import { type RedisClient, RedisConnection } from './redis.connection';
import { checkServers } from './server-check';

const START_PATIENCE_MS = 10_000;
const SETTING_OF = {
  private: 'DATA_DIR',
  single: 'REDIS_URL',
  cluster: 'REDIS_CLUSTER',
  sentinel: 'REDIS_SENTINELS',
} as const;

/** Waits until a new client is ready and its server is fit for Rollcall. */
export async function connect(client: RedisClient, target: RedisTarget): Promise<RedisConnection> {
  try {
    await untilReady(client, SETTING_OF[target.kind]);
    logOutages(client);
    const connection = new RedisConnection(client);
    await checkServers(connection);
    return connection;
  } catch (error) {
    client.disconnect();
    throw error;
  }
}

async function untilReady(client: RedisClient, setting: string): Promise<void> {
  let reason = 'no reply';
  const remember = (error: Error & { code?: string; lastNodeError?: Error }): void => {
    reason = error.lastNodeError?.message ?? (error.message || String(error.code));
  };
  client.on('error', remember);
  const deadline = Date.now() + START_PATIENCE_MS;
  const isRefused = (): boolean => /^(WRONGPASS|NOAUTH|ERR DB index|ERR SELECT)/.test(reason);
  while (client.status !== 'ready' && !isRefused() && Date.now() < deadline) await sleep(10);
  // ioredis becomes ready on database 0 when it cannot select the one asked for.
  if (client.status !== 'ready' || isRefused()) {
    throw new SetupError(`Cannot use the Redis of ${setting}: ${reason}`);
  }
}

function logOutages(client: RedisClient): void {
  const logger = new Logger('Redis');
  let isAway = false;
  client.on('reconnecting', () => {
    if (!isAway) logger.warn('Lost the connection; requests get 503 until it is back');
    isAway = true;
  });
  client.on('ready', () => {
    if (isAway) logger.log('Connected again');
    isAway = false;
  });
}
