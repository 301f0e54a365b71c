import { Injectable } from '@nestjs/common';
import type { Day } from '../../calendar/day';
import type { SourcesOf } from '../../evaluator/plan';
import type { ShardKeys } from '../base/keys';
import { chunksOf, sumOf } from '../../lists';
import type { StoredSet } from '../../sets/user-set';
import { Catalog, forEachEvent } from '../base/catalog/catalog';
import type { Pass } from '../base/catalog/scanner';
import { Shards } from '../base/catalog/shards';
import { DayKeys } from '../days/day.keys';
import type { Erasure } from '../base/fence';
import type { StoredKind, Usage } from '../kinds/kind';
import { HistoryBinder } from './history.binder';
import { DAYS_PER_SUMMARY, type History, Summaries } from '../kinds/derived/summaries';
import { SummaryBuilder } from './summary.builder';

/** Most late writes are for recent days, and would withdraw a summary that covered them. */
const UNSETTLED_DAYS = 7;
const MAX_CHECKS = 5;

/** Summaries. An erasure or a repair changes them in place, so that questions go on using them. */
@Injectable()
export class SummaryKind implements StoredKind {
  constructor(
    private readonly binder: HistoryBinder,
    private readonly summaries: Summaries,
    private readonly builder: SummaryBuilder,
    private readonly dayKeys: DayKeys,
    private readonly catalog: Catalog,
    private readonly shards: Shards,
  ) {}

  bind(shard: ShardKeys, sets: readonly StoredSet[]): Promise<SourcesOf> {
    return this.binder.bind(shard, sets);
  }

  async measure(shard: ShardKeys, event: string): Promise<Usage> {
    const keys = (await this.summaries.endsOf(shard, event)).map((end) => ({
      event,
      key: shard.summary(event, end),
    }));
    return { bytes: sumOf(await this.dayKeys.lengths(shard, keys)) };
  }

  async erase(erasure: Erasure): Promise<void> {
    const { summaries } = await erasure.otherKeys();
    await this.shards.map((shard) => {
      const keys = [...(summaries.get(shard.index) ?? [])].flatMap(([event, ends]) =>
        [...ends].map((end) => shard.summary(event, end)),
      );
      return erasure.clear(shard, keys);
    }, erasure.shards);
  }

  /** A plain SETBIT leaves no trace of itself, so each summary is compared with its days. */
  async repair({ signal, otherKeys }: Pass): Promise<void> {
    const { summaries } = await otherKeys();
    await this.shards.map(async (shard) => {
      const found = summaries.get(shard.index);
      await forEachEvent(
        [...(found?.keys() ?? []), ...(await this.catalog.eventsIn(shard))],
        signal,
        async (event) => {
          await this.summaries.dropWithdrawn(shard, event, found?.get(event));
          await this.mend(shard, event, signal);
        },
      );
    });
    this.binder.noteRepair();
  }

  async refresh(today: Day, signal: AbortSignal): Promise<void> {
    for (const shard of await this.shards.list()) {
      signal.throwIfAborted();
      const before = today - UNSETTLED_DAYS;
      const queries = (await this.catalog.eventsIn(shard)).map((event) => ({ event, before }));
      for (const history of await this.summaries.histories(shard, queries)) {
        if (history.days.length >= DAYS_PER_SUMMARY) await this.extend(shard, history, signal);
      }
    }
  }

  private async extend(
    shard: ShardKeys,
    { event, through, days }: History,
    signal: AbortSignal,
  ): Promise<void> {
    await this.summaries.dropWithdrawn(shard, event);
    let earlier = through;
    for (const block of chunksOf(days, DAYS_PER_SUMMARY)) {
      if (block.length < DAYS_PER_SUMMARY) return;
      if (!(await this.builder.build(shard, { event, earlier, through: block.at(-1)!, days: block }, signal)))
        return;
      earlier = block.at(-1);
    }
  }

  /** A write or an erasure may cut a check short. If they keep doing so, the summaries are withdrawn. */
  private async mend(shard: ShardKeys, event: string, signal: AbortSignal): Promise<void> {
    let earlier: Day | undefined;
    let failures = 0;
    while (failures < MAX_CHECKS) {
      const ends = (await this.summaries.endsOf(shard, event)).filter((end) => end > (earlier ?? -Infinity));
      if (ends.length === 0) return;
      const all = await this.catalog.daysIn(shard, event);
      for (const through of ends) {
        const days = all.filter((day) => day > (earlier ?? -Infinity) && day <= through);
        // After another program's backfill, new summaries at the usual distance serve better.
        if (days.length > 2 * DAYS_PER_SUMMARY)
          return this.summaries.withdrawAfter(shard, event, earlier ?? 0);
        if (!(await this.builder.mend(shard, { event, earlier, through, days }, signal))) break;
        earlier = through;
        failures = 0;
      }
      if (earlier === ends.at(-1)) return;
      failures++;
      await this.summaries.dropWithdrawn(shard, event);
    }
    await this.summaries.withdrawAfter(shard, event, earlier ?? 0);
  }
}
