import { Logger } from '@nestjs/common';
import { Cluster } from 'ioredis';
import { messageOf, SetupError } from '../errors';
import type { RedisConnection } from './redis.connection';

const OLDEST_MAJOR_VERSION = 7;

/** A server's reply to INFO, by field. */
type Info = Partial<Record<string, string>>;

/** Refuses a server that cannot run Rollcall, and warns of one that may lose its data. */
export async function checkServers(redis: RedisConnection): Promise<void> {
  const expectsCluster = await redis.run((client) => Promise.resolve(client instanceof Cluster));
  const infos = await Promise.all(
    redis.masters().map((master) => redis.run(() => master.info()).then(parseInfo, explainRefusal)),
  );
  for (const info of infos) checkFitness(info, expectsCluster);
  for (const warning of new Set(infos.flatMap(risksOf))) new Logger('Redis').warn(warning);
}

function checkFitness({ redis_version = '', cluster_enabled, role }: Info, expectsCluster: boolean): void {
  if (parseInt(redis_version) < OLDEST_MAJOR_VERSION) {
    throw new SetupError(`Rollcall needs Redis 7.0 or later, or Valkey; this is ${redis_version}`);
  }
  if (expectsCluster) return;
  if (cluster_enabled === '1')
    throw new SetupError('This Redis is part of a cluster; name it in REDIS_CLUSTER');
  if (role === 'slave') throw new SetupError('This Redis is a replica; name its primary in REDIS_URL');
}

/** A volatile-* policy is no risk: of Rollcall's keys, only scratch and the lock expire. */
function risksOf({ maxmemory_policy: policy, aof_enabled }: Info): string[] {
  const risks = [];
  if (policy?.startsWith('allkeys')) {
    risks.push(
      `maxmemory-policy is ${policy}: Redis may EVICT days, which then count as nobody. Set it to noeviction`,
    );
  }
  if (aof_enabled === '0') {
    risks.push('No append-only persistence: a crash of Redis loses logins. Set appendonly yes');
  }
  return risks;
}

function parseInfo(reply: string): Info {
  return Object.fromEntries(reply.split('\r\n').map((line) => line.split(':', 2) as [string, string]));
}

function explainRefusal(error: unknown): never {
  if (!messageOf(error).startsWith('NOPERM')) throw error;
  throw new SetupError("Rollcall's Redis user may not run INFO; add +info to its ACL");
}
