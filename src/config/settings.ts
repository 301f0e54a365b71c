export type Role = 'read' | 'write' | 'admin';

export const WEEK_STARTS = ['monday', 'sunday', 'saturday'] as const;
export type WeekStart = (typeof WEEK_STARTS)[number];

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

/** The rollups need 30 ended days, and one more covers a replica whose clock is a little behind. */
export const MIN_KEEP_DAYS = 31;

/** The checked settings. A class, so that Nest can inject it by type. */
export abstract class Settings {
  abstract readonly port: number;
  abstract readonly host: string;
  /** Empty, or a path such as `/rollcall`, without a closing slash. */
  abstract readonly basePath: string;
  /** How long an import or an export may wait for its client; 0 for no limit. */
  abstract readonly transferIdleSeconds: number;
  abstract readonly redis: RedisTarget;
  abstract readonly keyPrefix: string;
  /** The pattern of flat day keys, after the prefix. */
  abstract readonly dayKey: string;
  abstract readonly defaultEvent: string;
  /** `DEFAULT_EVENT` and `ADOPT_EVENTS`: their day keys are Rollcall's, whoever wrote them. */
  abstract readonly adoptedEvents: readonly string[];
  /** The traits that a tracker's `identify` may set. */
  abstract readonly identifyTraits: readonly string[];
  abstract readonly timeZone: string;
  abstract readonly weekStart: WeekStart;
  abstract readonly userIds: 'integer' | 'string';
  abstract readonly idBase: number;
  abstract readonly layout: 'flat' | 'sharded';
  /** The process's memory for kept answers; 0 keeps none. */
  abstract readonly cacheMb: number;
  /** Days older than this are packed; undefined packs none. */
  abstract readonly packAfterDays?: number;
  /** Days older than this are dropped; undefined keeps all. */
  abstract readonly keepDays?: number;
  abstract readonly accessKeys: Readonly<Record<Role, readonly string[]>>;
  abstract readonly corsOrigins: readonly string[];
}

export function hasAccessKeys({ accessKeys }: Pick<Settings, 'accessKeys'>): boolean {
  return Object.values(accessKeys).some((keys) => keys.length > 0);
}

export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(host);
}
