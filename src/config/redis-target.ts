import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { messageOf, SetupError } from '../errors';
import type { Environment } from './environment';
import { malformed, parseRedisUrl, REDIS_SETTINGS, type RedisUrl } from './redis-url';
import type { RedisAccess, RedisTarget } from './settings';

const MAX_MEMORY_MB = 2 ** 30;

export function readRedisTarget(env: Environment): RedisTarget {
  const [chosen, other] = REDIS_SETTINGS.filter((name) => env.text(name));
  if (other) throw new SetupError(`Set only one of ${chosen!} and ${other}`);
  const master = env.text('REDIS_MASTER');
  if ((chosen === 'REDIS_SENTINELS') !== (master !== undefined)) {
    throw new SetupError('REDIS_SENTINELS and REDIS_MASTER must be set together');
  }
  if (!chosen) return privateTarget(env);

  const texts = chosen === 'REDIS_URL' ? [env.text(chosen)!] : env.list(chosen);
  if (texts.length === 0) throw malformed(chosen);
  const urls = texts.map((text) => parseRedisUrl(chosen, text));
  const addresses = urls.map(({ host, port }) => ({ host, port }));
  const urlAccess = accessOf(urls, env.text('REDIS_CA_FILE'));
  const access: RedisAccess = {
    ...urlAccess,
    username: env.text('REDIS_USERNAME') ?? urlAccess.username,
    password: env.text('REDIS_PASSWORD') ?? urlAccess.password,
  };
  if (master) return { kind: 'sentinel', sentinels: addresses, sentinelAccess: urlAccess, master, access };
  if (chosen === 'REDIS_CLUSTER') return { kind: 'cluster', seeds: addresses, access };
  const { database, isDatabaseByParameter } = urls[0]!;
  return { kind: 'single', address: addresses[0]!, access, database, isDatabaseByParameter };
}

function privateTarget(env: Environment): RedisTarget {
  return {
    kind: 'private',
    directory: resolve(env.text('DATA_DIR') ?? 'data'),
    maxMemoryMb: env.text('MAX_MEMORY_MB') ? env.integer('MAX_MEMORY_MB', 0, MAX_MEMORY_MB) : undefined,
  };
}

function accessOf(urls: RedisUrl[], caFile: string | undefined): RedisAccess {
  const { username, password } = urls.find((url) => url.password) ?? urls.find((url) => url.username) ?? {};
  const tls = urls.some((url) => url.tls);
  if (caFile && !tls)
    throw new SetupError('REDIS_CA_FILE applies to TLS only; write the address as rediss://');
  return {
    username,
    password,
    tls,
    ca: caFile && readCertificates(caFile),
    caFile: caFile && resolve(caFile),
  };
}

function readCertificates(path: string): string {
  try {
    const text = readFileSync(path, 'utf8');
    // Node's TLS would take any text, and then trust nobody.
    new X509Certificate(text);
    return text;
  } catch (error) {
    throw new SetupError(`REDIS_CA_FILE must name a file of certificates in PEM form: ${messageOf(error)}`);
  }
}
