import { randomUUID } from 'node:crypto';
import { chunksOf } from '../../../lists';
import { loadScripts, type ScriptInput } from '../../../redis/script';
import { type UserId, usersOf } from '../../../users/user-ids';
import type { Base } from '../../base/base';
import type { Shard } from '../../base/keys';
import { USERS_PER_WRITE } from '../../base/write';
import lua from './lease.lua';

const SCRIPTS = loadScripts<{ extend: 0 | 1 | null }>(lua);

/** Clears away the leases of a process that was killed. */
const LEASE_SECONDS = 86_400;

/**
 * Proof that some offsets are still their users', so that an import checks each string id once and not in
 * every row. Each write checks the lease in its own script. An erasure, a flush or a lost step ends it for good.
 */
export class Lease {
  hasLapsed = false;
  private readonly token = randomUUID();
  /** How many scripts have extended it, by shard. */
  private readonly steps = new Map<number, number>();

  constructor(private readonly base: Base) {}

  /** What `has_lapsed` of lease.lua needs. */
  proofIn(shard: Shard): Required<ScriptInput> {
    return {
      keys: { leases: shard.of('leases') },
      args: { lease: this.token, leaseSteps: this.steps.get(shard.index) ?? 0 },
    };
  }

  /** Adds enrolled users, or marks the lease as lapsed. No write under it may be running. */
  async extend(ids: readonly UserId[], offsets: readonly number[]): Promise<void> {
    for (const [shard, users] of this.base.shards.divide(usersOf(ids, offsets))) {
      for (const claims of chunksOf(users, USERS_PER_WRITE)) {
        if (this.hasLapsed) return;
        const { keys, args } = this.proofIn(shard);
        this.steps.set(shard.index, (this.steps.get(shard.index) ?? 0) + 1);
        const write = {
          shard,
          script: SCRIPTS.extend,
          keys,
          args: { ...args, seconds: LEASE_SECONDS },
          claims,
        };
        if ((await this.base.writer.write(write)) === 0) this.hasLapsed = true;
      }
    }
  }

  /** Never fails, since a lease that is left behind expires. */
  async release(): Promise<void> {
    const { redis, keys } = this.base;
    const leases = [...this.steps.keys()].map((index) => keys.shard(index).of('leases'));
    await Promise.allSettled(leases.map((key) => redis.run((client) => client.hdel(key, this.token))));
  }
}
