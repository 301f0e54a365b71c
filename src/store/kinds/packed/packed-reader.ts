import { longestOf, type Source } from '../../../evaluator/plan';
import type { VirtualReader } from '../../../evaluator/virtual.sources';
import type { ShardKeys } from '../../base/keys';
import { chunksOf, groupBy } from '../../../lists';
import type { SliceRequest } from '../../../redis/slices';
import { visitInTurns } from '../../../turns';
import { PackedSource } from '../../packed/packed.source';
import { extentOf, PIECE_BITS, PIECE_BYTES, pieceNumberOf } from '../../packed/piece';
import type { PieceFetcher } from './piece-fetcher';
import type { PieceUnion } from '../../packed/piece.union';
import { roaringHas } from '../../base/roaring';

/** Each may need a bitmap of a piece. */
const COUNTED_AT_ONCE = 128;

/** Reads one query's packed days in one shard. It holds one million users of each source at a time. */
export class PackedReader implements VirtualReader {
  private readonly sources = new Map<string, PackedSource>();
  private held = { number: -1, unions: new Map<string, PieceUnion>() };

  constructor(
    private readonly fetcher: PieceFetcher,
    private readonly shard: ShardKeys,
  ) {}

  /** Equal events and names must mean equal pieces. */
  sourceOf(event: string, name: string, packed: PackedSource): Source {
    return this.add(
      {
        key: `${this.shard.packed(event)} ${name}`,
        keys: [...packed.keys].sort(),
        bytes: extentOf(packed.numbers),
      },
      packed,
    );
  }

  union(sources: readonly Source[]): Source {
    const packed = PackedSource.of(sources.map(({ key }) => this.sources.get(key)!));
    return this.add({ key: `packed union ${this.sources.size}`, bytes: longestOf(sources) }, packed);
  }

  async read(requests: readonly SliceRequest[]): Promise<number[]> {
    for (const { into } of requests) into.fill(0);
    const parts = requests.flatMap((request) => numbersIn(request).map((number) => ({ number, request })));
    for (const [number, own] of [...groupBy(parts, (part) => part.number)].sort(([a], [b]) => a - b)) {
      const unions = await this.hold(number, new Set(own.map(({ request }) => request.key)));
      await visitInTurns(own, undefined, ({ request }) =>
        unions.get(request.key)!.writeTo(request.start - number * PIECE_BYTES, request.into),
      );
    }
    return requests.map(({ into }) => into.length);
  }

  async count(sources: readonly Source[], signal: AbortSignal): Promise<number[]> {
    const counts = sources.map(() => 0);
    const parts = sources.flatMap(({ key }, index) => {
      const source = this.sources.get(key)!;
      return source.numbers.map((number) => ({ source, number, index }));
    });
    for (const chunk of chunksOf(parts, COUNTED_AT_ONCE)) {
      const counters = chunk.map(({ source, number }) => source.counterOf(number));
      await this.fetcher.fetch(
        counters.map(({ order }) => order),
        signal,
      );
      await visitInTurns(
        counters.entries(),
        signal,
        ([position, { count }]) => (counts[chunk[position]!.index]! += count()),
      );
    }
    return counts;
  }

  async probe(sources: readonly Source[], bits: readonly number[], signal: AbortSignal): Promise<string[]> {
    const rows = sources.map(() => new Uint8Array(bits.length));
    for (const [number, columns] of groupBy(bits.keys(), (column) => pieceNumberOf(bits[column]!))) {
      const orders = sources.map(({ key }, row) =>
        this.sources.get(key)!.orderFor(number, (piece) => {
          for (const column of columns)
            rows[row]![column] ||= Number(roaringHas(piece, bits[column]! % PIECE_BITS));
        }),
      );
      await this.fetcher.fetch(orders, signal);
    }
    return rows.map((row) => row.join(''));
  }

  private add(source: Source, packed: PackedSource): Source {
    this.sources.set(source.key, packed);
    return { ...source, reader: this, isVirtual: true };
  }

  private async hold(number: number, keys: Set<string>): Promise<Map<string, PieceUnion>> {
    const unions = new Map(this.held.number === number ? this.held.unions : []);
    const orders = [...keys].flatMap((key) => {
      if (unions.has(key)) return [];
      const { union, order } = this.sources.get(key)!.unionOf(number);
      unions.set(key, union);
      return order;
    });
    if (orders.length > 0) await this.fetcher.fetch(orders);
    this.held = { number, unions };
    return unions;
  }
}

/** The numbers of the pieces that a slice reaches into. */
function numbersIn({ start, into }: SliceRequest): number[] {
  const numbers = [];
  for (let number = Math.floor(start / PIECE_BYTES); number * PIECE_BYTES < start + into.length; number++) {
    numbers.push(number);
  }
  return numbers;
}
