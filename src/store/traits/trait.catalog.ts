import { Injectable } from '@nestjs/common';
import { Keys } from '../../layout/keys';
import { RedisConnection } from '../../redis/redis.connection';
import type { Trait } from '../../sets/user-set';

/** Which traits exist, and the numbers of their values. */
@Injectable()
export class TraitCatalog {
  constructor(
    private readonly redis: RedisConnection,
    private readonly keys: Keys,
  ) {}

  /** Sorted. */
  async names(): Promise<string[]> {
    return (await this.redis.run((client) => client.hkeys(this.keys.traits))).sort();
  }

  async find(name: string): Promise<Trait | undefined> {
    const record = await this.redis.run((client) => client.hget(this.keys.traits, name));
    return record === null ? undefined : (JSON.parse(record) as Trait);
  }

  /** Sorted by name. */
  async all(): Promise<Trait[]> {
    const records = await this.redis.run((client) => client.hvals(this.keys.traits));
    return records.map((record) => JSON.parse(record) as Trait).sort((a, b) => (a.name < b.name ? -1 : 1));
  }
}
