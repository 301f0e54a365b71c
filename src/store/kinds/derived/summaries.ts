import type { Day } from '../../../calendar/day';
import type { Source, SourcesOf } from '../../../evaluator/plan';
import { SCRATCH_TTL_MS } from '../../../evaluator/script-runner';
import { chunksOf, sumOf } from '../../../lists';
import { loadScripts, type ScriptKeys } from '../../../redis/script';
import { AGAIN } from '../../../retry';
import type { Series } from '../../../sets/series';
import type { Base } from '../../base/base';
import type { Found } from '../../base/catalog/catalog';
import type { Pass } from '../../base/catalog/scanner';
import type { Erasure } from '../../base/fence';
import type { Shard } from '../../base/keys';
import { lengthsOf, lengthsOfDays } from '../days/plain-days';
import { bindInSteps, type Usage, type Wanted } from '../kind';
import { buildKey, type Recipe } from './draft';
import lua from './summaries.lua';

type Outcome = 'built' | 'same' | 'differs';

const SCRIPTS = loadScripts<{
  histories: [through: string | null, days: string[]][];
  deleteWithdrawn: null;
  publish: Outcome | null;
}>(lua);

/** One summary for this many recorded days adds 3% to their memory. */
const DAYS_PER_SUMMARY = 30;
/** Most late writes are for recent days, and would withdraw a summary that covered them. */
const UNSETTLED_DAYS = 7;
const MAX_CHECKS = 5;
const HISTORIES_PER_SCRIPT = 100;
/** So many histories are bound in a few milliseconds. */
const HISTORIES_PER_STEP = 40;
/** Redis unites this many bytes in about a millisecond. */
const BYTES_PER_STEP = 8 * 1024 * 1024;
const MAX_DAYS_PER_STEP = 100;

/** A series' users up to the day `to`. */
interface HistoryQuery {
  series: Series;
  to: Day;
}

/** Some days, and the summary that holds all before them, by its last day. */
interface Block {
  series: Series;
  earlier?: Day;
  days: Day[];
}

/**
 * Running unions of each series' plain days, so that "ever" and "first" read a few keys however long the
 * history is. A change to a day withdraws those that cover it; readers then use the days.
 */
export class Summaries {
  /**
   * Flat lists and summaries may lack what other programs wrote, until this process has repaired
   * them. A command that only reads never does, and reads the days that one scan finds.
   */
  private trustsLists: boolean;
  private scan?: Promise<Found>;

  constructor(private readonly base: Base) {
    this.trustsLists = base.layout.isSharded;
  }

  /** Binds each history to the latest summary and the plain days after it. */
  bind(shard: Shard, { bySeries }: Wanted): Promise<SourcesOf> {
    return bindInSteps(bySeries, { form: 'history', stepSize: HISTORIES_PER_STEP }, (step) =>
      this.sourcesOf(
        shard,
        step.map(([series, { to }]) => ({ series, to })),
        this.trustsLists,
      ),
    );
  }

  async measure(shard: Shard, series: Series): Promise<Usage> {
    const keys = (await this.endsOf(shard, series)).map((end) => ({
      series,
      key: shard.summary(series, end),
    }));
    return { bytes: sumOf(await lengthsOf(this.base, shard, keys)) };
  }

  async erase(erasure: Erasure): Promise<void> {
    const found = await erasure.found('summary');
    await this.base.shards.map((shard) => {
      const keys = [...(found.get(shard.index) ?? [])].flatMap(([series, ends]) =>
        [...ends].map((end) => shard.summary(series, end)),
      );
      return erasure.clear(shard, keys);
    }, erasure.shards);
  }

  /** A plain SETBIT leaves no trace of itself, so each summary is compared with its days. */
  async repair({ signal, found }: Pass): Promise<void> {
    await this.base.catalog.forAllSeries(await found('summary'), signal, async (shard, series, ends) => {
      await this.deleteWithdrawn(shard, series, ends);
      await this.mend(shard, series, signal);
    });
    [this.trustsLists, this.scan] = [true, undefined];
  }

