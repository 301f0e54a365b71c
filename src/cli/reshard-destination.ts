import type { Settings } from '../config/settings';
import { readSettings, type Variables } from '../config/settings-reader';
import { messageOf, SetupError } from '../errors';

export interface ReshardFlags {
  toUrl?: string;
  toCluster?: string;
  toSentinels?: string;
  toMaster?: string;
  toPrefix?: string;
}

/** The source's settings, with the sharded layout and the Redis or prefix that the flags name. */
export function destinationOf(variables: Variables, flags: ReshardFlags): Settings {
  const redis = {
    REDIS_URL: flags.toUrl,
    REDIS_CLUSTER: flags.toCluster,
    REDIS_SENTINELS: flags.toSentinels,
    REDIS_MASTER: flags.toMaster,
  };
  const isElsewhere = Object.values(redis).some((value) => value?.trim());
  if (!isElsewhere && flags.toPrefix === undefined) {
    throw new SetupError('Name the destination with --to-url, --to-cluster, --to-sentinels or --to-prefix');
  }
  // The source's password must not be sent to another server.
  const access = {
    REDIS_USERNAME: variables.TO_REDIS_USERNAME,
    REDIS_PASSWORD: variables.TO_REDIS_PASSWORD,
    REDIS_CA_FILE: variables.TO_REDIS_CA_FILE,
  };
  try {
    return readSettings({
      ...variables,
      ...(isElsewhere && { ...redis, ...access }),
      KEY_PREFIX: flags.toPrefix ?? variables.KEY_PREFIX,
      LAYOUT: 'sharded',
    });
  } catch (error) {
    throw new SetupError(`The destination: ${inDestinationNames(messageOf(error))}`);
  }
}

/** Rewrites a message about Redis's settings, which are the source's, to name what sets the destination. */
export function inDestinationNames(message: string): string {
  return message
    .replace(/\bREDIS_(URL|CLUSTER|SENTINELS|MASTER)\b/g, (_, name: string) => `--to-${name.toLowerCase()}`)
    .replace(/\bREDIS_CA_FILE\b/g, 'TO_$&');
}
