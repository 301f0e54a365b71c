import { Injectable, Logger } from '@nestjs/common';
import pMap from 'p-map';
import { SetupError } from '../../errors';
import { RedisConnection } from '../../redis/connection';

const HYPERLOGLOG_HEADERS = ['HYLL\0\0\0\0', 'HYLL\x01\0\0\0'];
const COUNTER = /^\d{1,19}$/;
const BYTES_READ = 20;
const READS_AT_ONCE = 100;

/** To Redis, bitmaps, HyperLogLogs and counters are all strings, and teams count users with each. */
@Injectable()
export class ValueCheck {
  private readonly logger = new Logger('Store');

  constructor(private readonly redis: RedisConnection) {}

  async kindOf(key: string): Promise<'bitmap' | 'HyperLogLog' | 'counter'> {
    const head = await this.redis.run((client) => client.getrange(key, 0, BYTES_READ - 1));
    if (HYPERLOGLOG_HEADERS.some((header) => head.startsWith(header))) return 'HyperLogLog';
    return COUNTER.test(head) ? 'counter' : 'bitmap';
  }

  /** A tiny bitmap can spell a number too, so counters get only a warning. */
  async checkBeforeAdopting(keys: readonly string[]): Promise<void> {
    const kinds = await pMap(keys, (key) => this.kindOf(key), { concurrency: READS_AT_ONCE });
    const sketch = keys[kinds.indexOf('HyperLogLog')];
    if (sketch !== undefined) {
      throw new SetupError(
        `${sketch} is a HyperLogLog, which does not say who its users are, and a login would corrupt it; ` +
          'use another DAY_KEY or KEY_PREFIX',
      );
    }
    if (kinds.length === 0 || kinds.includes('bitmap')) return;
    this.logger.warn(
      `Day keys such as ${keys[0]!} hold only digits. If they are counters and not bitmaps, their counts are ` +
        'wrong and a login would corrupt them; use another DAY_KEY or KEY_PREFIX',
    );
  }
}
