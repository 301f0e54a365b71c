import { randomUUID } from 'node:crypto';
import type { Day } from '../../../calendar/day';
import { UnavailableError } from '../../../errors';
import { type Stretch, usedLength } from '../../../evaluator/bits';
import { SCRATCH_TTL_MS } from '../../../evaluator/script-runner';
import { sumOf } from '../../../lists';
import { loadScripts } from '../../../redis/script';
import { AGAIN } from '../../../retry';
import type { Base } from '../../base/base';
import type { BitFinder } from '../../base/bit-finder';
import type { Erasure } from '../../base/fence';
import { type Shard, startOf } from '../../base/keys';
import { Lock } from '../../base/lock';
import type { Merge } from '../../base/merge';
import type { SavedRollup, SavedSegments } from '../saved-segments';
import { buildKey, type Recipe } from './draft';
import lua from './snapshots.lua';

const SCRIPTS = loadScripts<{
  begin: null;
  erase: 1;
  clearMerged: number | null;
  publish: 1 | null;
  delete: null;
}>(lua);

const MAX_ATTEMPTS = 3;

/** What a snapshot was built from. */
export interface Stamp {
  revision: string;
  day: Day;
}

interface StoredStamp extends Stamp {
  /** An empty set has no key, so the stamp says whether there must be one. */
  hasKey: boolean;
  /** How many users the key holds, so that a scrape reads no bitmap. Older releases did not note it. */
  size?: number;
}

/** What the shards hold of the snapshots. */
interface StoredSnapshots {
  /** Those that were begun and never finished are among them. */
  names: Set<string>;
  /** The shards in which a snapshot is missing, or is not what a build with this stamp would make. */
  staleShards: (name: string, wanted: Stamp) => Shard[];
  allShards: Shard[];
}

/** The keys of saved segments with `rollup`. */
export class Snapshots {
  constructor(
    private readonly base: Base,
    private readonly saved: SavedSegments,
  ) {}

  /** Lets one process at a time build a snapshot. */
  lockOf(name: string): Lock {
    return new Lock(this.base.redis, this.base.keys.of('snapshotLock', name));
  }

  /** Its key's name, without a shard's tag. */
  keyOf(name: string): string {
    return this.base.settings.keyPrefix + startOf('snapshot') + name;
  }

  async count(name: string): Promise<number> {
    const { redis, shards } = this.base;
    return sumOf(
      await shards.map((shard) => redis.run((client) => client.bitcount(shard.of('snapshot', name)))),
    );
  }

  /** Leaves out a snapshot that a shard lacks, or has from an earlier definition. One from an earlier day counts. */
  async sizes(): Promise<Map<string, number>> {
    const wanted = await this.saved.rollups();
    if (wanted.length === 0) return new Map();
    const byShard = await this.base.shards.map((shard) => this.sizesIn(shard, wanted));
    const totals = new Map<string, number>();
    for (const [index, { name }] of wanted.entries()) {
      const sizes = byShard.map((own) => own[index]);
      // A store without shards may have lost its data, so it gets no size rather than a zero.
      if (sizes.length > 0 && sizes.every((size) => size !== undefined)) totals.set(name, sumOf(sizes));
    }
    return totals;
  }

  /** Reads the stamps of all snapshots, or of the one that is named. */
  async stored(only?: string): Promise<StoredSnapshots> {
    const allShards = await this.base.shards.list();
    const stamps = await this.base.shards.map((shard) => this.stampsIn(shard, only), allShards);
    // A day up to the latest will do: it is the work of a replica whose clock passed midnight first.
    const isCurrent = (stamp: Stamp | undefined, wanted: Stamp): boolean =>
      stamp?.revision === wanted.revision &&
      stamp.day >= wanted.day &&
      stamp.day <= this.base.calendar.latestDay();
    return {
      names: new Set(stamps.flatMap((own) => [...own.keys()])),
      staleShards: (name, wanted) =>
        allShards.filter((_, index) => !isCurrent(stamps[index]!.get(name), wanted)),
      allShards,
    };
  }

  /** Replaces a snapshot in one shard by the bitmap that `fetch` computes. */
  async build(
    shard: Shard,
    name: string,
    stamp: Stamp,
    fetch: () => Promise<Stretch[]>,
    signal: AbortSignal,
  ): Promise<void> {
    const { redis } = this.base;
    const [snapshots, snapshot] = [shard.of('snapshots'), shard.of('snapshot', name)];
    const stored: StoredStamp = { ...stamp, hasKey: false };
    const recipe: Recipe<1> = {
      attempts: MAX_ATTEMPTS,
      async fill(draft) {
        const [keys, builder] = [draftKeys(shard, name), randomUUID()];
        draft.useNamedKeys(keys, builder);
        await redis.script(SCRIPTS.begin, { snapshots, ...keys }, { name, builder, ttl: SCRATCH_TTL_MS });
        const bitmap = bitmapOf(await fetch());
        stored.hasKey = bitmap.length > 0;
        return draft.write(bitmap);
      },
      publish: ({ keys, args }) =>
        redis.script(
          SCRIPTS.publish,
          { snapshots, ...keys, snapshot },
          { ...args, name, stamp: JSON.stringify(stored) },
        ),
    };
    if ((await buildKey(redis, shard, recipe, signal)) !== AGAIN) return;
    throw new UnavailableError('The snapshot was disturbed each time it was built; try again shortly');
  }