  /** Builds a summary for each full block of settled days that has none. Replicas may do so at once. */
  async refresh(shard: Shard, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    const to = this.base.calendar.today() - UNSETTLED_DAYS - 1;
    const queries = (await this.base.catalog.seriesIn(shard)).map((series) => ({ series, to }));
    for (const history of await this.histories(shard, queries)) {
      const blocks = chunksOf(history.days, DAYS_PER_SUMMARY).filter(
        ({ length }) => length === DAYS_PER_SUMMARY,
      );
      if (blocks.length > 0) await this.deleteWithdrawn(shard, history.series);
      let { earlier } = history;
      for (const days of blocks) {
        if ((await this.build(shard, { ...history, earlier, days }, days.at(-1)!, signal)) === AGAIN) break;
        earlier = days.at(-1);
      }
    }
  }

  /** Deletes those of the listed summaries that are withdrawn, and those of the `found` ones that are not listed. */
  async deleteWithdrawn(shard: Shard, series: Series, found: Iterable<Day> = []): Promise<void> {
    const ends = [...new Set([...(await this.endsOf(shard, series)), ...found])];
    if (ends.length === 0) return;
    const keys = { ...listsOf(shard, series), summaries: ends.map((end) => shard.summary(series, end)) };
    await this.base.redis.script(SCRIPTS.deleteWithdrawn, keys, { series, ends });
  }

  private async sourcesOf(
    shard: Shard,
    queries: readonly HistoryQuery[],
    usesSummaries: boolean,
  ): Promise<Source[][]> {
    const histories = await (usesSummaries ? this.histories(shard, queries) : this.daysAlone(shard, queries));
    const keysOfEach = histories.map(({ series, earlier, days }) => [
      ...(earlier === undefined ? [] : [{ series, key: shard.summary(series, earlier), isSummary: true }]),
      ...days.map((day) => ({ series, key: shard.day(series, day), isSummary: false })),
    ]);
    const distinct = [...new Map(keysOfEach.flat().map((one) => [one.key, one])).values()];
    const lengths = await lengthsOf(this.base, shard, distinct);
    // A day without a key just has no users, but a summary without one was deleted or evicted.
    if (distinct.some(({ isSummary }, index) => isSummary && lengths[index] === 0))
      return this.sourcesOf(shard, queries, false);
    const sources = new Map(distinct.map(({ key }, index) => [key, { key, bytes: lengths[index]! }]));
    return keysOfEach.map((keys) =>
      keys.map(({ key }) => sources.get(key)!).filter(({ bytes }) => bytes > 0),
    );
  }

  private async histories(shard: Shard, queries: readonly HistoryQuery[]): Promise<Block[]> {
    const histories: Block[] = [];
    for (const some of chunksOf(queries, HISTORIES_PER_SCRIPT)) {
      const series = some.map((query) => query.series);
      const keys = {
        seriesList: shard.of('seriesList'),
        dayLists: series.map((one) => shard.of('dayList', one)),
        summaryLists: series.map((one) => shard.of('summaryList', one)),
      };
      const replies = await this.base.redis.script(SCRIPTS.histories, keys, {
        series,
        lastDays: some.map(({ to }) => to),
      });
      replies.forEach(([through, days], index) => {
        histories.push({
          series: series[index]!,
          earlier: through ? Number(through) : undefined,
          days: days.map(Number),
        });
      });
    }
    return histories;
  }

  private async daysAlone(shard: Shard, queries: readonly HistoryQuery[]): Promise<Block[]> {
    const histories: Block[] = [];
    for (const { series, to } of queries) {
      const found = (await this.unlisted())?.get(shard.index)?.get(series) ?? [];
      const days = new Set([...(await this.base.catalog.plainDaysIn(shard, series)), ...found]);
      histories.push({ series, days: [...days].filter((day) => day <= to) });
    }
    return histories;
  }

