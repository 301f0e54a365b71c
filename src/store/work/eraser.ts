import { Inject, Injectable } from '@nestjs/common';
import { randomUUID } from 'node:crypto';
import { LIMITS } from '../../config/limits';
import { Settings } from '../../config/settings';
import { UnavailableError } from '../../errors';
import { Keys, type ShardKeys } from '../base/keys';
import { Layout } from '../../users/layout';
import { chunksOf, groupBy } from '../../lists';
import { RedisConnection } from '../../redis/connection';
import { loadScript } from '../../redis/script';
import { Dictionary } from '../base/dictionary/dictionary';
import { KeyScanner } from '../base/catalog/scanner';
import { Shards } from '../base/catalog/shards';
import { RollupLock } from '../base/lock';
import { STORED_KINDS, type StoredKind } from '../kinds/kind';
import { Erasure, type Fence } from '../base/fence';

const RAISE = loadScript<string[] | null>(`${__dirname}/../erasure`, 'raise-fence');
const LIFT = loadScript<null>(`${__dirname}/../erasure`, 'lift-fence');

/** Some writes go through the whole fence, so this bounds their work. */
const MAX_FENCED_BITS = 5 * LIMITS.eraseIds;

/**
 * Erases offsets from every kind of stored set. It fences their bits, sweeps in short steps and
 * lifts the fence; so each racing write falls wholly before or after the erasure.
 */
@Injectable()
export class Eraser {
  constructor(
    private readonly redis: RedisConnection,
    private readonly keys: Keys,
    private readonly layout: Layout,
    private readonly shards: Shards,
    private readonly scanner: KeyScanner,
    private readonly lock: RollupLock,
    private readonly dictionary: Dictionary,
    private readonly settings: Settings,
    @Inject(STORED_KINDS) private readonly kinds: StoredKind[],
  ) {}

  async erase(offsets: readonly number[]): Promise<void> {
    const { interruptions } = this.redis;
    const byShard = groupBy(new Set(offsets), (offset) => this.layout.shardOf(offset));
    const shards = [...byShard.keys()].map((index) => this.keys.shard(index));
    // An unfinished erasure is found again through the list of shards.
    const existing = await this.shards.existing(shards);
    const bitsIn = ({ index }: ShardKeys): number[] =>
      byShard.get(index)!.map((offset) => this.layout.bitOf(offset));
    const token = randomUUID();
    // The lock only tells others that the erasure has an owner. If it is lost, they do the same work.
    await this.lock.ifFree(async () => {
      const fences = await this.shards.map((shard) => this.raise(shard, bitsIn(shard), token), existing);
      await this.finish(fences, interruptions, new AbortController().signal);
    }, this.keys.erasureLock(token));
  }

  /** Finishes erasures whose owner failed or was killed. Until then, their users' writes are dropped. */
  async finishAbandoned(signal: AbortSignal): Promise<void> {
    const tokens = (await this.fenced()).flatMap(({ entries }) => entries.map(([, token]) => token));
    await this.lock.withFree(
      new Set(tokens),
      (token) => this.keys.erasureLock(token),
      (taken) => this.takeOver(new Set(taken), signal),
    );
  }

  /** Finishes some erasures together. */
  private async takeOver(taken: ReadonlySet<string>, signal: AbortSignal): Promise<void> {
    if (taken.size === 0) return;

    const { interruptions } = this.redis;
    // Read again, since a lock is also free once its owner has finished.
    const fences = (await this.fenced()).map(({ shard, entries }) =>
      chunksOf(
        entries.filter(([, token]) => taken.has(token)),
        LIMITS.eraseIds,
      ).map((some): Fence => ({
        shard,
        bits: some.map(([bit]) => Number(bit)),
        tokens: some.map(([, token]) => token),
      })),
    );
    for (let round = 0; fences.some((own) => own[round]); round++) {
      await this.finish(
        fences.flatMap((own) => own[round] ?? []),
        interruptions,
        signal,
      );
    }
  }

  private fenced(): Promise<{ shard: ShardKeys; entries: [bit: string, token: string][] }[]> {
    return this.shards.map(async (shard) => ({
      shard,
      entries: Object.entries(await this.redis.run((client) => client.hgetall(shard.erasing))),
    }));
  }

  private async raise(shard: ShardKeys, bits: number[], token: string): Promise<Fence> {
    const tokens = await this.redis.script(RAISE, [shard.erasing], [token, MAX_FENCED_BITS, ...bits]);
    if (tokens) return { shard, bits, tokens };
    throw new UnavailableError('Too many users are being erased at once; try again shortly');
  }

  private async finish(fences: Fence[], interruptions: number, signal: AbortSignal): Promise<void> {
    if (fences.length === 0) return;
    const erasure = new Erasure(this.redis, fences, this.scanner.pass(signal));
    for (const kind of this.kinds) await kind.erase?.(erasure);
    // A failover may have undone a part of the sweep, or the fence itself.
    this.redis.checkUninterrupted(interruptions);
    for (const fence of fences) await this.lift(fence);
  }

  private async lift({ shard, bits, tokens }: Fence): Promise<void> {
    const offsets =
      this.settings.userIds === 'string' ? bits.map((bit) => this.layout.offsetOf(shard.index, bit)) : [];
    const entries = offsets.map((offset) => this.dictionary.entryOfOffset(offset));
    const args = bits.flatMap((bit, index) => [bit, tokens[index]!, entries[index]?.field ?? '']);
    await this.redis.script(LIFT, [shard.erasing, shard.leases, ...entries.map(({ key }) => key)], args);
  }
}
