import { groupBy } from '../../../lists';
import type { RedisConnection } from '../../../redis/connection';
import { loadScripts } from '../../../redis/script';
import type { Series } from '../../../sets/series';
import type { Shard } from '../../base/keys';
import { encodeRoaring, expandRoaring } from '../../base/roaring';
import {
  fieldOf,
  listPieces,
  namesIn,
  PIECE_BYTES,
  PIECE_OVERHEAD_BYTES,
  type PieceName,
  readPieces,
} from '../packed/pieces';
import lua from './packed-summaries.lua';

// Running unions of a series' packed days, so that "ever" and "first" read few pieces. They weigh at most half as
// much as the days. An edit deletes those that cover it; readers then use the days. Each piece is stored in one
// step, so they need no draft.

const SCRIPTS = loadScripts<{ store: 0 | 1 }>(lua);

const MIN_DAYS_PER_SUMMARY = 30;
/** A summary is kept only if the days that it replaces take this many times its bytes. */
const MIN_SAVING = 2;

/** Builds what is due for the series whose packed days have changed. */
export async function refreshPackedSummaries(
  redis: RedisConnection,
  shard: Shard,
  signal: AbortSignal,
): Promise<void> {
  const { interruptions } = redis;
  const unsummarised = shard.of('unsummarised');
  const counters = Object.entries(await redis.run((client) => client.hgetall(unsummarised))) as [
    Series,
    string,
  ][];
  for (const [series, counter] of counters) {
    const keys = { unsummarised, packedSummaries: shard.of('packedSummaries', series) };
    const store = async (field?: string, piece?: Buffer): Promise<boolean> => {
      // After a failover, the same counter can stand for other days.
      redis.checkUninterrupted(interruptions);
      return (await redis.script(SCRIPTS.store, keys, { series, counter, field, piece })) === 1;
    };
    let isCurrent = true;
    for await (const [name, summary] of dueSummaries(redis, shard, series, signal)) {
      if (!(isCurrent = await store(fieldOf(name), summary))) break;
    }
    if (isCurrent) await store();
  }
}

async function* dueSummaries(
  redis: RedisConnection,
  shard: Shard,
  series: Series,
  signal: AbortSignal,
): AsyncGenerator<[PieceName, Buffer]> {
  const hash = shard.of('packedSummaries', series);
  const summaries = await namesIn(redis, hash);
  for (const [number, days] of groupBy(await listPieces(redis, shard, series), (name) => name.number)) {
    signal.throwIfAborted();
    const last = summaries.findLast((name) => name.number === number);
    const later = days.filter(({ day }) => !last || day > last.day);
    if (later.length < MIN_DAYS_PER_SUMMARY) continue;
    const earlier = last && (await redis.run((client) => client.hgetBuffer(hash, fieldOf(last))));
    yield* summariesOf(earlier ?? undefined, readPieces(redis, shard.of('packed', series), later));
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
