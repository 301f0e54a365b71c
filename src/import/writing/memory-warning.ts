import { sumOf } from '../../lists';
import { infoOfMasters, type RedisConnection } from '../../redis/connection';

/** An estimate may be low, and writing needs some memory of its own. */
const SAFE_SHARE = 0.8;

export function megabytes(bytes: number): string {
  return `${(bytes / 1e6).toLocaleString('en-US', { maximumSignificantDigits: 2 })} MB`;
}

/** A dry run's warning that Redis may lack the memory for its file. A Cluster's masters count together. */
export async function memoryWarnings(redis: RedisConnection, neededBytes: number): Promise<string[]> {
  const freeOfEach = (await infoOfMasters(redis, 'memory')).map(({ maxmemory, used_memory }) =>
    Math.max(0, (Number(maxmemory) || Infinity) - Number(used_memory ?? 0)),
  );
  const free = sumOf(freeOfEach);
  if (neededBytes <= free * SAFE_SHARE) return [];
  return [
    `The file may not fit: it needs about ${megabytes(neededBytes)}, less what is stored of it already, and Redis has ` +
      `${megabytes(free)} free. A full Redis stops the import part way, and refuses new visits too; ` +
      'first raise its maxmemory (MAX_MEMORY_MB for the private Redis) or drop old days',
  ];
}
