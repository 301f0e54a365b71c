const OLDEST_MAJOR_VERSION = 7;

export const VERSION_RULE = `Rollcall needs Redis ${OLDEST_MAJOR_VERSION}.0 or later, or Valkey`;

export function isTooOld(version: string): boolean {
  return parseInt(version) < OLDEST_MAJOR_VERSION;
}
