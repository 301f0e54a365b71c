import { SetupError } from '../errors';
import { checkDayKey, DEFAULT_DAY_KEY } from './day-key';
import { badSetting, Environment, loadVariables, type Variables } from './environment';
import { LIMITS } from './limits';
import { EVENT_NAME, EVENT_NAME_RULE } from './names';
import { readRedisTarget } from './redis-target';
import { MIN_KEEP_DAYS, type Settings, WEEK_STARTS } from './settings';
import { isZoneName, ZONE_NAME_RULE } from './zone-name';

const MAX_ID_BASE = Number.MAX_SAFE_INTEGER - LIMITS.offsets;
const MAX_AGE_DAYS = 100_000;

export function readSettings(variables: Variables = loadVariables()): Settings {
  const env = new Environment(variables);
  const redis = readRedisTarget(env);
  const defaultEvent = eventName('DEFAULT_EVENT', env.text('DEFAULT_EVENT') ?? 'view');
  const adopted = env.list('ADOPT_EVENTS').map((event) => eventName('ADOPT_EVENTS', event));
  const settings: Settings = {
    port: env.integer('PORT', 3000, 65_535),
    host: env.text('HOST') ?? '127.0.0.1',
    basePath: basePath(env.text('BASE_PATH') ?? ''),
    transferIdleSeconds: env.integer('TRANSFER_IDLE_SECONDS', 60, 86_400),
    redis,
    keyPrefix: keyPrefix(env.text('KEY_PREFIX') ?? ''),
    dayKey: checkDayKey(env.text('DAY_KEY') ?? DEFAULT_DAY_KEY, defaultEvent),
    defaultEvent,
    adoptedEvents: [...new Set([defaultEvent, ...adopted])],
    identifyTraits: [...new Set(env.list('IDENTIFY_TRAITS'))].map((name) =>
      eventName('IDENTIFY_TRAITS', name),
    ),
    timeZone: timeZone(env.text('TIME_ZONE') ?? 'UTC'),
    weekStart: env.choice('WEEK_START', WEEK_STARTS, 'monday'),
    userIds: env.choice('USER_IDS', ['integer', 'string'], 'integer'),
    idBase: env.integer('ID_BASE', 0, MAX_ID_BASE),
    layout: env.choice('LAYOUT', ['flat', 'sharded'], redis.kind === 'cluster' ? 'sharded' : 'flat'),
    cacheMb: env.integer('CACHE_MB', 256, 1_000_000),
    packAfterDays: env.optionalInteger('PACK_AFTER_DAYS', 2, MAX_AGE_DAYS),
    keepDays: env.optionalInteger('KEEP_DAYS', MIN_KEEP_DAYS, MAX_AGE_DAYS),
    accessKeys: {
      read: accessKeys(env, 'READ_KEYS'),
      write: accessKeys(env, 'WRITE_KEYS'),
      admin: accessKeys(env, 'ADMIN_KEYS'),
    },
    corsOrigins: env.list('CORS_ORIGINS').map(origin),
  };
  if (redis.kind === 'cluster' && settings.layout === 'flat') {
    throw new SetupError(
      'LAYOUT must be sharded with REDIS_CLUSTER. To bring flat data there, run `rollcall reshard --to-cluster` ' +
        "with the cluster's nodes, under the settings of the Redis that holds the data",
    );
  }
  if (settings.userIds === 'string' && settings.idBase !== 0) {
    throw new SetupError('ID_BASE applies to integer ids only; unset it with USER_IDS=string');
  }
  return settings;
}

function eventName(name: string, text: string): string {
  if (EVENT_NAME.test(text)) return text;
  throw badSetting(name, EVENT_NAME_RULE, text);
}

function basePath(text: string): string {
  if (/^(\/(?!\.+(\/|$))[\w.~-]+)*\/?$/.test(text)) return text.replace(/\/$/, '');
  throw badSetting('BASE_PATH', 'a path such as /rollcall, of letters, digits and _ . ~ -', text);
}

function keyPrefix(text: string): string {
  if (!/[{}*?[\]\\]/.test(text)) return text;
  throw badSetting('KEY_PREFIX', 'free of braces and glob characters ({ } * ? [ ] \\)', text);
}

function timeZone(text: string): string {
  if (isZoneName(text)) return text;
  throw badSetting('TIME_ZONE', ZONE_NAME_RULE, text);
}

function accessKeys(env: Environment, name: string): string[] {
  const keys = env.list(name);
  if (keys.every((key) => /^[!-~]+$/.test(key))) return keys;
  throw new SetupError(`${name} must be comma-separated keys of visible ASCII characters, without spaces`);
}

function origin(text: string): string {
  const url = URL.parse(text);
  if (url && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/` && !text.includes('*')) {
    return url.origin;
  }
  throw badSetting('CORS_ORIGINS', 'a list of origins such as https://admin.example.com', text);
}
