import { setTimeout as sleep } from 'node:timers/promises';
import type { RedisTarget } from '../config/settings';
import { SetupError } from '../errors';
import { type RedisClient, RedisConnection } from './connection';
import { whyUnreachable } from './links/address.probe';
import { checkServers } from './server-check';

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
