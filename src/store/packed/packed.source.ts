import { groupBy, sumOf } from '../../lists';
import type { Order, Part } from './piece.fetcher';
import { PieceUnion } from './piece.union';
import { countRoaring } from './roaring';

/** The pieces whose union is one source of a question. */
export class PackedSource {
  private grouped?: Map<number, Part[]>;

  constructor(readonly parts: readonly Part[]) {}

  get numbers(): number[] {
    return [...this.byNumber.keys()];
  }

  ordersFor(number: number, take: Order['take']): Order[] {
    return (this.byNumber.get(number) ?? []).map((part) => ({ ...part, take }));
  }

  /** An empty union, and the orders that fill it. */
  unionOf(number: number): { union: PieceUnion; orders: Order[] } {
    const union = new PieceUnion(this.piecesIn(number));
    return { union, orders: this.ordersFor(number, (piece) => union.add(piece)) };
  }

  /** Some orders, and what gives the number of users once they are fetched. */
  counterOf(number: number): { count: () => number; orders: Order[] } {
    if (this.piecesIn(number) > 1) {
      const { union, orders } = this.unionOf(number);
      return { count: () => union.count(), orders };
    }
    let count = 0;
    return { count: () => count, orders: this.ordersFor(number, (piece) => (count = countRoaring(piece))) };
  }

  private piecesIn(number: number): number {
    return sumOf((this.byNumber.get(number) ?? []).map(({ pieces }) => pieces.length));
  }

  /** Made on first use, since most sources are only ever part of a union. */
  private get byNumber(): Map<number, Part[]> {
    if (this.grouped) return this.grouped;
    const split = this.parts.flatMap((part) =>
      [...groupBy(part.pieces, ({ number }) => number).values()].map((pieces) => ({ ...part, pieces })),
    );
    return (this.grouped = groupBy(split, ({ pieces }) => pieces[0]!.number));
  }
}
