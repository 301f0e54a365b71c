import { Injectable } from '@nestjs/common';
import { Settings } from '../config/settings';
import { ConflictError, SetupError } from '../errors';
import { Keys } from '../layout/keys';
import { RedisConnection } from '../redis/redis.connection';
import { Catalog } from '../store/catalog/catalog';
import { FORMAT_VERSION, FormatRecord, UNFINISHED } from '../store/catalog/format.record';
import { ROLLUP_NAMES } from '../store/rollups/rollup.definition';

const SHARDED_KEY = new RegExp(
  String.raw`^\{(ids)?\d+\}(rollcall:|(user:.+:\d{4}-\d\d?-\d\d?|${ROLLUP_NAMES.join('|')})$)`,
);

/** Keeps a copy from mixing with other data, and from being served until it is whole. */
@Injectable()
export class DestinationGuard {
  constructor(
    private readonly redis: RedisConnection,
    private readonly keys: Keys,
    private readonly format: FormatRecord,
    private readonly catalog: Catalog,
    private readonly settings: Settings,
  ) {}

  /** A key that stands in the way of a copy. An unfinished copy's keys do not. */
  async obstacle(): Promise<string | undefined> {
    const record = await this.record();
    if (record !== null) return record.includes(UNFINISHED) ? undefined : this.keys.format;
    for await (const key of this.shardedKeys()) return key;
    for await (const key of this.redis.scan(this.keys.flatDayPattern, 'string')) {
      if (this.settings.adoptedEvents.includes(this.keys.parseFlatDay(key)?.event ?? '')) return key;
    }
    return undefined;
  }

  /** Whether a service with these settings has been, or could be, started here. */
  async isServable(): Promise<boolean> {
    if ((await this.record()) === null) return false;
    return this.format.ensure().then(
      () => true,
      (error: unknown) => (error instanceof SetupError ? false : Promise.reject(error as Error)),
    );
  }

  /** Marks the copy as unfinished, and clears what an earlier attempt left. */
  async begin(): Promise<void> {
    const { timeZone, userIds, idBase } = this.settings;
    const mark = JSON.stringify({ version: FORMAT_VERSION, timeZone, userIds, idBase, layout: UNFINISHED });
    const earlier = await this.redis.run((client) => client.set(this.keys.format, mark, 'NX', 'GET'));
    if (earlier === null) return;
    if (!earlier.includes(UNFINISHED))
      throw new ConflictError('A service has just started on the destination');
    for await (const key of this.shardedKeys()) await this.redis.run((client) => client.unlink(key));
  }

  async finish(): Promise<void> {
    await this.catalog.recount();
    await this.redis.run((client) => client.del(this.keys.format));
    await this.format.ensure();
  }

  private record(): Promise<string | null> {
    return this.redis.run((client) => client.get(this.keys.format));
  }

  private async *shardedKeys(): AsyncGenerator<string> {
    const { keyPrefix } = this.settings;
    for (const key of [this.keys.knownEvents, this.keys.knownShards, this.keys.nextOffset]) {
      if (await this.redis.run((client) => client.exists(key))) yield key;
    }
    for (const type of ['string', 'zset', 'hash']) {
      for await (const key of this.redis.scan(`${keyPrefix}{*`, type)) {
        if (SHARDED_KEY.test(key.slice(keyPrefix.length))) yield key;
      }
    }
  }
}
