import type { Day } from '../../../calendar/day';
import { SCRATCH_TTL_MS } from '../../../evaluator/script-runner';
import type { RedisConnection } from '../../../redis/connection';
import { loadScripts, type ScriptInput } from '../../../redis/script';
import { AGAIN, tryUpTo } from '../../../retry';
import type { Series } from '../../../sets/series';
import type { Shard } from '../../base/keys';
import lua from './draft.lua';

const SCRIPTS = loadScripts<{ fold: [bytes: number, counter: number] | null; write: 1 | null }>(lua);

const BYTES_PER_SCRIPT = 256 * 1024;

/** How one derived key is built. */
export interface Recipe<Outcome> {
  attempts: number;
  /** Fills the draft, in steps that are short enough not to hold up Redis. Returns false if it was lost or outdated. */
  fill: (draft: Draft) => Promise<boolean>;
  /** One script that checks the draft with `is_draft_good` of draft.lua, and publishes the key. It returns nil if it cannot. */
  publish: (draft: Required<ScriptInput>) => Promise<Outcome | null>;
}

/**
 * The one way to build a derived key: draft, check, publish. The key in use stays until its replacement is whole,
 * so a build may stop at any step. Returns `AGAIN` if every attempt was disturbed.
 */
export function buildKey<Outcome>(
  redis: RedisConnection,
  shard: Shard,
  { attempts, fill, publish }: Recipe<Outcome>,
  signal?: AbortSignal,
): Promise<Outcome | typeof AGAIN> {
  return tryUpTo(attempts, async () => {
    const draft = new Draft(redis, shard, signal);
    try {
      signal?.throwIfAborted();
      if (!(await fill(draft))) return AGAIN;
      signal?.throwIfAborted();
      return (await publish(draft.input)) ?? AGAIN;
    } finally {
      draft.discard();
    }
  });
}

/** A bitmap that is being built. It expires if its builder dies. */
class Draft {
  private keys: { draft?: string; build?: string } = {};
  private args: { draftBytes?: number; builder?: string; draftedSince?: number; draftedDays?: Day[] } = {};

  constructor(
    private readonly redis: RedisConnection,
    private readonly shard: Shard,
    private readonly signal?: AbortSignal,
  ) {}

  /** What `is_draft_good` needs. */
  get input(): Required<ScriptInput> {
    return { keys: this.keys, args: this.args };
  }

  /** Folds a series' days inside Redis, with one script for each step. A trial leaves no trace on replicas. */
  async fold(
    series: Series,
    steps: readonly Day[][],
    how: { operator: 'AND' | 'OR'; isTrial?: boolean },
  ): Promise<boolean> {
    const { redis, shard } = this;
    for (const days of steps) {
      this.signal?.throwIfAborted();
      // A new name for each step, since a fold cannot write to one of its own sources.
      const next = shard.scratch();
      const keys = {
        changes: shard.of('changes'),
        next,
        days: days.map((day) => shard.day(series, day)),
        ...this.keys,
      };
      const reply = await redis.script(SCRIPTS.fold, keys, {
        series,
        ...how,
        ttl: SCRATCH_TTL_MS,
        ...this.args,
      });
      if (reply === null) return false;
      const [draftBytes, counter] = reply;
      const { draftedSince = counter, draftedDays = [] } = this.args;
      this.keys = { draft: next };
      this.args = { draftBytes, draftedSince, draftedDays: [...draftedDays, ...days] };
    }
    return true;
  }

  /** Takes keys with fixed names, by which an erasure finds the draft. `build` is a list that begins with `builder`. */
  useNamedKeys(keys: { build: string; draft: string }, builder: string): void {
    [this.keys, this.args] = [keys, { builder }];
  }

  /** Writes a bitmap that this process has computed, after `useNamedKeys`. */
  async write(bitmap: Buffer): Promise<boolean> {
    this.args.draftBytes = bitmap.length;
    for (let start = 0; start < bitmap.length; start += BYTES_PER_SCRIPT) {
      this.signal?.throwIfAborted();
      const stretch = { start, bytes: bitmap.subarray(start, start + BYTES_PER_SCRIPT), ttl: SCRATCH_TTL_MS };
      if (!(await this.redis.script(SCRIPTS.write, this.keys, { ...this.args, ...stretch }))) return false;
    }
    return true;
  }

  /** Nothing waits for this, since Redis may be frozen. If it fails, the keys expire. */
  discard(): void {
    const keys = Object.values(this.keys);
    if (keys.length > 0) void this.redis.run((client) => client.unlink(keys)).catch(() => undefined);
  }
}
