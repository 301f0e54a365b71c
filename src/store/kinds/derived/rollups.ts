import { type Day, daysOf } from '../../../calendar/day';
import { bitsOfScan, type ScanReply } from '../../../evaluator/bits';
import { SCRIPT_WORK_BYTES } from '../../../evaluator/costs';
import { chunksOf, sumOf } from '../../../lists';
import { loadScripts, type ScriptArgs, type ScriptInput, type ScriptKeys } from '../../../redis/script';
import { AGAIN } from '../../../retry';
import { type Rollup, ROLLUP_NAMES } from '../../../sets/rollups';
import { seriesOf } from '../../../sets/series';
import type { Base } from '../../base/base';
import type { Erasure } from '../../base/fence';
import type { Shard } from '../../base/keys';
import { Lock } from '../../base/lock';
import { checkKept, type FirstKeptDay } from '../earlier/first-kept-day';
import { buildKey } from './draft';
import lua from './rollups.lua';

/** `outrun`: the key holds the window of a replica whose clock passed midnight first, and was left alone. */
type BuildOutcome = 'built' | 'current' | 'outrun';

const SCRIPTS = loadScripts<{
  read: [isCurrent: 0 | 1, count: number, computedAt: string | null];
  scan: ScanReply | null;
  publish: BuildOutcome | number | null;
}>(lua);

const MAX_STEPPED_ATTEMPTS = 3;

interface RollupState {
  isCurrent: boolean;
  /** Right only if the rollup is current. */
  count: number;
  computedAt: string | null;
}

/** The two built-in rollups, built with BITOP. A key counts only while its stamp matches its window and the days' counters. */
export class Rollups {
  /** Lets one replica at a time run them. */
  readonly lock: Lock;

  constructor(
    private readonly base: Base,
    private readonly firstKeptDay: FirstKeptDay,
  ) {
    this.lock = new Lock(base.redis, base.keys.of('runLock'));
  }

  async state(rollup: Rollup): Promise<RollupState> {
    const [parts, mayBeCurrent] = await Promise.all([
      this.base.shards.map((shard) =>
        this.base.redis.script(SCRIPTS.read, keysOf(shard, rollup), windowOf(rollup)),
      ),
      this.mayBeCurrent(rollup),
    ]);
    const times = parts.flatMap(([, , computedAt]) => computedAt ?? []).sort();
    return {
      isCurrent: mayBeCurrent && parts.every(([isCurrent]) => isCurrent),
      count: sumOf(parts.map(([, count]) => count)),
      computedAt: times.at(-1) ?? null,
    };
  }

  /** The first bits of a rollup in one shard; undefined if its key is not current there. */
  async firstBits(
    rollup: Rollup,
    shard: Shard,
    fromBit: number,
    limit: number,
  ): Promise<number[] | undefined> {
    const [reply, mayBeCurrent] = await Promise.all([
      this.base.redis.binaryScript(SCRIPTS.scan, keysOf(shard, rollup), {
        ...windowOf(rollup),
        fromBit,
        limit,
      }),
      this.mayBeCurrent(rollup),
    ]);
    return reply && mayBeCurrent ? bitsOfScan(reply, fromBit, limit) : undefined;
  }

  /** Builds the rollup in the shards where it is not current, or in all. Returns each shard's outcome. */
  async build(rollup: Rollup, scope: 'stale' | 'all'): Promise<BuildOutcome[]> {
    checkKept(rollup.from, await this.firstKeptDay.read());
    return this.base.shards.map((shard) => this.buildIn(shard, rollup, scope === 'all'));
  }

  async erase(erasure: Erasure): Promise<void> {
    for (const shard of erasure.shards)
      await erasure.clear(
        shard,
        ROLLUP_NAMES.map((name) => shard.rollup(name)),
      );
  }

  /** One script builds a small rollup. Long days are folded a few at a time, so that Redis serves others between. */
  private async buildIn(shard: Shard, rollup: Rollup, isForced: boolean): Promise<BuildOutcome> {
    const { redis, calendar } = this.base;
    const [series, days, { operator }] = [seriesOf(rollup.event), daysOf(rollup), rollup];
    const publish = (
      latest: Day[],
      { keys, args }: Partial<ScriptInput>,
    ): Promise<BuildOutcome | number | null> =>
      redis.script(
        SCRIPTS.publish,
        { ...keysOf(shard, rollup), ...keys, latest: latest.map((day) => shard.day(series, day)) },
        {
          ...windowOf(rollup),
          operator,
          isForced,
          computedAt: calendar.timestamp(),
          latestDay: calendar.latestDay(),
          ...args,
        },
      );

    const longest = await publish(days, { args: { maxBytes: SCRIPT_WORK_BYTES } });
    if (typeof longest !== 'number') return longest!;

    // The latest days come last, so the usual late write, to yesterday, does not outdate the draft.
    const daysPerStep = Math.max(1, Math.floor(SCRIPT_WORK_BYTES / longest) - 1);
    const stepped = await buildKey(redis, shard, {
      attempts: MAX_STEPPED_ATTEMPTS,
      fill: (draft) => draft.fold(series, chunksOf(days.slice(0, -daysPerStep), daysPerStep), { operator }),
      publish: (draft) => publish(days.slice(-daysPerStep), draft),
    });
    // If the older days keep changing, as during an import, one long script is better than no rollup.
    return (stepped === AGAIN ? await publish(days, {}) : stepped) as BuildOutcome;
  }

  /** A stamp knows neither of dropped days, nor of what other programs wrote before the start. */
  private async mayBeCurrent({ from }: Rollup): Promise<boolean> {
    return !this.base.firstRepair.isRunning && from >= ((await this.firstKeptDay.read()) ?? from);
  }
}

function keysOf(shard: Shard, { name, event }: Rollup): ScriptKeys {
  return {
    rollup: shard.rollup(name),
    stamp: shard.of('stamp', name),
    changes: shard.of('changes'),
    packedList: shard.of('packedList', seriesOf(event)),
  };
}

function windowOf({ event, from, to }: Rollup): ScriptArgs {
  return { series: seriesOf(event), from, to };
}
