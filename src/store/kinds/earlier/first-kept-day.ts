import { Injectable } from '@nestjs/common';
import { Calendar } from '../../../calendar/calendar';
import { type Day, formatDay } from '../../../calendar/day';
import { MIN_KEEP_DAYS } from '../../../config/settings';
import { InputError } from '../../../errors';
import { Keys } from '../../base/keys';
import { RedisConnection } from '../../../redis/connection';
import { untilReplicated } from '../../../redis/failover';
import { loadScript } from '../../../redis/script';
import { END_OF_TIME } from '../../../sets/user-set';
import { FormatRecord } from '../../base/format/format-record';

const RAISE = loadScript<null>(`${__dirname}/../../earlier`, 'raise');
const LOWER = loadScript<null>(`${__dirname}/../../earlier`, 'lower');

/** Stands for a user's dropped days, which cannot be told apart. */
export const SOME_DROPPED_DAY: Day = -END_OF_TIME;

/** The day before which days were dropped. It is stored, so it holds for replicas without `KEEP_DAYS` too. */
@Injectable()
export class FirstKeptDay {
  private lastRead?: Day;

  constructor(
    private readonly redis: RedisConnection,
    private readonly keys: Keys,
    private readonly format: FormatRecord,
    private readonly calendar: Calendar,
  ) {}

  /** Undefined while all days are kept. */
  async read(): Promise<Day | undefined> {
    const day = await this.redis.run((client) => client.get(this.keys.firstKeptDay));
    return (this.lastRead = day === null ? undefined : Number(day));
  }

  /** As `read`, but it answers while Redis is away too. For display only. */
  lastKnown(): Promise<Day | undefined> {
    return this.read().catch(() => this.lastRead);
  }

  /** Redis is not asked about a recent day, which no setting can drop. */
  async isDropped(day: Day): Promise<boolean> {
    return day < this.calendar.today() - MIN_KEEP_DAYS && day < ((await this.read()) ?? day);
  }

  /** Comes before any day is dropped. */
  async raiseTo(day: Day): Promise<void> {
    await this.format.admit();
    await this.redis.script(RAISE, [this.keys.firstKeptDay], [day]);
    // If a failover lost this and kept another master's dropping, a dropped day would count as nobody.
    if (this.redis.isCluster) await untilReplicated(this.redis);
  }

  /** Only as far as the last dropped day, since those do not return. With no day, all are kept again. */
  async lower(from: Day, to: Day | undefined): Promise<void> {
    await this.redis.script(LOWER, [this.keys.firstKeptDay], to === undefined ? [from] : [from, to]);
  }
}

export function checkKept(day: Day, firstKept = day): void {
  if (day >= firstKept) return;
  throw new InputError(
    `This needs ${formatDay(day)}, which KEEP_DAYS has dropped; the first day kept is ${formatDay(firstKept)}`,
  );
}
