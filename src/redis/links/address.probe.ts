import { Redis } from 'ioredis';
import type { RedisTarget } from '../../config/settings';
import { singleOptions } from '../client-options';

/** The Cluster and Sentinel clients say only that a connection closed. A plain one to their first address says why. */
export async function whyUnreachable(target: RedisTarget): Promise<Error | undefined> {
  if (target.kind !== 'cluster' && target.kind !== 'sentinel') return undefined;
  const [address, access] =
    target.kind === 'cluster'
      ? [target.seeds[0]!, target.access]
      : [target.sentinels[0]!, target.sentinelAccess];
  const options = singleOptions({ address, access, database: 0 });
  const probe = new Redis({ ...options, lazyConnect: true, retryStrategy: null });
  let failure: Error | undefined;
  probe.on('error', (error: Error) => (failure ??= error));
  await probe.connect().catch(() => undefined);
  probe.disconnect();
  return failure;
}
