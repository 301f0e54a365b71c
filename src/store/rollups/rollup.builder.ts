import type { Calendar } from '../../calendar/calendar';
import { type Day, daysOf } from '../../calendar/day';
import { SCRIPT_WORK_BYTES } from '../../evaluator/script.runner';
import type { ShardKeys } from '../base/keys';
import { chunksOf } from '../../lists';
import type { RedisConnection } from '../../redis/connection';
import { loadScript } from '../../redis/script';
import { keysOf, windowOf } from './rollup.arguments';
import type { Rollup } from '../../sets/rollups';

/** `outrun`: the key holds the window of a replica whose clock passed midnight first, and was left alone. */
export type BuildOutcome = 'built' | 'current' | 'outrun';
type Reply = BuildOutcome | 'outdated' | number;

const BUILD = loadScript<Reply>(__dirname, 'build-rollup');
const FOLD = loadScript<number | null>(__dirname, 'fold-days');

const DRAFT_TTL_MS = 60_000;
const MAX_STEPPED_ATTEMPTS = 3;

/** See lua/build-rollup.lua. */
interface BuildOptions {
  isForced: boolean;
  maxBytes?: number;
  draft?: { bytes: number; through: Day; since: number };
}

/** Builds the rollups' keys with BITOP. Long days are folded a few at a time, so that Redis serves others between. */
export class RollupBuilder {
  constructor(
    private readonly redis: RedisConnection,
    private readonly calendar: Calendar,
  ) {}

  /** Leaves a key that is current alone, unless forced. */
  async build(shard: ShardKeys, rollup: Rollup, isForced: boolean): Promise<BuildOutcome> {
    const days = dayKeys(shard, rollup, daysOf(rollup));
    const longest = await this.finish(shard, rollup, days, { isForced, maxBytes: SCRIPT_WORK_BYTES });
    if (typeof longest !== 'number') return longest as BuildOutcome;
    for (let attempt = 0; attempt < MAX_STEPPED_ATTEMPTS; attempt++) {
      const outcome = await this.inSteps(
        shard,
        rollup,
        Math.max(1, Math.floor(SCRIPT_WORK_BYTES / longest) - 1),
      );
      if (outcome !== 'outdated') return outcome as BuildOutcome;
    }
    // The window's older days keep changing, as during an import. One long script is better than no rollup.
    return (await this.finish(shard, rollup, days, { isForced })) as BuildOutcome;
  }

  /** The latest days come last, so the usual late write, to yesterday, does not outdate the draft. */
  private async inSteps(shard: ShardKeys, rollup: Rollup, daysPerStep: number): Promise<Reply> {
    const [, top = 0] = await this.redis.run((client) => client.zrange(shard.changes, -1, -1, 'WITHSCORES'));
    const [older, latest] = [daysOf(rollup).slice(0, -daysPerStep), daysOf(rollup).slice(-daysPerStep)];
    let draft: { key: string; bytes: number } | undefined;
    try {
      for (const days of chunksOf(older, daysPerStep)) {
        const key = shard.scratch();
        const keys = [key, ...dayKeys(shard, rollup, days), ...(draft ? [draft.key] : [])];
        const bytes = await this.redis.script(FOLD, keys, [
          rollup.operator,
          DRAFT_TTL_MS,
          ...(draft ? [draft.bytes] : []),
        ]);
        if (bytes === null) return 'outdated';
        draft = { key, bytes };
      }
      return await this.finish(shard, rollup, [draft!.key, ...dayKeys(shard, rollup, latest)], {
        isForced: true,
        draft: { bytes: draft!.bytes, through: older.at(-1)!, since: Number(top) },
      });
    } finally {
      // If this fails, the draft expires.
      if (draft) await this.redis.run((client) => client.del(draft!.key)).catch(() => undefined);
    }
  }

  private finish(shard: ShardKeys, rollup: Rollup, sources: string[], options: BuildOptions): Promise<Reply> {
    const build = {
      ...options,
      operator: rollup.operator,
      computedAt: this.calendar.timestamp(),
      latestDay: this.calendar.latestDay(),
    };
    return this.redis.script(
      BUILD,
      [...keysOf(shard, rollup), ...sources],
      [...windowOf(rollup), JSON.stringify(build)],
    );
  }
}

const dayKeys = (shard: ShardKeys, { event }: Rollup, days: readonly Day[]): string[] =>
  days.map((day) => shard.day(event, day));
