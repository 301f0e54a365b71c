import { Injectable } from '@nestjs/common';
import { Settings } from '../../config/settings';
import { SetupError } from '../../errors';
import { Keys } from '../base/keys';
import { RedisConnection } from '../../redis/connection';
import { loadScript } from '../../redis/script';

const EXISTS_IN_DATABASE_0 = loadScript<0 | 1>(__dirname, 'exists-in-database-0');

/** Release 0.1.0 ignored a URL's `?db=` and used database 0. After an upgrade, its data must not seem to be gone. */
@Injectable()
export class DatabaseCheck {
  constructor(
    private readonly redis: RedisConnection,
    private readonly keys: Keys,
    private readonly settings: Settings,
  ) {}

  /** For a store that has no format record. */
  async check(): Promise<void> {
    const target = this.settings.redis;
    if (target.kind !== 'single' || !target.isDatabaseByParameter) return;
    if (!(await this.redis.script(EXISTS_IN_DATABASE_0, [this.keys.knownEvents]))) return;
    throw new SetupError(
      `REDIS_URL has db=${target.database}, but Rollcall's data is in database 0, where release 0.1.0 put it. ` +
        `Remove the parameter to keep that data, or write /${target.database} in its place to start afresh`,
    );
  }
}
