import { Injectable } from '@nestjs/common';
import { Settings } from '../config/settings';
import { ConflictError, SetupError } from '../errors';
import { OWN } from '../store/base/day-names';
import { Keys } from '../store/base/keys';
import { RedisConnection } from '../redis/connection';
import { ExistingKeys } from '../store/base/adoption/existing-keys';
import { Catalog } from '../store/base/catalog/catalog';
import { UNFINISHED } from '../store/base/format/format';
import { FormatRecord } from '../store/base/format/format-record';
import { ROLLUP_NAMES } from '../sets/rollups';

const IN_A_SHARD = String.raw`\{(ids)?\d+\}(${OWN}|(user:.+:\d{4}-\d\d?-\d\d?|${ROLLUP_NAMES.join('|')})$)`;
/** Keys that are no data: the format record, the copy's lock, and the rollup runs of a service that only started. */
const COPIED_KEY = new RegExp(`^(${IN_A_SHARD}|${OWN}(?!format$|rollup-(lock|runs)$))`, 's');

/** Keeps a copy from mixing with other data, and from being served until it is whole. */
@Injectable()
export class DestinationGuard {
  constructor(
    private readonly redis: RedisConnection,
    private readonly keys: Keys,
    private readonly format: FormatRecord,
    private readonly existing: ExistingKeys,
    private readonly catalog: Catalog,
    private readonly settings: Settings,
  ) {}

  /** A key that stands in the way of a copy. An unfinished copy's keys do not. */
  async obstacle(): Promise<string | undefined> {
    const record = await this.redis.run((client) => client.get(this.keys.format));
    if (record !== null) return record.includes(UNFINISHED) ? undefined : this.keys.format;
    for await (const key of this.copiedKeys()) return key;
    return this.existing.flatDay();
  }

  /** Whether it holds data that a service with these settings would open. */
  isServable(): Promise<boolean> {
    return this.format
      .checkAtStart()
      .catch((error: unknown) => (error instanceof SetupError ? false : Promise.reject(error as Error)));
  }

  /** Marks the copy as unfinished, and clears what an earlier attempt left. */
  async begin(): Promise<void> {
    const earlier = await this.format.beginCopy();
    if (earlier === null) return;
    if (!earlier.includes(UNFINISHED))
      throw new ConflictError('A service has just written to the destination');
    for await (const key of this.copiedKeys()) await this.redis.run((client) => client.unlink(key));
    await this.redis.run((client) => client.set(this.keys.format, this.format.accepted.record));
  }

  async finish(): Promise<void> {
    await this.catalog.recount();
    if (!(await this.format.finishCopy()))
      throw new ConflictError('Another copy has taken over the destination');
  }

  private async *copiedKeys(): AsyncGenerator<string> {
    const { keyPrefix } = this.settings;
    for await (const keys of this.redis.scan(`${keyPrefix}[{r]*`)) {
      yield* keys.filter((key) => COPIED_KEY.test(key.slice(keyPrefix.length)));
    }
  }
}
