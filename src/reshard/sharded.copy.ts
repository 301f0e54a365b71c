import { Injectable } from '@nestjs/common';
import { RedisConnection } from '../redis/redis.connection';
import { Catalog } from '../store/catalog/catalog';
import { Shards } from '../store/catalog/shards';
import { DayWriter } from '../store/days/day.writer';
import { NOBODY, type Part } from './contents';
import { DictionaryCopier } from './dictionary.copier';

/** Writes sharded data, and reads it back as queries find it: through the lists of shards, events and days. */
@Injectable()
export class ShardedCopy {
  constructor(
    private readonly redis: RedisConnection,
    private readonly shards: Shards,
    private readonly catalog: Catalog,
    private readonly writer: DayWriter,
    private readonly dictionary: DictionaryCopier,
  ) {}

  async write(part: Part): Promise<void> {
    if (Array.isArray(part)) return this.dictionary.write(part);
    await this.shards.register([part.shard]);
    await this.writer.copyBytes(part, part.bytes);
  }

  async *parts(): AsyncGenerator<Part> {
    for await (const owners of this.dictionary.read()) yield await this.dictionary.confirmed(owners);
    for (const shard of await this.shards.list()) {
      for (const event of await this.catalog.eventsIn(shard)) {
        for (const day of await this.catalog.daysIn(shard, event)) {
          const bytes = await this.redis.run((client) => client.getBuffer(shard.day(event, day)));
          if (bytes && !bytes.equals(NOBODY)) yield { event, day, shard: shard.index, bytes };
        }
      }
    }
  }
}
