import { groupBy } from '../../lists';
import type { Order, Part } from '../kinds/packed/piece-fetcher';
import { PieceUnion } from './piece.union';
import { countRoaring } from '../base/roaring';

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
