import pMap from 'p-map';
import type { ShardKeys } from '../../layout/keys';
import { chunksOf, groupBy } from '../../lists';
import type { SliceReader } from '../../redis/slices/slice.reader';
import { fieldOf, type PieceName } from './piece';
import { isRoaring, NOT_ROARING } from './roaring';

const PIECES_PER_READ = 32;
/** Redis sends the next pieces while this process works on some. */
const READS_AT_ONCE = 3;

/** Some pieces of an event, in the order of their days, and summaries that may stand for the first of them. */
export interface Part {
  event: string;
  pieces: readonly PieceName[];
  summaries?: readonly PieceName[];
}

/** Pieces that all have one number. `take` gets each in memory that the next one overwrites, and may get it twice. */
export interface Order extends Part {
  take: (piece: Uint8Array) => void;
}

interface Wanted {
  key: string;
  field: string;
  take: Order['take'];
}

/** Fetches the pieces of one shard for a question, many in each call. */
export class PieceFetcher {
  constructor(
    private readonly slices: SliceReader,
    private readonly shard: ShardKeys,
  ) {}

  async fetch(orders: readonly Order[], signal?: AbortSignal): Promise<void> {
    const summarised = await this.fetchSummaries(orders, signal);
    const wanted: Wanted[] = [];
    for (const order of orders) {
      const [key, through] = [this.shard.packed(order.event), summarised.get(order) ?? -Infinity];
      for (const name of order.pieces) {
        if (name.day > through) wanted.push({ key, field: fieldOf(name), take: order.take });
      }
    }
    await this.read(wanted, signal);
  }

  /** Returns the last day of each order's summary. One that was deleted meanwhile leaves its days to be read. */
  private async fetchSummaries(orders: readonly Order[], signal?: AbortSignal): Promise<Map<Order, number>> {
    const summarised = new Map<Order, number>();
    const wanted: Wanted[] = [];
    for (const order of orders) {
      const last = order.summaries?.findLast(({ number }) => number === order.pieces[0]!.number);
      if (!last) continue;
      const take = (piece: Uint8Array): void => {
        summarised.set(order, last.day);
        order.take(piece);
      };
      wanted.push({ key: this.shard.packedSummaries(order.event), field: fieldOf(last), take });
    }
    await this.read(wanted, signal);
    return summarised;
  }

  private async read(wanted: readonly Wanted[], signal?: AbortSignal): Promise<void> {
    const chunks = [...groupBy(wanted, ({ key }) => key).values()].flatMap((own) =>
      chunksOf(own, PIECES_PER_READ),
    );
    const readChunk = async (chunk: Wanted[]): Promise<void> => {
      signal?.throwIfAborted();
      const found = { damage: false };
      await this.slices.readFields(
        chunk[0]!.key,
        chunk.map(({ field }) => field),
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
