import { longestOf, type Source } from '../../../evaluator/plan';
import type { VirtualReader } from '../../../evaluator/virtual-sources';
import { chunksOf, entryOf, groupBy } from '../../../lists';
import type { SliceRequest } from '../../../redis/slices';
import { flatMapInTurns, forEachInTurns } from '../../../turns';
import { countRoaring, expandRoaring, roaringHas } from '../../base/roaring';
import type { Order, Part, PieceFetcher } from './piece-fetcher';
import { extentOf, PIECE_BITS, PIECE_BYTES, PIECE_OVERHEAD_BYTES, pieceNumberOf } from './pieces';

/** Each may need a bitmap of a piece. */
const COUNTED_AT_ONCE = 128;

/** Reads one query's packed days in one shard. It holds one million users of each source at a time. */
export class PackedReader implements VirtualReader {
  private readonly sources = new Map<string, PackedSource>();
  private held = { number: -1, unions: new Map<string, PieceUnion>() };

  constructor(private readonly fetcher: PieceFetcher) {}

  /** Equal names must mean equal pieces. */
  sourceOf(key: string, packed: PackedSource): Source {
    return this.add({ key, keys: [...packed.keys].sort(), bytes: extentOf(packed.numbers) }, packed);
  }

  union(sources: readonly Source[]): Source {
    const packed = PackedSource.of(sources.map(({ key }) => this.sources.get(key)!));
    return this.add({ key: `packed union ${this.sources.size}`, bytes: longestOf(sources) }, packed);
  }

  async read(requests: readonly SliceRequest[]): Promise<number[]> {
    const byNumber = new Map<number, SliceRequest[]>();
    await forEachInTurns(requests, undefined, (request) => {
      for (const number of numbersIn(request)) entryOf(byNumber, number, Array).push(request);
    });
    for (const [number, own] of [...byNumber].sort(([a], [b]) => a - b)) {
      const unions = await this.hold(number, own);
      await forEachInTurns(own, undefined, ({ key, start, into }) =>
        unions.get(key)!.writeTo(start - number * PIECE_BYTES, into),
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
      await forEachInTurns(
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

  private async hold(number: number, requests: readonly SliceRequest[]): Promise<Map<string, PieceUnion>> {
    const held = this.held.number === number ? this.held.unions : undefined;
    if (held && requests.every(({ key }) => held.has(key))) return held;
    const unions = new Map(held);
    const orders = await flatMapInTurns(requests, ({ key }) => {
      if (unions.has(key)) return [];
      const { union, order } = this.sources.get(key)!.unionOf(number);
      unions.set(key, union);
      return [order];
    });
    await this.fetcher.fetch(orders);
    this.held = { number, unions };
    return unions;
  }
}

/** The pieces whose union is one source of a question. */
export class PackedSource {
  /** The hashes that hold them. */
  readonly keys = new Set<string>();
  lastDay = -Infinity;
  private readonly byNumber = new Map<number, { parts: Part[]; pieces: number }>();

  static of(sources: readonly PackedSource[]): PackedSource {
    const union = new PackedSource();
    for (const source of sources) {
      for (const [number, { parts, pieces }] of source.byNumber) union.include(number, parts, pieces);
    }
    return union;
  }

  get numbers(): number[] {
    return [...this.byNumber.keys()];
  }

  add(key: string, part: Part): void {
    this.keys.add(key);
    this.lastDay = Math.max(this.lastDay, part.pieces.at(-1)!.day);
    const groups = groupBy(part.pieces, ({ number }) => number);
    for (const [number, pieces] of groups)
      this.include(number, [groups.size > 1 ? { ...part, pieces } : part], pieces.length);
  }

  orderFor(number: number, take: Order['take']): Order {
    return { parts: this.byNumber.get(number)?.parts ?? [], take };
  }

  /** An empty union, and the order that fills it. */
  unionOf(number: number): { union: PieceUnion; order: Order } {
    const union = new PieceUnion(this.piecesIn(number));
    return { union, order: this.orderFor(number, (piece) => union.add(piece)) };
  }

  /** An order, and what gives the number of users once it is fetched. */
  counterOf(number: number): { count: () => number; order: Order } {
    if (this.piecesIn(number) > 1) {
      const { union, order } = this.unionOf(number);
      return { count: () => union.count(), order };
    }
    let count = 0;
    return { count: () => count, order: this.orderFor(number, (piece) => (count = countRoaring(piece))) };
  }

  private piecesIn(number: number): number {
    return this.byNumber.get(number)?.pieces ?? 0;
  }

  private include(number: number, parts: readonly Part[], pieces: number): void {
    const own = this.byNumber.get(number) ?? { parts: [], pieces: 0 };
    this.byNumber.set(number, own);
    for (const part of parts) own.parts.push(part);
    own.pieces += pieces;
  }
}

/** The union of some pieces with one number. It holds them as they are, until a bitmap is smaller. */
class PieceUnion {
  private pieces: Uint8Array[] = [];
  private bytes = 0;
  private bitmap?: Uint8Array;

  /** `expected` is about how many pieces will be added. */
  constructor(private readonly expected: number) {}

  add(piece: Uint8Array): void {
    this.bytes += piece.length + PIECE_OVERHEAD_BYTES;
    const likelyBytes = (this.bytes * this.expected) / (this.pieces.length + 1);
    if (!this.bitmap && likelyBytes > PIECE_BYTES) this.expand();
    if (this.bitmap) expandRoaring(piece, 0, this.bitmap);
    // Small Buffers share their memory, and so cost the garbage collector far less than arrays of their own.
    else this.pieces.push(Buffer.from(piece));
  }

  /** Writes the bits from byte `start` on over the part of a slice that the piece covers. `start` may be negative. */
  writeTo(start: number, into: Uint8Array): void {
    // Cleared just now, the slice is in the processor's cache when its bits are set.
    into.fill(0, Math.max(0, -start), PIECE_BYTES - start);
    for (const piece of this.pieces) expandRoaring(piece, start, into);
    if (this.bitmap)
      into.set(this.bitmap.subarray(Math.max(0, start), start + into.length), Math.max(0, -start));
  }

  count(): number {
    const words = new Int32Array((this.bitmap ?? this.expand()).buffer);
    let count = 0;
    for (let index = 0; index < words.length; index++) {
      const word = words[index]!;
      const pairs = word - ((word >>> 1) & 0x55_55_55_55);
      const nibbles = (pairs & 0x33_33_33_33) + ((pairs >>> 2) & 0x33_33_33_33);
      count += Math.imul((nibbles + (nibbles >>> 4)) & 0x0f_0f_0f_0f, 0x01_01_01_01) >>> 24;
    }
    return count;
  }

  private expand(): Uint8Array {
    const bitmap = new Uint8Array(PIECE_BYTES);
    this.writeTo(0, bitmap);
    this.pieces = [];
    return (this.bitmap = bitmap);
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
