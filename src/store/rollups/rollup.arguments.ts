import type { ShardKeys } from '../base/keys';
import type { Rollup } from '../../sets/rollups';

// Each script on a rollup begins with these keys and arguments; see lua/stamp.lua.

export const keysOf = (shard: ShardKeys, { name, event }: Rollup): string[] => [
  shard.rollup(name),
  shard.stamp(name),
  shard.changes,
  shard.packedDays(event),
];
export const windowOf = ({ event, from, to }: Rollup): (string | number)[] => [event, from, to];