  private async unlisted(): Promise<Found | undefined> {
    if (this.trustsLists) return undefined;
    this.scan ??= this.base.scanner.ownDays();
    return this.scan.catch((error: unknown) => {
      this.scan = undefined;
      throw error;
    });
  }

  /** Compares the summaries with their days, oldest first. Those from the first that cannot be confirmed on are withdrawn. */
  private async mend(shard: Shard, series: Series, signal: AbortSignal): Promise<void> {
    const { redis, catalog } = this.base;
    let confirmed: Day | undefined;
    const isUnconfirmed = (day: Day): boolean => day > (confirmed ?? -Infinity);
    const withdrawRest = async (): Promise<void> => {
      await redis.run((client) => client.zadd(shard.of('seriesList'), 'XX', 'LT', confirmed ?? 0, series));
    };

    // A write or an erasure may cut a check short. Only failures in a row count, so that a long history gets through.
    for (let failures = 0; failures < MAX_CHECKS; failures++) {
      const ends = (await this.endsOf(shard, series)).filter(isUnconfirmed);
      if (ends.length === 0) return;
      const all = await catalog.plainDaysIn(shard, series);
      for (const through of ends) {
        const block = {
          series,
          earlier: confirmed,
          days: all.filter((day) => isUnconfirmed(day) && day <= through),
        };
        // After another program's backfill, new summaries at the usual distance serve better.
        if (block.days.length > 2 * DAYS_PER_SUMMARY) return withdrawRest();
        let outcome = await this.build(shard, block, through, signal, true);
        if (outcome === 'differs') outcome = await this.build(shard, block, through, signal);
        if (outcome === AGAIN) break;
        [confirmed, failures] = [through, 0];
      }
      if (confirmed === ends.at(-1)) return;
      await this.deleteWithdrawn(shard, series);
    }
    await withdrawRest();
  }

  /** Builds the summary that ends on `through`. A trial only says whether it would differ. `AGAIN` if the history changed meanwhile. */
  private async build(
    shard: Shard,
    { series, earlier, days }: Block,
    through: Day,
    signal: AbortSignal,
    isTrial = false,
  ): Promise<Outcome | typeof AGAIN> {
    const { redis } = this.base;
    const longest = Math.max(1, ...(await lengthsOfDays(this.base, shard, series, days)));
    const steps = chunksOf(days, Math.min(MAX_DAYS_PER_STEP, Math.ceil(BYTES_PER_STEP / longest)));
    const keys = {
      fence: shard.of('fence'),
      ...listsOf(shard, series),
      summary: shard.summary(series, through),
      earlier: earlier === undefined ? undefined : shard.summary(series, earlier),
      union: shard.scratch(),
      latest: (steps.pop() ?? []).map((day) => shard.day(series, day)),
    };
    const args = { series, through, earlier, days: days.join(), isTrial, ttl: SCRATCH_TTL_MS };
    const recipe: Recipe<Outcome> = {
      attempts: 1,
      fill: (draft) => draft.fold(series, steps, { operator: 'OR', isTrial }),
      publish: (draft) =>
        redis.script(SCRIPTS.publish, { ...keys, ...draft.keys }, { ...args, ...draft.args }),
    };
    return buildKey(redis, shard, recipe, signal);
  }

  /** The last day of each listed summary, in order. Withdrawn ones are among them. */
  private async endsOf(shard: Shard, series: Series): Promise<Day[]> {
    return (await this.base.redis.run((client) => client.zrange(shard.of('summaryList', series), 0, -1))).map(
      Number,
    );
  }
}

function listsOf(shard: Shard, series: Series): ScriptKeys {
  return { ...shard.listsOf(series), summaryList: shard.of('summaryList', series) };
}
