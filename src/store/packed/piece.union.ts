import { PIECE_BYTES, PIECE_OVERHEAD_BYTES } from './piece';
import { expandRoaring } from '../base/roaring';

/** The union of some pieces with one number. It holds them as they are, until a bitmap is smaller. */
export class PieceUnion {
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
    else this.pieces.push(new Uint8Array(piece));
  }

  /** Writes the bits from byte `start` on into a slice, which is zero there. `start` may be negative. */
  writeTo(start: number, into: Uint8Array): void {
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
