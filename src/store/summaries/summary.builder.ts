import { Injectable } from '@nestjs/common';
import type { Day } from '../../calendar/day';
import type { ShardKeys } from '../base/keys';
import { chunksOf } from '../../lists';
import { RedisConnection } from '../../redis/connection';
import { loadScript } from '../../redis/script';
import { DayKeys } from '../days/day.keys';

/** Null if the history changed meanwhile. */
type Outcome = 'built' | 'same' | 'differs' | null;

const BUILD = loadScript<number | Outcome>(__dirname, 'build-summary');

/** Redis unites this many bytes in about a millisecond. */
const BYTES_PER_STEP = 8 * 1024 * 1024;
const MAX_DAYS_PER_STEP = 100;

/** What one summary is the union of: the summary that ends on `earlier`, and the days since. */
export interface Block {
  event: string;
  earlier?: Day;
  through: Day;
  days: Day[];
}

/** Builds a summary beside the one in use, in short steps. Replicas may do so at once. */
@Injectable()
export class SummaryBuilder {
  constructor(
    private readonly redis: RedisConnection,
    private readonly dayKeys: DayKeys,
  ) {}

  /** Returns false if the history changed meanwhile. */
  async build(shard: ShardKeys, block: Block, signal: AbortSignal): Promise<boolean> {
    return (await this.run(shard, block, false, signal)) === 'built';
  }

  /** As `build`, but a summary that is right already is left alone. */
  async mend(shard: ShardKeys, block: Block, signal: AbortSignal): Promise<boolean> {
    const outcome = await this.run(shard, block, true, signal);
    return outcome === 'same' || (outcome === 'differs' && this.build(shard, block, signal));
  }

  private async run(shard: ShardKeys, block: Block, isTrial: boolean, signal: AbortSignal): Promise<Outcome> {
    const { event, earlier, through } = block;
    const days = block.days.map((day) => ({ event, key: shard.day(event, day) }));
    const longest = Math.max(1, ...(await this.dayKeys.lengths(shard, days)));
    const steps = chunksOf(days, Math.min(MAX_DAYS_PER_STEP, Math.ceil(BYTES_PER_STEP / longest)));
    const lists = [shard.erasing, shard.events, shard.changes, shard.days(event), shard.summaries(event)];
    const summaries = [shard.summary(event, through), shard.summary(event, earlier ?? through)];

    let [counter, previous]: [number | undefined, string] = [undefined, shard.scratch()];
    for (let index = 0; ; index++) {
      signal.throwIfAborted();
      const draft = shard.scratch();
      const keys = [...lists, ...summaries, draft, previous, ...(steps[index] ?? []).map(({ key }) => key)];
      const step: string = JSON.stringify({ ...block, counter, isLast: index >= steps.length - 1, isTrial });
      const reply: number | Outcome = await this.redis.script(BUILD, keys, [step]);
      if (typeof reply !== 'number') return reply;
      [counter, previous] = [reply, draft];
    }
  }
}
