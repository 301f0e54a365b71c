import { Logger } from '@nestjs/common';
import { Cluster } from 'ioredis';
import { SetupError } from '../errors';
import type { RedisConnection } from './redis.connection';

const OLDEST_MAJOR_VERSION = 7;

/** Refuses a server that cannot run Rollcall, and warns of one that may lose its data. */
export async function checkServers(redis: RedisConnection): Promise<void> {
  const expectsCluster = await redis.run((client) => Promise.resolve(client instanceof Cluster));
  const warnings = new Set<string>();
  for (const master of redis.masters()) {
    const info = await redis.run(() => master.info());
    const field = (name: string): string => new RegExp(`^${name}:(.*)$`, 'm').exec(info)?.[1] ?? '';

    if (parseInt(field('redis_version')) < OLDEST_MAJOR_VERSION) {
      throw new SetupError(`Rollcall needs Redis 7.0 or later, or Valkey; this is ${field('redis_version')}`);
    }
    if (field('cluster_enabled') === '1' && !expectsCluster) {
      throw new SetupError('This Redis is part of a cluster; name it in REDIS_CLUSTER');
    }
    if (field('maxmemory_policy').startsWith('allkeys')) {
      warnings.add(
        `maxmemory-policy is ${field('maxmemory_policy')}: Redis may EVICT days, ` +
          'which then count as nobody. Set it to noeviction',
      );
    }
    if (field('aof_enabled') === '0') {
      warnings.add('No append-only persistence: a crash of Redis loses logins. Set appendonly yes');
    }
  }
  for (const warning of warnings) new Logger('Redis').warn(warning);
}
