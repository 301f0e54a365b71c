import { Logger } from '@nestjs/common';
import { type Day, type DayRange, formatDay } from '../../../calendar/day';
import { MIN_KEEP_DAYS } from '../../../config/settings';
import { InputError } from '../../../errors';
import { untilReplicated } from '../../../redis/failover';
import type { Series } from '../../../sets/series';
import type { Base } from '../../base/base';
import { forEachSeries, type Found } from '../../base/catalog/catalog';
import { seriesAmong } from '../../base/catalog/scanner';
import { raiseNumber, replaceValue } from '../../base/when-full';
import { packedDaysIn } from '../packed/pieces';

/** The day before which days were dropped. It is stored, so it holds for replicas without `KEEP_DAYS` too. */
export class FirstKeptDay {
  private readonly logger = new Logger('Store');
  private readonly key: string;
  private lastRead?: Day;

  constructor(private readonly base: Base) {
    this.key = base.keys.of('firstKeptDay');
  }

  /** Undefined while all days are kept. */
  async read(): Promise<Day | undefined> {
    const day = await this.base.redis.run((client) => client.get(this.key));
    return (this.lastRead = day === null ? undefined : Number(day));
  }

  /** As `read`, but it answers while Redis is away too. For display only. */
  lastKnown(): Promise<Day | undefined> {
    return this.read().catch(() => this.lastRead);
  }

  /** Redis is not asked about a recent day, which no setting can drop. */
  async isDropped(day: Day): Promise<boolean> {
    return day < this.base.calendar.today() - MIN_KEEP_DAYS && day < ((await this.read()) ?? day);
  }

  /** Comes before any day is dropped. */
  async raiseTo(day: Day): Promise<void> {
    await this.base.format.admit();
    await raiseNumber(this.base.redis, this.key, day);
    // If a failover lost this and kept another master's dropping, a dropped day would count as nobody.
    if (this.base.redis.isCluster) await untilReplicated(this.base.redis);
  }

  /** As `read`, but if the key is lost it goes by the dropped days. `found` are the series that have a "seen earlier". */
  async find(found: Found): Promise<Day | undefined> {
    const stored = await this.read();
    if (stored !== undefined || found.size === 0) return stored;
    const ends = await this.lastDroppedDays(found);
    const unlisted = ends.includes(undefined) ? await this.earliestStored() : -Infinity;
    return Math.max(...ends.map((end) => (end === undefined ? unlisted : end + 1)));
  }

  /** A first kept day that is later than `keepDays` gives today moves back, to just after the last day that was really dropped. */
  async recover(keepDays = MIN_KEEP_DAYS): Promise<void> {
    const stored = await this.read();
    if (stored === undefined || stored <= this.base.calendar.latestDay() - keepDays) return;
    const afterDropped = async (): Promise<Day | undefined> => {
      const ends = await this.lastDroppedDays(await this.base.scanner.pass().found('seenEarlier'));
      return ends.length > 0
        ? Math.max(...ends.map((end) => (end === undefined ? stored : end + 1)))
        : undefined;
    };
    const lowest = await afterDropped();
    if (lowest !== undefined && lowest >= stored) return;
    // With no dropped day the key goes. Nothing changes if another replica has moved it meanwhile.
    await replaceValue(this.base.redis, this.key, { expected: stored, value: lowest });
    // By another clock or setting, another replica may be dropping days just now.
    const firstKept = await afterDropped();
    if (firstKept !== undefined) await this.raiseTo(firstKept);
    const outcome =
      firstKept === undefined
        ? 'No day was dropped, so all can be asked about again'
        : `It is now ${formatDay(firstKept)}. The days before were dropped, and only a backup has them`;
    this.logger.warn(
      `The first kept day was ${formatDay(stored)}, as a wrong clock or a lower KEEP_DAYS leaves it. ${outcome}`,
    );
  }

  /** Undefined for a series whose list is lost. */
  private async lastDroppedDays(found: Found): Promise<(Day | undefined)[]> {
    const ends: (Day | undefined)[] = [];
    await forEachSeries(seriesAmong(found), undefined, async (series) =>
      ends.push((await droppedSpanOf(this.base, series))?.to),
    );
    return ends;
  }

  /** All dropped days lie before this one. */
  private async earliestStored(): Promise<Day> {
    let earliest = this.base.calendar.today() - MIN_KEEP_DAYS;
    await this.base.shards.map(async (shard) => {
      for (const series of await this.base.catalog.seriesIn(shard)) {
        const [plain = earliest] = await this.base.catalog.plainDaysIn(shard, series);
        const [packed = earliest] = await packedDaysIn(this.base.redis, shard, series);
        earliest = Math.min(earliest, plain, packed);
      }
    });
    return earliest;
  }
}

export function checkKept(day: Day, firstKept = day): void {
  if (day >= firstKept) return;
  throw new InputError(
    `This needs ${formatDay(day)}, which KEEP_DAYS has dropped; the first day kept is ${formatDay(firstKept)}`,
  );
}

/** The first and the last of a series' dropped days, over all shards; undefined if there is none. */
export async function droppedSpanOf({ redis, shards }: Base, series: Series): Promise<DayRange | undefined> {
  const lists = await shards.map((shard) =>
    redis.run((client) => client.zrange(shard.of('droppedList', series), 0, -1)),
  );
  const days = lists
    .flat()
    .map(Number)
    .sort((a, b) => a - b);
  return days.length > 0 ? { from: days[0]!, to: days.at(-1)! } : undefined;
}
