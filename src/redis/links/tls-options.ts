import { isIP } from 'node:net';
import { checkServerIdentity, type ConnectionOptions } from 'node:tls';
import type { RedisAccess, RedisAddress } from '../../config/settings';

/** Nodes announce one another by address, so a certificate may also name a host from the settings. */
export function tlsOptions(
  { tls, ca }: RedisAccess,
  named: readonly RedisAddress[],
): ConnectionOptions | undefined {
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
