import { quoted, SetupError } from '../errors';
import type { LocalOptions, RollcallOptions, TrackOptions } from './options';

interface Kind {
  /** Completes "timeZone must be …". */
  rule: string;
  isValid: (value: unknown) => boolean;
}

const isText = (value: unknown): value is string => typeof value === 'string';

const TEXT: Kind = { rule: 'text', isValid: isText };
const LIST: Kind = {
  rule: 'a list of texts without commas',
  isValid: (value) =>
    isText(value) || (Array.isArray(value) && value.every((item) => isText(item) && !item.includes(','))),
};
/** Text too, which is what a `ConfigService` gives. The settings reader checks the value. */
const NUMBER: Kind = { rule: 'a number', isValid: (value) => typeof value === 'number' || isText(value) };

const wholeNumber = (least: number): Kind => ({
  rule: `a whole number of ${least} or more`,
  isValid: (value) => Number.isInteger(value) && (value as number) >= least,
});

const SETTINGS: Record<keyof LocalOptions, Kind> = {
  redisUrl: TEXT,
  redisCluster: LIST,
  redisSentinels: LIST,
  redisMaster: TEXT,
  redisUsername: TEXT,
  redisPassword: TEXT,
  redisCaFile: TEXT,
  dataDir: TEXT,
  maxMemoryMb: NUMBER,
  keyPrefix: TEXT,
  dayKey: TEXT,
  defaultEvent: TEXT,
  adoptEvents: LIST,
  identifyTraits: LIST,
  weekStart: TEXT,
  timeZone: TEXT,
  userIds: TEXT,
  idBase: NUMBER,
  layout: TEXT,
  cacheMb: NUMBER,
  packAfterDays: NUMBER,
  keepDays: NUMBER,
  transferIdleSeconds: NUMBER,
};

export const SETTING_OPTIONS = Object.keys(SETTINGS) as (keyof LocalOptions)[];

const OPTIONS: Record<keyof RollcallOptions, Kind> = {
  ...SETTINGS,
  url: {
    rule: 'an address such as http://127.0.0.1:3000, with no user or password',
    isValid: (value) => isText(value) && URL.canParse(value) && /^https?:\/\/[^@/]+(\/|$)/i.test(value),
  },
  key: { rule: 'text or a function', isValid: (value) => isText(value) || typeof value === 'function' },
  timeoutMs: wholeNumber(0),
  maxQueued: wholeNumber(1),
  onError: { rule: 'a function', isValid: (value) => typeof value === 'function' },
  track: {
    rule: '{ userId: (request) => id }',
    isValid: (value) =>
      typeof (value as TrackOptions | null)?.userId === 'function' && Object.keys(value!).length === 1,
  },
};

/** Checks the options' names and types. No message shows a value, which may be a password. */
export function checkOptions(options: unknown): void {
  if (typeof options !== 'object' || options === null) throw new SetupError('The options must be an object');
  const given = new Map(Object.entries(options).filter(([, value]) => value !== undefined));
  for (const [name, value] of given) {
    if (!Object.hasOwn(OPTIONS, name)) {
      throw new SetupError(
        `Unknown option ${quoted(name)}; the options are ${Object.keys(OPTIONS).join(', ')}`,
      );
    }
    const { rule, isValid } = OPTIONS[name as keyof RollcallOptions];
    if (!isValid(value)) throw new SetupError(`${name} must be ${rule}`);
  }
  if (given.has('key') && !given.has('url')) throw new SetupError("key needs url, the service's address");
  const setting = SETTING_OPTIONS.find((name) => given.has(name));
  if (setting && given.has('url')) {
    throw new SetupError(`Set only one of url and ${setting}: a service has its own settings`);
  }
}
