import type { Redis, RedisOptions } from 'ioredis';
import type { RedisAddress } from '../config/redis-target';
import { clearTimeout, onRealTimers } from '../timers';
import { withServerName } from './client-options';

// Mends faults of ioredis, partly through its internals. Check each patch when ioredis is upgraded.

/** ioredis lets a closed socket's `socketTimeout` run on, and then destroys the healthy socket that followed. */
export function endTimeoutWithSocket(node: Redis): void {
  const internals = node as unknown as { socketTimeoutTimer?: NodeJS.Timeout };
  node.on('close', () => {
    clearTimeout(internals.socketTimeoutTimer);
    internals.socketTimeoutTimer = undefined;
  });
}

/** Under a test's fake timers, ioredis would never connect, and would time out when the test advances them. */
export function keepRealTime(node: Redis): void {
  type Methods = Record<string, (...args: unknown[]) => unknown>;
  const patch = (owner: unknown, ...names: string[]): void => {
    const methods = owner as Methods;
    for (const name of names) methods[name] = onRealTimers(methods[name]!.bind(owner));
  };
  patch(node, 'setStatus', 'setSocketTimeout');
  patch((node as unknown as Methods).connector, 'connect', 'disconnect');
}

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

/** Call this before the node's first connection. */
export function patchClusterNode(node: Redis): void {
  endTimeoutWithSocket(node);
  keepRealTime(node);
  fillInMissingHosts(node);
  node.options.tls = withServerName(node.options.tls, node.options.host!);
  // ioredis sends ASKING without handling its failure, which would end the process.
  const asking = node.asking.bind(node);
  node.asking = () => asking().catch(() => 'OK' as const);
}

type SlotRange = [first: number, last: number, ...nodes: [host: string | null, port: number][]];
type SlotsCallback = (error: Error | null, ranges?: SlotRange[]) => void;

/**
 * A node gives no host while it has met no other node, or with `cluster-preferred-endpoint-type unknown-endpoint`.
 * It means the host by which it was reached. ioredis would skip such a node, and be redirected to 127.0.0.1.
 */
function fillInMissingHosts(node: Redis): void {
  const host = node.options.host!;
  const [duplicate, handleError] = [node.duplicate.bind(node), node.handleReconnection.bind(node)];

  // ioredis asks for the slots on a duplicate, which it uses for nothing else.
  node.duplicate = (options) => {
    const asker = duplicate(options);
    const cluster = (subcommand: string, callback: SlotsCallback): void =>
      void asker.call('cluster', subcommand, (error, reply) => {
        const ranges = reply as SlotRange[] | undefined;
        for (const [, , ...holders] of ranges ?? []) for (const holder of holders) holder[0] ||= host;
        callback(error ?? null, ranges);
      });
    return Object.assign(asker, { cluster });
  };

  // Every error reply passes through here before the Cluster client reads it.
  node.handleReconnection = (error, command) => {
    error.message = error.message.replace(/^(MOVED|ASK) (\d+) :(\d+)$/, `$1 $2 ${host}:$3`);
    handleError(error, command);
  };
}
