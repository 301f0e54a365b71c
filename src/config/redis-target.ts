import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { unescape } from 'node:querystring';
import { messageOf, SetupError } from '../errors';

export type RedisTarget =
  | { kind: 'private'; directory: string; maxMemoryMb?: number }
  | {
      kind: 'single';
      address: RedisAddress;
      access: RedisAccess;
      database: number;
      /** Whether `?db=` alone names the database, and not the URL's path. */
      isDatabaseByParameter: boolean;
    }
  | { kind: 'cluster'; seeds: RedisAddress[]; access: RedisAccess }
  | {
      kind: 'sentinel';
      sentinels: RedisAddress[];
      sentinelAccess: RedisAccess;
      master: string;
      access: RedisAccess;
    };

export interface RedisAddress {
  host: string;
  port: number;
}

export interface RedisAccess {
  username?: string;
  password?: string;
  tls: boolean;
  /** The certificates to trust in place of Node's, in PEM form. */
  ca?: string;
  /** Where they were read from. */
  caFile?: string;
}

/** The settings that name a Redis, and say how to reach it. */
interface RedisSettings {
  redisUrl?: string;
  redisCluster?: readonly string[];
  redisSentinels?: readonly string[];
  redisMaster?: string;
  redisUsername?: string;
  redisPassword?: string;
  redisCaFile?: string;
}

/** The parts of one address in a Redis setting. */
interface RedisUrl extends RedisAddress, RedisAccess {
  database: number;
  isDatabaseByParameter: boolean;
}

const DEFAULT_PORTS = { REDIS_URL: 6379, REDIS_CLUSTER: 6379, REDIS_SENTINELS: 26379 };

type AddressSetting = keyof typeof DEFAULT_PORTS;

/** The parameters that other clients and hosting services put in their URLs: the part that each sets, and its form. */
const PARAMETERS = new Map<string, [part: string, form: RegExp, rule: string]>([
  ['db', ['database', /^\d+$/, 'a number']],
  ['ssl', ['tls', /^(true|false)$/i, 'true or false']],
  ['tls', ['tls', /^(true|false)$/i, 'true or false']],
  ['username', ['username', /./, 'a name']],
  ['password', ['password', /./, 'a password']],
  ['family', ['family', /^0$/, '0, for both IPv4 and IPv6']],
  ['ssl_cert_reqs', ['checks', /^(cert_)?required$/i, 'required, since certificates are always checked']],
]);

/** The Redis that the settings name, if they name one. */
export function namedRedisOf(settings: RedisSettings): RedisTarget | undefined {
  const { redisUrl, redisCluster, redisSentinels, redisMaster: master } = settings;
  const given = {
    REDIS_URL: redisUrl === undefined ? undefined : [redisUrl],
    REDIS_CLUSTER: redisCluster,
    REDIS_SENTINELS: redisSentinels,
  };
  const [chosen, other] = (Object.keys(given) as AddressSetting[]).filter((name) => given[name]);
  if (other) throw new SetupError(`Set only one of ${chosen!} and ${other}`);
  if ((chosen === 'REDIS_SENTINELS') !== (master !== undefined)) {
    throw new SetupError('REDIS_SENTINELS and REDIS_MASTER must be set together');
  }
  if (!chosen) return undefined;

  const texts = given[chosen]!;
  if (texts.length === 0) throw malformed(chosen);
  const urls = texts.map((text) => parseRedisUrl(chosen, text));
  const addresses = urls.map(({ host, port }) => ({ host, port }));
  const urlAccess = accessOf(urls, settings.redisCaFile);
  const access: RedisAccess = {
    ...urlAccess,
    username: settings.redisUsername ?? urlAccess.username,
    password: settings.redisPassword ?? urlAccess.password,
  };
  if (master) return { kind: 'sentinel', sentinels: addresses, sentinelAccess: urlAccess, master, access };
  if (chosen === 'REDIS_CLUSTER') return { kind: 'cluster', seeds: addresses, access };
  const { database, isDatabaseByParameter } = urls[0]!;
  return { kind: 'single', address: addresses[0]!, access, database, isDatabaseByParameter };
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

/** Honours or refuses each part. No message repeats the text, which may hold a password. */
function parseRedisUrl(setting: AddressSetting, text: string): RedisUrl {
  const url = URL.parse(setting === 'REDIS_URL' || text.includes('://') ? text : `redis://${text}`);
  if (!url?.hostname || !/^rediss?:$/.test(url.protocol) || !/^(\/\d*)?$/.test(url.pathname) || url.hash) {
    throw malformed(setting);
  }
  const parts = partsOf(setting, url);
  const database = Number(parts.database ?? 0);
  if (database !== 0 && setting !== 'REDIS_URL') throw new SetupError(`${setting} can use only database 0`);
  return {
    host: url.hostname.replace(/^\[|\]$/g, ''),
    port: Number(url.port || DEFAULT_PORTS[setting]),
    username: parts.username,
    password: parts.password,
    tls: parts.tls === 'true',
    database,
    isDatabaseByParameter: database !== 0 && url.pathname.length <= 1,
  };
}

function malformed(setting: AddressSetting): SetupError {
  const form =
    setting === 'REDIS_URL'
      ? 'look like redis://[user:password@]host[:port][/database], or rediss:// for TLS'
      : 'be a comma-separated list of host:port, redis:// or rediss:// addresses';
  return new SetupError(`${setting} must ${form}; percent-encode any / ? or # in a password`);
}

function partsOf(setting: AddressSetting, url: URL): Partial<Record<string, string>> {
  const parts: Partial<Record<string, string>> = {
    database: url.pathname.slice(1) || undefined,
    username: unescape(url.username) || undefined,
    password: unescape(url.password) || undefined,
    tls: url.protocol === 'rediss:' ? 'true' : undefined,
  };
  // A + in a password must not become a space.
  for (const [name, text] of new URLSearchParams(url.search.replaceAll('+', '%2B'))) {
    const [part, form, rule] = PARAMETERS.get(name) ?? refuseParameter(setting, name);
    if (!form.test(text)) throw new SetupError(`The parameter ${name} of ${setting} must be ${rule}`);
    const value = part === 'tls' ? text.toLowerCase() : text;
    if ((parts[part] ??= value) !== value) {
      throw new SetupError(`The parameter ${name} of ${setting} contradicts the rest of the URL`);
    }
  }
  return parts;
}

function refuseParameter(setting: AddressSetting, name: string): never {
  if (!/^[\w.-]+$/.test(name)) throw malformed(setting);
  const known = [...PARAMETERS.keys()].join(', ');
  throw new SetupError(`Remove the parameter ${name} from ${setting}; Rollcall takes ${known}`);
}
