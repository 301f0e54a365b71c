import { Injectable } from '@nestjs/common';
import { randomUUID } from 'node:crypto';
import { Keys } from '../../base/keys';
import { Layout } from '../../../users/layout';
import { chunksOf, groupBy } from '../../../lists';
import { RedisConnection } from '../../../redis/connection';
import { loadScript } from '../../../redis/script';
import { Dictionary } from '../../base/dictionary/dictionary';
import type { UserId } from '../../../users/user-ids';
import { ShardWriter } from '../../base/write';
import { CLAIMS_PER_SCRIPT, encodeClaims } from '../../days/claims';

const EXTEND = loadScript<0 | 1 | null>(`${__dirname}/../../days`, 'extend-lease');

/** Clears away the leases of a process that was killed. */
const LEASE_SECONDS = 86_400;

/**
 * Proof that some offsets are still their users', so that an import checks each string id once and not in
 * every row. Each write checks the lease in its own script. An erasure, a flush or a lost step ends it for good.
 */
export class Lease {
  readonly token = randomUUID();
  /** How many scripts have extended it, by shard. */
  readonly steps = new Map<number, number>();
  hasLapsed = false;

  /** The arguments for lua/lease.lua. */
  proofIn(shard: number): [token: string, steps: number] {
    return [this.token, this.steps.get(shard) ?? 0];
  }
}

@Injectable()
export class Leases {
  constructor(
    private readonly redis: RedisConnection,
    private readonly writer: ShardWriter,
    private readonly dictionary: Dictionary,
    private readonly keys: Keys,
    private readonly layout: Layout,
  ) {}

  /** Adds enrolled users to a lease, or marks it as lapsed. No write under it may be running. */
  async extend(lease: Lease, ids: readonly UserId[], offsets: readonly number[]): Promise<void> {
    for (const [index, own] of groupBy(ids.keys(), (user) => this.layout.shardOf(offsets[user]!))) {
      const shard = this.keys.shard(index);
      for (const users of chunksOf(own, CLAIMS_PER_SCRIPT)) {
        if (lease.hasLapsed) return;
        const { hashes, json } = encodeClaims(
          users.map((user) => ({ id: ids[user]!, entry: this.dictionary.entryOfOffset(offsets[user]!) })),
        );
        const [token, steps] = lease.proofIn(index);
        const args = [json, LEASE_SECONDS, token, steps];
        lease.steps.set(index, steps + 1);
        const reply = await this.writer.write({
          shard,
          script: EXTEND,
          keys: [shard.leases, ...hashes],
          args,
        });
        if (reply === 0) lease.hasLapsed = true;
      }
    }
  }

  /** Never fails, since a lease that is left behind expires. */
  async release({ token, steps }: Lease): Promise<void> {
    await Promise.allSettled(
      [...steps.keys()].map((index) =>
        this.redis.run((client) => client.hdel(this.keys.shard(index).leases, token)),
      ),
    );
  }
}
