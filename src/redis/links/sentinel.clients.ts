import type { Redis, RedisOptions } from 'ioredis';
import type { RedisAddress } from '../../config/settings';
import { withServerName } from './tls-options';

interface SentinelConnector {
  connectToSentinel(address: RedisAddress, options?: RedisOptions): Redis;
  /** Asks one Sentinel for the address of the master. */
  resolve(sentinel: RedisAddress): Promise<RedisAddress | null>;
}

/** ioredis makes its own clients for the Sentinels, which none of the main client's options reach. */
export function patchSentinelClients(client: Redis): void {
  const { sentinels, sentinelTLS, disconnectTimeout } = client.options;
  if (!sentinels) return;
  const { connector } = client as unknown as { connector: SentinelConnector };
  const [connect, resolve] = [connector.connectToSentinel.bind(connector), connector.resolve.bind(connector)];

  connector.connectToSentinel = (address, options) => {
    const tls = withServerName(sentinelTLS, address.host);
    const sentinel = connect(address, { ...options, tls, disconnectTimeout });
    // ioredis renews a subscription without handling its failure, which would end the process.
    const subscribe = sentinel.subscribe.bind(sentinel) as (...args: unknown[]) => Promise<unknown>;
    sentinel.subscribe = (...args: unknown[]) => subscribe(...args).catch(() => undefined);
    // A lost Sentinel is no outage, and ioredis would print each failure.
    return sentinel.on('error', () => undefined);
  };

  connector.resolve = async (sentinel) => {
    const master = await resolve(sentinel);
    if (master) client.options.tls = withServerName(client.options.tls, master.host);
    return master;
  };
}
