import { Injectable } from '@nestjs/common';
import type { ShardKeys } from '../../base/keys';
import { groupBy } from '../../../lists';
import { RedisConnection } from '../../../redis/connection';
import { loadScript } from '../../../redis/script';
import { PackedPieces } from '../packed/pieces';
import { fieldOf, PIECE_BYTES, PIECE_OVERHEAD_BYTES, type PieceName } from '../../packed/piece';
import { expandRoaring } from '../../base/roaring';
import { encodeRoaring } from '../../packed/roaring.encoder';

const STORE = loadScript<0 | 1>(`${__dirname}/../../packed`, 'store-summary');

const MIN_DAYS_PER_SUMMARY = 30;
/** A summary is kept only if the days that it replaces take this many times its bytes. */
const MIN_SAVING = 2;

/**
 * Running unions of an event's packed days, so that "ever" and "first" read few pieces. They weigh at
 * most half as much as the days. An edit deletes those that cover it; readers then use the days.
 */
@Injectable()
export class PackedSummaries {
  constructor(
    private readonly redis: RedisConnection,
    private readonly pieces: PackedPieces,
  ) {}

  /** Builds what is due for the events whose packed days have changed. */
  async refresh(shard: ShardKeys, signal: AbortSignal): Promise<void> {
    const { interruptions } = this.redis;
    const counters = await this.redis.run((client) => client.hgetall(shard.unsummarised));
    for (const [event, counter] of Object.entries(counters)) {
      const keys = [shard.unsummarised, shard.packedSummaries(event)];
      const store = async (...piece: (string | Buffer)[]): Promise<boolean> => {
        // After a failover, the same counter can stand for other days.
        this.redis.checkUninterrupted(interruptions);
        return (await this.redis.script(STORE, keys, [event, counter, ...piece])) === 1;
      };
      let isCurrent = true;
      for await (const [name, summary] of this.due(shard, event, signal)) {
        if (!(isCurrent = await store(fieldOf(name), summary))) break;
      }
      if (isCurrent) await store();
    }
  }

  private async *due(
    shard: ShardKeys,
    event: string,
    signal: AbortSignal,
  ): AsyncGenerator<[PieceName, Buffer]> {
    const summaries = await this.pieces.namesIn(shard.packedSummaries(event));
    for (const [number, days] of groupBy(await this.pieces.list(shard, event), (name) => name.number)) {
      signal.throwIfAborted();
      const last = summaries.findLast((name) => name.number === number);
      const later = days.filter(({ day }) => !last || day > last.day);
      if (later.length < MIN_DAYS_PER_SUMMARY) continue;
      const earlier = last && (await this.pieces.readOne(shard.packedSummaries(event), last));
      yield* summariesOf(earlier ?? undefined, this.pieces.read(shard.packed(event), later));
    }
  }
}

async function* summariesOf(
  earlier: Buffer | undefined,
  later: AsyncIterable<[PieceName, Buffer][]>,
): AsyncGenerator<[PieceName, Buffer]> {
  const union = new Uint8Array(PIECE_BYTES);
  if (earlier) expandRoaring(earlier, 0, union);
  let [days, bytes, summary] = [0, 0, earlier];
  const isWorthIt = (): boolean => bytes >= MIN_SAVING * ((summary?.length ?? 0) + PIECE_OVERHEAD_BYTES);
  for await (const pieces of later) {
    for (const [name, piece] of pieces) {
      expandRoaring(piece, 0, union);
      bytes += piece.length + PIECE_OVERHEAD_BYTES;
      // A union only grows, so its last size tells when encoding it again cannot pay.
      if (++days < MIN_DAYS_PER_SUMMARY || !isWorthIt()) continue;
      summary = encodeRoaring(union)!;
      if (!isWorthIt()) continue;
      yield [name, summary];
      [days, bytes] = [0, 0];
    }
  }
}
