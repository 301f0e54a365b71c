import { resolve } from 'node:path';
import { unescape } from 'node:querystring';
import { SetupError } from '../errors';
import type { Environment } from './environment';
import type { RedisAccess, RedisAddress, RedisTarget } from './settings';

const REDIS_PORT = 6379;
const SENTINEL_PORT = 26379;

export function readRedisTarget(env: Environment): RedisTarget {
  const [chosen, other] = ['REDIS_URL', 'REDIS_CLUSTER', 'REDIS_SENTINELS'].filter((name) => env.text(name));
  if (other) throw new SetupError(`Set only one of ${chosen!} and ${other}`);
  const master = env.text('REDIS_MASTER');
  if ((chosen === 'REDIS_SENTINELS') !== (master !== undefined)) {
    throw new SetupError('REDIS_SENTINELS and REDIS_MASTER must be set together');
  }
  if (!chosen) return { kind: 'private', directory: resolve(env.text('DATA_DIR') ?? 'data') };

  const urls = parseUrls(chosen, chosen === 'REDIS_URL' ? [env.text(chosen)!] : env.list(chosen));
  const urlAccess = accessOf(urls);
  const access: RedisAccess = {
    username: env.text('REDIS_USERNAME') ?? urlAccess.username,
    password: env.text('REDIS_PASSWORD') ?? urlAccess.password,
    tls: urlAccess.tls,
  };
  if (master) {
    const sentinels = urls.map((url) => addressOf(url, SENTINEL_PORT));
    return { kind: 'sentinel', sentinels, sentinelAccess: urlAccess, master, access };
  }
  const seeds = urls.map((url) => addressOf(url, REDIS_PORT));
  if (chosen === 'REDIS_CLUSTER') return { kind: 'cluster', seeds, access };
  return { kind: 'single', address: seeds[0]!, access, database: Number(urls[0]!.pathname.slice(1)) };
}

function parseUrls(name: string, texts: string[]): URL[] {
  const isUrlOnly = name === 'REDIS_URL';
  const urls = texts.map((text) => URL.parse(isUrlOnly || text.includes('://') ? text : `redis://${text}`));
  const path = isUrlOnly ? /^(\/\d*)?$/ : /^(\/0?)?$/;
  const isUsable = (url: URL | null): url is URL =>
    url !== null && /^rediss?:$/.test(url.protocol) && url.hostname !== '' && path.test(url.pathname);
  if (urls.length > 0 && urls.every(isUsable)) return urls;
  // The value is left out of the message: it may hold a password.
  throw new SetupError(
    isUrlOnly
      ? `${name} must look like redis://[user:password@]host[:port][/database], or rediss:// for TLS`
      : `${name} must be a comma-separated list of host:port, redis:// or rediss:// addresses`,
  );
}

function addressOf(url: URL, defaultPort: number): RedisAddress {
  return { host: url.hostname.replace(/^\[|\]$/g, ''), port: Number(url.port || defaultPort) };
}

function accessOf(urls: URL[]): RedisAccess {
  const credentials = urls.find((url) => url.password);
  return {
    username: credentials?.username ? unescape(credentials.username) : undefined,
    password: credentials && unescape(credentials.password),
    tls: urls.some((url) => url.protocol === 'rediss:'),
  };
}
