import { unescape } from 'node:querystring';
import { SetupError } from '../errors';
import type { RedisAccess, RedisAddress } from './settings';

/** The parts of one address in a Redis setting. */
export interface RedisUrl extends RedisAddress, RedisAccess {
  database: number;
  isDatabaseByParameter: boolean;
}

const DEFAULT_PORTS = { REDIS_URL: 6379, REDIS_CLUSTER: 6379, REDIS_SENTINELS: 26379 };

export type RedisSetting = keyof typeof DEFAULT_PORTS;

export const REDIS_SETTINGS = Object.keys(DEFAULT_PORTS) as RedisSetting[];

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

/** Honours or refuses each part. No message repeats the text, which may hold a password. */
export function parseRedisUrl(setting: RedisSetting, text: string): RedisUrl {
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

export function malformed(setting: RedisSetting): SetupError {
  const form =
    setting === 'REDIS_URL'
      ? 'look like redis://[user:password@]host[:port][/database], or rediss:// for TLS'
      : 'be a comma-separated list of host:port, redis:// or rediss:// addresses';
  return new SetupError(`${setting} must ${form}; percent-encode any / ? or # in a password`);
}

function partsOf(setting: RedisSetting, url: URL): Partial<Record<string, string>> {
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

function refuseParameter(setting: RedisSetting, name: string): never {
  if (!/^[\w.-]+$/.test(name)) throw malformed(setting);
  const known = [...PARAMETERS.keys()].join(', ');
  throw new SetupError(`Remove the parameter ${name} from ${setting}; Rollcall takes ${known}`);
}
