import type { Redis, RedisOptions } from 'ioredis';

interface SentinelConnector {
  connectToSentinel?: (address: unknown, options?: RedisOptions) => Redis;
}

/** ioredis makes its own clients for the Sentinels, which none of the main client's options reach. */
export function tameSentinelClients(client: Redis): void {
  const { connector } = client as unknown as { connector: SentinelConnector };
  const connect = connector.connectToSentinel?.bind(connector);
  if (!connect) return;
  connector.connectToSentinel = (address, options) => {
    const sentinel = connect(address, { ...options, disconnectTimeout: client.options.disconnectTimeout });
    // A subscription is renewed without handling its failure, which would end the process.
    const subscribe = sentinel.subscribe.bind(sentinel) as (...args: unknown[]) => Promise<unknown>;
    sentinel.subscribe = (...args: unknown[]) => subscribe(...args).catch(() => undefined);
    // A lost Sentinel is no outage, and ioredis would print each failure.
    return sentinel.on('error', () => undefined);
  };
}
