import { Injectable } from '@nestjs/common';
import type { Day } from '../../../calendar/day';
import type { ShardKeys } from '../../base/keys';
import { sumOf } from '../../../lists';
import { RedisConnection } from '../../../redis/connection';
import { loadScript } from '../../../redis/script';
import { Shards } from '../../base/catalog/shards';

const DROP = loadScript<null>(`${__dirname}/../../snapshots`, 'drop-snapshot');

/** What a snapshot was built from. */
export interface Stamp {
  revision: string;
  day: Day;
}

/** An empty set has no key, so the stamp says whether there must be one. */
export type StoredStamp = Stamp & { hasKey: boolean };

/** A day up to `latestDay` will do: it is the work of a replica whose clock passed midnight first. */
export function isCurrent(stamp: Stamp | undefined, wanted: Stamp, latestDay: Day): boolean {
  return stamp?.revision === wanted.revision && stamp.day >= wanted.day && stamp.day <= latestDay;
}

/** One shard's snapshots, by name. One that was begun and never finished, or whose key is lost, has no stamp. */
export interface ShardStamps {
  shard: ShardKeys;
  stamps: Map<string, Stamp | undefined>;
}

/** The keys of saved segments with `rollup`. */
@Injectable()
export class Snapshots {
  constructor(
    private readonly redis: RedisConnection,
    private readonly shards: Shards,
  ) {}

  /** Of all snapshots, or of the one that is named. */
  stamps(only?: string): Promise<ShardStamps[]> {
    return this.shards.map(async (shard) => {
      const entries = Object.entries(await this.redis.run((client) => client.hgetall(shard.snapshots)));
      const stamps = entries
        .filter(([name]) => name === (only ?? name))
        .map(async ([name, text]) => [name, await this.stampOf(shard, name, text)] as const);
      return { shard, stamps: new Map(await Promise.all(stamps)) };
    });
  }

  async count(name: string): Promise<number> {
    return sumOf(
      await this.shards.map((shard) => this.redis.run((client) => client.bitcount(shard.snapshot(name)))),
    );
  }

  async drop(shard: ShardKeys, name: string): Promise<void> {
    await this.redis.script(DROP, [shard.snapshots, shard.snapshot(name), ...shard.draft(name)], [name]);
  }

  private async stampOf(shard: ShardKeys, name: string, text: string): Promise<Stamp | undefined> {
    if (!text) return undefined;
    const stamp = JSON.parse(text) as StoredStamp;
    const isLost = stamp.hasKey && !(await this.redis.run((client) => client.exists(shard.snapshot(name))));
    return isLost ? undefined : stamp;
  }
}
