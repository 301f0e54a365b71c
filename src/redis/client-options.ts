import type { ClusterOptions, RedisOptions } from 'ioredis';
import { isIP } from 'node:net';
import { checkServerIdentity, type ConnectionOptions } from 'node:tls';
import type { RedisAccess, RedisAddress, RedisTarget } from '../config/redis-target';

export const REPLY_TIMEOUT_MS = 2_000;

const retryDelay = (attempt: number): number => Math.min(attempt * 50, 500);

// By default ioredis queues and resends commands without bound while Redis is away.
const FAIL_FAST = {
  maxRetriesPerRequest: 0,
  autoResendUnfulfilledCommands: false,
  connectTimeout: 2_000,
  socketTimeout: REPLY_TIMEOUT_MS,
  // By default, a socket that has closed already keeps the process alive for two more seconds.
  disconnectTimeout: 0,
} satisfies RedisOptions;

export const ONE_MASTER = {
  ...FAIL_FAST,
  // `MasterLink` connects, after it has patched the client.
  lazyConnect: true,
  enableOfflineQueue: false,
  retryStrategy: retryDelay,
  // After a failover the connection may lead to what is now a replica.
  reconnectOnError: (error) => error.message.startsWith('READONLY'),
} satisfies RedisOptions;

type Server = Pick<RedisTarget & { kind: 'single' }, 'address' | 'access' | 'database'>;

export function singleOptions({ address, access, database }: Server): RedisOptions {
  const { tls, ...credentials } = accessOptions(access, [address]);
  return { ...ONE_MASTER, ...address, ...credentials, tls: withServerName(tls, address.host), db: database };
}

export function sentinelOptions(target: RedisTarget & { kind: 'sentinel' }): RedisOptions {
  const { username, password, tls } = accessOptions(target.sentinelAccess, target.sentinels);
  return {
    ...ONE_MASTER,
    ...accessOptions(target.access, target.sentinels),
    name: target.master,
    sentinels: target.sentinels,
    sentinelUsername: username,
    sentinelPassword: password,
    sentinelTLS: tls,
    enableTLSForSentinelMode: target.access.tls,
    sentinelRetryStrategy: retryDelay,
    sentinelCommandTimeout: 1_000,
    sentinelReconnectStrategy: () => 1_000,
    failoverDetector: true,
  };
}

export function clusterOptions({ access, seeds }: RedisTarget & { kind: 'cluster' }): ClusterOptions {
  return {
    enableOfflineQueue: false,
    clusterRetryStrategy: retryDelay,
    // `ClusterLink` connects, so that it sees each node before the node's first connection.
    lazyConnect: true,
    // By default, a command for a lost master is kept, and may run long after its request has failed.
    retryDelayOnFailover: 0,
    retryDelayOnClusterDown: 0,
    // A certificate names the host, so it must not be replaced by its address.
    dnsLookup: (host, callback) => callback(null, host),
    redisOptions: { ...FAIL_FAST, ...accessOptions(access, seeds) },
  };
}

function accessOptions(access: RedisAccess, named: readonly RedisAddress[]): RedisOptions {
  return { username: access.username, password: access.password, tls: tlsOptions(access, named) };
}

/** Nodes announce one another by address, so a certificate may also name a host from the settings. */
function tlsOptions({ tls, ca }: RedisAccess, named: readonly RedisAddress[]): ConnectionOptions | undefined {
  if (!tls) return undefined;
  return {
    ca,
    checkServerIdentity: (host, certificate) =>
      named.some((address) => !checkServerIdentity(address.host, certificate))
        ? undefined
        : checkServerIdentity(host, certificate),
  };
}

/** Adds SNI, by which a proxy in front of Redis may route. Neither ioredis nor Node sends it unasked. */
export function withServerName(
  tls: ConnectionOptions | undefined,
  host: string,
): ConnectionOptions | undefined {
  return tls && { ...tls, servername: isIP(host) ? undefined : host };
}
