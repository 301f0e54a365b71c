import type { ShardKeys } from './keys';
import { chunksOf } from '../../lists';
import type { Argument, RedisConnection } from '../../redis/connection';
import { loadScript, type Script } from '../../redis/script';
import type { Pass } from './catalog/scanner';

const ERASE_BITMAPS = loadScript<number>(`${__dirname}/../erasure`, 'erase-bitmaps');

/** At most this many keys are named to a script, which works on as many as it has time for. */
const MAX_KEYS_PER_SCRIPT = 200;
/** Clearing more from even one key would keep logins waiting for milliseconds. */
const BITS_PER_SCRIPT = 250;

/** The keys and arguments that follow the fence and the bits. */
type Call = { keys: readonly string[]; args?: readonly Argument[] };

/**
 * An erasure that is under way. Its users' bits are fenced, so no write sets them again: a kind
 * only has to clear what it holds now, in as many steps as it likes.
 */
export class Erasure implements Pass {
  readonly shards: ShardKeys[];
  readonly signal: AbortSignal;
  readonly otherKeys: Pass['otherKeys'];

  constructor(
    private readonly redis: RedisConnection,
    private readonly fences: readonly Fence[],
    { signal, otherKeys }: Pass,
  ) {
    [this.signal, this.otherKeys] = [signal, otherKeys];
    this.shards = fences.map(({ shard }) => shard);
  }

  /** Up to 1,000. A script must clear only those that are still fenced. */
  bitsIn(shard: ShardKeys): readonly number[] {
    return this.fences.find((fence) => fence.shard.index === shard.index)!.bits;
  }

  /** For a kind that clears bits outside a script: it asks this after it has read what it will change. */
  async stillFencedIn(shard: ShardKeys): Promise<number[]> {
    const bits = this.bitsIn(shard);
    const tokens = await this.redis.run((client) => client.hmget(shard.erasing, ...bits.map(String)));
    return bits.filter((_, index) => tokens[index] !== null);
  }

  /** Clears the users from plain bitmaps, and shrinks them. */
  clear(shard: ShardKeys, bitmaps: readonly string[]): Promise<void> {
    return this.sweep(ERASE_BITMAPS, shard, bitmaps, (keys) => ({ keys }));
  }

  /** Runs a script that is built on lua/sweep.lua until it has done all the items. */
  async sweep<Item>(
    script: Script<number>,
    shard: ShardKeys,
    items: readonly Item[],
    callFor: (some: Item[]) => Call,
  ): Promise<void> {
    for (const someBits of chunksOf(this.bitsIn(shard), BITS_PER_SCRIPT)) {
      const bits = JSON.stringify(someBits.map(String));
      for (let done = 0, count = MAX_KEYS_PER_SCRIPT; done < items.length; done += count) {
        this.signal.throwIfAborted();
        const { keys, args = [] } = callFor(
          items.slice(done, done + Math.min(2 * count, MAX_KEYS_PER_SCRIPT)),
        );
        count = await this.redis.script(script, [shard.erasing, ...keys], [bits, ...args]);
      }
    }
  }
}

/** Some fenced bits of one shard. A bit's token names the erasure that fenced it. */
export interface Fence {
  shard: ShardKeys;
  bits: readonly number[];
  tokens: readonly string[];
}
