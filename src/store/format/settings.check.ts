import { Injectable } from '@nestjs/common';
import { Settings } from '../../config/settings';
import { SetupError } from '../../errors';
import { DayNames, OWN } from '../base/day-names';
import { Keys } from '../base/keys';
import { RedisConnection } from '../../redis/connection';
import { differenceInNames, differencesInMeaning, type Format } from '../base/format/format';

const OWN_KEY = /^(?:\{\w+\})?rollcall:(.*)$/s;
/** Keys that hold no users' bits: they stay though nothing was recorded, or all was removed. */
const NOT_DATA =
  /^(format|rollup-|stamp:|scratch:|changes$|moves$|unsummarised$|catalog:shards$|erasing$|eraser:|leases$|saved-segments$|snapshots$)/;

/** Decides whether this process's settings may replace those in the format record. */
@Injectable()
export class SettingsCheck {
  constructor(
    private readonly redis: RedisConnection,
    private readonly keys: Keys,
    private readonly settings: Settings,
  ) {}

  /** True if the two agree, and false if they differ where no data is affected. Otherwise it refuses. */
  async agrees(stored: Format, own: Format): Promise<boolean> {
    const meanings = differencesInMeaning(stored, own);
    if (meanings.length > 0) {
      if (!(await this.hasData())) return false;
      throw this.refusal(meanings.join('; '), 'Another value would change what its bits mean');
    }
    const names = differenceInNames(stored, own);
    if (!names) return true;
    const lost = await this.dayLeftBehind(new DayNames(stored.dayKey, stored.dayKeyEvent));
    if (!lost) return false;
    throw this.refusal(names, `Days such as ${lost} would no longer be read`);
  }

  private async hasData(): Promise<boolean> {
    if (await this.hasRegistered()) return true;
    const { keyPrefix } = this.settings;
    const isData = (key: string): boolean => {
      const name = OWN_KEY.exec(key.slice(keyPrefix.length))?.[1];
      return name !== undefined && !NOT_DATA.test(name);
    };
    for await (const keys of this.redis.scan(`${keyPrefix}*${OWN}*`)) if (keys.some(isData)) return true;
    // A scan can take seconds, and miss what another replica wrote first in that time.
    return this.hasRegistered();
  }

  /** Events and traits are registered before their first bit. */
  private async hasRegistered(): Promise<boolean> {
    for (const key of [this.keys.knownEvents, this.keys.traits]) {
      if (await this.redis.run((client) => client.exists(key))) return true;
    }
    return false;
  }

  /** A day that is in use under the stored names, and that has another name now. */
  private async dayLeftBehind(stored: DayNames): Promise<string | undefined> {
    const shard = this.keys.shard(0);
    for (const event of await this.redis.run((client) => client.zrange(shard.events, 0, -1))) {
      for (const day of await this.redis.run((client) => client.zrange(shard.days(event), 0, -1))) {
        const key = shard.prefix + stored.nameOf(event, Number(day));
        if (key === shard.day(event, Number(day))) continue;
        if (await this.redis.run((client) => client.exists(key))) return key;
      }
    }
    return undefined;
  }

  private refusal(differences: string, harm: string): SetupError {
    const afresh = this.settings.redis.kind === 'private' ? 'DATA_DIR' : 'KEY_PREFIX';
    return new SetupError(
      `The data in Redis was stored with ${differences}. ${harm}: set it back, or start afresh under another ${afresh}`,
    );
  }
}
