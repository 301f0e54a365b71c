import { isIP } from 'node:net';
import type { ClusterOptions, RedisOptions } from 'ioredis';
import type { RedisAccess, RedisTarget } from '../config/settings';

const retryDelay = (attempt: number): number => Math.min(attempt * 50, 500);

// By default ioredis queues and resends commands without bound while Redis is away.
const FAIL_FAST = {
  maxRetriesPerRequest: 0,
  autoResendUnfulfilledCommands: false,
  connectTimeout: 2_000,
  socketTimeout: 2_000,
} satisfies RedisOptions;

export const ONE_MASTER = {
  ...FAIL_FAST,
  enableOfflineQueue: false,
  retryStrategy: retryDelay,
  // After a failover the connection may lead to what is now a replica.
  reconnectOnError: (error) => error.message.startsWith('READONLY'),
} satisfies RedisOptions;

export function singleOptions({ address, access, database }: RedisTarget & { kind: 'single' }): RedisOptions {
  return { ...ONE_MASTER, ...address, ...accessOptions(access, address.host), db: database };
}

export function sentinelOptions(target: RedisTarget & { kind: 'sentinel' }): RedisOptions {
  const { username, password, tls } = accessOptions(target.sentinelAccess);
  return {
    ...ONE_MASTER,
    ...accessOptions(target.access),
    name: target.master,
    sentinels: target.sentinels,
    sentinelUsername: username,
    sentinelPassword: password,
    sentinelTLS: tls,
    enableTLSForSentinelMode: target.access.tls,
    sentinelRetryStrategy: retryDelay,
    sentinelCommandTimeout: 1_000,
    failoverDetector: true,
  };
}

export function clusterOptions({ access }: RedisTarget & { kind: 'cluster' }): ClusterOptions {
  return {
    enableOfflineQueue: false,
    clusterRetryStrategy: retryDelay,
    slotsRefreshInterval: 5_000,
    // A certificate names the host, so it must not be replaced by its address.
    dnsLookup: (host, callback) => callback(null, host),
    redisOptions: { ...FAIL_FAST, ...accessOptions(access) },
  };
}

function accessOptions({ username, password, tls }: RedisAccess, host?: string): RedisOptions {
  const servername = host && !isIP(host) ? host : undefined;
  return { username, password, tls: tls ? { servername } : undefined };
}
