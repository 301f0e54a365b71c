import { existsSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { RedisAddress, RedisTarget } from '../config/redis-target';
import type { Settings } from '../config/settings';
import { SetupError } from '../errors';

/** What a command does if the settings name no Redis, and `DATA_DIR` holds no data either. */
export type WithoutData = 'refuse' | 'create' | 'pretend';

/** Says which store a command uses, since a job under cron easily lacks the settings of its service. */
export async function withStore<Result>(
  settings: Settings,
  withoutData: WithoutData,
  work: (settings: Settings) => Promise<Result>,
): Promise<Result> {
  const { redis, keyPrefix } = settings;
  const isMissing = redis.kind === 'private' && !holdsData(redis.directory);
  if (isMissing && withoutData === 'refuse') {
    throw new SetupError(
      `There is no data in ${redis.directory}. Set DATA_DIR, or name a Redis with REDIS_URL, REDIS_CLUSTER or ` +
        'REDIS_SENTINELS; a .env file is read only in the current folder',
    );
  }
  console.error(`Using ${describe(redis)}${keyPrefix && `, with KEY_PREFIX=${keyPrefix}`}`);
  if (!isMissing || withoutData === 'create') return work(settings);

  const directory = await mkdtemp(join(tmpdir(), 'rollcall-'));
  try {
    return await work({ ...settings, redis: { ...redis, directory } });
  } finally {
    await rm(directory, { recursive: true, force: true });
  }
}

const holdsData = (directory: string): boolean =>
  ['appendonlydir', 'appendonly.aof', 'dump.rdb'].some((name) => existsSync(join(directory, name)));

function describe(target: RedisTarget): string {
  const at = ({ host, port }: RedisAddress): string => `${host}:${port}`;
  switch (target.kind) {
    case 'private':
      return `the private Redis in ${target.directory}`;
    case 'single':
      return `the Redis at ${at(target.address)}, database ${target.database}`;
    case 'cluster':
      return `the Redis Cluster at ${at(target.seeds[0]!)}`;
    case 'sentinel':
      return `the master ${target.master} of the Sentinel at ${at(target.sentinels[0]!)}`;
  }
}
