import { Logger } from '@nestjs/common';
import { Redis } from 'ioredis';
import type { RedisTarget } from '../config/redis-target';
import { SetupError } from '../errors';
import { performance, sleep } from '../timers';
import { singleOptions } from './client-options';
import { infoOfMasters, type RedisClient, RedisConnection, type ServerInfo } from './connection';
import { NotPermittedError } from './redis-errors';
import { isTooOld, VERSION_RULE } from './server-version';

const START_PATIENCE_MS = 10_000;
const SETTING_OF = {
  private: 'DATA_DIR',
  single: 'REDIS_URL',
  cluster: 'REDIS_CLUSTER',
  sentinel: 'REDIS_SENTINELS',
} as const;

/** Failures that waiting will not mend, and what does. */
const REFUSALS: [reason: RegExp, remedy: string][] = [
  [/WRONGPASS|NOAUTH/, 'check the user name and password; in .env, quote a value that holds a #'],
  [/NOPERM.*'select'/, 'add +select to its ACL'],
  [/NOPERM.*'cluster/, 'add +cluster|info +cluster|slots to its ACL'],
  [/ERR (DB index|SELECT)/, 'name a database that it has'],
  [
    /self.signed certificate|unable to (verify|get)/,
    "name its issuer's certificate in REDIS_CA_FILE or NODE_EXTRA_CA_CERTS",
  ],
  [/does not match certificate/, 'use a host name that its certificate lists'],
  [/No such master with that name/, 'check REDIS_MASTER'],
  [/cluster support disabled/, 'name it in REDIS_URL'],
];

type ClientError = Error & { code?: string; lastNodeError?: Error };

/** Waits until a new client is ready and its server is fit for Rollcall. */
export async function connect(
  client: RedisClient,
  target: RedisTarget,
  giveUp?: AbortSignal,
): Promise<RedisConnection> {
  const connection = new RedisConnection(client);
  try {
    await untilWhole(client, connection, target, giveUp);
    await checkServers(connection);
    return connection;
  } catch (error) {
    connection.close();
    throw error;
  }
}

/** Waits until every master is within reach, or says why one is not. */
async function untilWhole(
  client: RedisClient,
  connection: RedisConnection,
  target: RedisTarget,
  giveUp?: AbortSignal,
): Promise<void> {
  let reason = 'no reply';
  const remedy = (): string | undefined => REFUSALS.find(([pattern]) => pattern.test(reason))?.[1];
  const remember = (error?: ClientError): void => {
    if (error && !remedy()) reason = error.lastNodeError?.message ?? (error.message || String(error.code));
  };
  client.on('error', remember);
  client.on('node error', remember);
  const deadline = performance.now() + START_PATIENCE_MS;
  while (!connection.isWhole && !remedy() && performance.now() < deadline) {
    giveUp?.throwIfAborted();
    await sleep(10);
    if (reason.includes('Connection is closed')) remember(await whyUnreachable(target));
  }
  // ioredis becomes ready on database 0 when it cannot select the one asked for.
  if (connection.isWhole && !remedy()) return;
  const explanation = [reason.replace(/\.$/, ''), remedy()].filter(Boolean).join('; ');
  throw new SetupError(`Cannot use the Redis of ${SETTING_OF[target.kind]}: ${explanation}`);
}

/** The Cluster and Sentinel clients say only that a connection closed. A plain one to their first address says why. */
async function whyUnreachable(target: RedisTarget): Promise<Error | undefined> {
  if (target.kind !== 'cluster' && target.kind !== 'sentinel') return undefined;
  const [address, access] =
    target.kind === 'cluster'
      ? [target.seeds[0]!, target.access]
      : [target.sentinels[0]!, target.sentinelAccess];
  const options = singleOptions({ address, access, database: 0 });
  const probe = new Redis({ ...options, retryStrategy: null });
  let failure: Error | undefined;
  probe.on('error', (error: Error) => (failure ??= error));
  await probe.connect().catch(() => undefined);
  probe.disconnect();
  return failure;
}

/** Refuses a server that cannot run Rollcall, and warns of one that may lose its data. */
async function checkServers(redis: RedisConnection): Promise<void> {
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
    const days = policy.startsWith('allkeys')
      ? 'days'
      : 'days that another program gave a TTL, and the minutes and hours of RECENT_HOURS';
    risks.push(
      `maxmemory-policy is ${policy}: Redis may EVICT ${days}, which then count as nobody. Set it to noeviction`,
    );
  }
  if (aof_enabled === '0') {
    risks.push(
      'No append-only persistence: a crash of Redis loses visits. Set appendonly yes with `CONFIG SET appendonly yes`, ' +
        'and only then in its configuration: a restart that turns it on loses the data',
    );
  }
  return risks;
}
