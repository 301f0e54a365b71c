import type { RedisConnection } from './connection';

/** A server's reply to INFO, by field. */
export type ServerInfo = Partial<Record<string, string>>;

export async function infoOfMasters(redis: RedisConnection): Promise<ServerInfo[]> {
  return Promise.all(redis.masters().map((master) => redis.run(() => master.info()).then(parseInfo)));
}

export function parseInfo(reply: string): ServerInfo {
  return Object.fromEntries(reply.split('\r\n').map((line) => line.split(':', 2) as [string, string]));
}
