import pMap from 'p-map';
import { chunksOf, entryOf } from '../../../lists';
import type { SliceReader } from '../../../redis/slices';
import type { Series } from '../../../sets/series';
import { forEachInTurns } from '../../../turns';
import type { Shard } from '../../base/keys';
import { isRoaring, NOT_ROARING } from '../../base/roaring';
import { fieldOf, type PieceName } from './pieces';

const PIECES_PER_FETCH = 32;
/** Redis sends the next pieces while this process works on some. */
const READS_AT_ONCE = 3;

/** Some pieces of a series, in the order of their days, and summaries that may stand for the first of them. */
export interface Part {
  series: Series;
  pieces: readonly PieceName[];
  summaries?: readonly PieceName[];
}

/** In each part, all pieces have one number. `take` gets each in memory that the next one overwrites, and may get it twice. */
export interface Order {
  parts: readonly Part[];
  take: (piece: Uint8Array) => void;
}

interface PieceRequest {
  name: PieceName;
  take: Order['take'];
}

function* partsOf(orders: readonly Order[]): Generator<[Part, Order]> {
  for (const order of orders) for (const part of order.parts) yield [part, order];
}

/** Fetches the pieces of one shard for a question, many in each call. */
export class PieceFetcher {
  constructor(
    private readonly slices: SliceReader,
    private readonly shard: Shard,
  ) {}

  async fetch(orders: readonly Order[], signal?: AbortSignal): Promise<void> {
    const summarised = await this.fetchSummaries(orders, signal);
    const wanted = new Map<Series, PieceRequest[]>();
    await forEachInTurns(partsOf(orders), signal, ([part, { take }]) => {
      const through = summarised.get(part) ?? -Infinity;
      for (const name of part.pieces)
        if (name.day > through) entryOf(wanted, part.series, Array).push({ name, take });
    });
    await this.read(wanted, (series) => this.shard.of('packed', series), signal);
  }

  /** Returns the last day of each part's summary. One that was deleted meanwhile leaves its days to be read. */
  private async fetchSummaries(orders: readonly Order[], signal?: AbortSignal): Promise<Map<Part, number>> {
    const summarised = new Map<Part, number>();
    const wanted = new Map<Series, PieceRequest[]>();
    await forEachInTurns(partsOf(orders), signal, ([part, order]) => {
      const name = part.summaries?.findLast(({ number }) => number === part.pieces[0]!.number);
      if (!name) return;
      const take = (piece: Uint8Array): void => {
        summarised.set(part, name.day);
        order.take(piece);
      };
      entryOf(wanted, part.series, Array).push({ name, take });
    });
    await this.read(wanted, (series) => this.shard.of('packedSummaries', series), signal);
    return summarised;
  }

  private async read(
    wanted: Map<Series, PieceRequest[]>,
    keyOf: (series: Series) => string,
    signal?: AbortSignal,
  ): Promise<void> {
    const chunks = [...wanted].flatMap(([series, own]) =>
      chunksOf(own, PIECES_PER_FETCH).map((chunk) => ({ series, chunk })),
    );
    const readChunk = async ({ series, chunk }: (typeof chunks)[number]): Promise<void> => {
      signal?.throwIfAborted();
      const found = { damage: false };
      await this.slices.readFields(
        keyOf(series),
        chunk.map(({ name }) => fieldOf(name)),
        (index, piece) => {
          found.damage ||= !isRoaring(piece);
          if (!found.damage) chunk[index]!.take(piece);
        },
      );
      if (found.damage) throw new Error(NOT_ROARING);
    };
    await pMap(chunks, readChunk, { concurrency: READS_AT_ONCE });
  }
}