  async delete(name: string): Promise<void> {
    await this.base.shards.map((shard) =>
      this.base.redis.script(SCRIPTS.delete, keysOf(shard, name), { name }),
    );
  }

  /**
   * Runs after the kinds that questions read. A build that began earlier is told of the users, or
   * has published its snapshot before that is cleared; one that begins later finds them gone.
   */
  async erase(erasure: Erasure): Promise<void> {
    for (const [shard, names] of await this.namesIn(erasure.shards)) {
      for (const name of names) {
        await erasure.sweep(SCRIPTS.erase, shard, [name], () => ({
          keys: keysOf(shard, name),
          args: { name },
        }));
      }
    }
  }

  /** As `erase`, for the users of a merge. */
  async clearMerged(merge: Merge, finders: readonly BitFinder[]): Promise<void> {
    const byShard = await this.namesIn(finders.map(({ shard }) => shard));
    for (const { shard, bits } of finders) {
      await merge.changeBitmaps(new Map(byShard.get(shard)!.map((name) => [name, bits])), {
        shard,
        script: SCRIPTS.clearMerged,
        inputFor: (names) => ({
          keys: {
            snapshots: shard.of('snapshots'),
            bitmaps: names.map((name) => shard.of('snapshot', name)),
            builds: names.map((name) => draftKeys(shard, name).build),
            drafts: names.map((name) => draftKeys(shard, name).draft),
          },
          args: { names },
        }),
      });
    }
  }

  /** The snapshots that each shard may hold. Either list is enough, if the other is lost. */
  private async namesIn(all: Shard[]): Promise<Map<Shard, string[]>> {
    const { redis, shards } = this.base;
    const [rollups, listed] = await Promise.all([
      this.saved.rollups(),
      shards.map((shard) => redis.run((client) => client.hkeys(shard.of('snapshots'))), all),
    ]);
    const wanted = rollups.map(({ name }) => name);
    return new Map(all.map((shard, index) => [shard, [...new Set([...wanted, ...listed[index]!])]]));
  }

  private async sizesIn(shard: Shard, wanted: readonly SavedRollup[]): Promise<(number | undefined)[]> {
    const { redis } = this.base;
    const names = wanted.map(({ name }) => name);
    const stamps = await redis.run((client) => client.hmget(shard.of('snapshots'), ...names));
    return Promise.all(
      wanted.map(async ({ name, revision }, index) => {
        const [key, stamp] = [shard.of('snapshot', name), stampOf(stamps[index])];
        if (stamp?.revision !== revision) return undefined;
        if (!stamp.hasKey || stamp.size === 0) return 0;
        if (!(await redis.run((client) => client.exists(key)))) return undefined;
        return stamp.size ?? redis.run((client) => client.bitcount(key));
      }),
    );
  }

  /** A snapshot that was begun and never finished, or whose key is lost, has no stamp. */
  private async stampsIn(shard: Shard, only?: string): Promise<Map<string, Stamp | undefined>> {
    const { redis } = this.base;
    const unlessLost = async ([name, text]: [string, string]): Promise<[string, Stamp | undefined]> => {
      const stamp = stampOf(text);
      const isLost =
        stamp?.hasKey && !(await redis.run((client) => client.exists(shard.of('snapshot', name))));
      return [name, isLost ? undefined : stamp];
    };
    const entries = Object.entries(await redis.run((client) => client.hgetall(shard.of('snapshots'))));
    return new Map(await Promise.all(entries.filter(([name]) => name === (only ?? name)).map(unlessLost)));
  }
}

function stampOf(text: string | null | undefined): StoredStamp | undefined {
  return text ? (JSON.parse(text) as StoredStamp) : undefined;
}

function keysOf(shard: Shard, name: string): Record<'snapshots' | 'snapshot' | 'build' | 'draft', string> {
  return {
    snapshots: shard.of('snapshots'),
    snapshot: shard.of('snapshot', name),
    ...draftKeys(shard, name),
  };
}

function draftKeys(shard: Shard, name: string): { build: string; draft: string } {
  return { build: shard.of('snapshotBuild', name), draft: shard.of('snapshotDraft', name) };
}

/** Ends with the last byte that holds a user. */
function bitmapOf(stretches: readonly Stretch[]): Buffer {
  const last = stretches.findLast(({ bytes }) => usedLength(bytes) > 0);
  const bitmap = Buffer.alloc(last ? last.start + usedLength(last.bytes) : 0);
  for (const { start, bytes } of stretches) {
    if (start < bitmap.length) bitmap.set(bytes.subarray(0, bitmap.length - start), start);
  }
  return bitmap;
}
