import { Logger } from '@nestjs/common';
import { SetupError } from '../errors';
import type { RedisConnection } from './connection';
import { NotPermittedError } from './redis-errors';
import { infoOfMasters, type ServerInfo } from './server-info';
import { isTooOld, VERSION_RULE } from './server-version';

/** Refuses a server that cannot run Rollcall, and warns of one that may lose its data. */
export async function checkServers(redis: RedisConnection): Promise<void> {
  const infos = await infoOfMasters(redis).catch(stopAtMissingRight);
  for (const info of infos) checkFitness(info, redis.isCluster);
  await checkRights(redis);
  for (const warning of new Set(infos.flatMap(risksOf))) new Logger('Redis').warn(warning);
}

function checkFitness({ redis_version = '', cluster_enabled, role }: ServerInfo, isCluster: boolean): void {
  if (isTooOld(redis_version)) throw new SetupError(`${VERSION_RULE}; this is ${redis_version}`);
  if (isCluster) return;
  if (cluster_enabled === '1')
    throw new SetupError('This Redis is part of a cluster; name it in REDIS_CLUSTER');
  if (role === 'slave') throw new SetupError('This Redis is a replica; name its primary in REDIS_URL');
}

/** Tries the commands without which nothing works. Any other missing right is named when it is needed. */
async function checkRights(redis: RedisConnection): Promise<void> {
  for (const master of redis.masters()) {
    // EVALSHA fails with NOSCRIPT if it is allowed, and that failure is ignored.
    for (const [name, ...args] of [['ping'], ['eval', 'return', 0], ['evalsha', '0', 0]] as const) {
      await redis
        .run(() => master.call(name, args))
        .catch((error: unknown) => error instanceof NotPermittedError && stopAtMissingRight(error));
    }
  }
}

function stopAtMissingRight(error: unknown): never {
  throw error instanceof NotPermittedError ? new SetupError(error.message) : error;
}

function risksOf({ maxmemory_policy: policy = '', aof_enabled }: ServerInfo): string[] {
  const risks = [];
  if (/^(allkeys|volatile)/.test(policy)) {
    const days = policy.startsWith('allkeys') ? 'days' : 'days that another program gave a TTL';
    risks.push(
      `maxmemory-policy is ${policy}: Redis may EVICT ${days}, which then count as nobody. Set it to noeviction`,
    );
  }
  if (aof_enabled === '0') {
    risks.push(
      'No append-only persistence: a crash of Redis loses logins. Set appendonly yes with `CONFIG SET appendonly yes`, ' +
        'and only then in its configuration: a restart that turns it on loses the data',
    );
  }
  return risks;
}
