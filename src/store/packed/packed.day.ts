import { hash } from 'node:crypto';
import type { EventDay } from '../../layout/day.pattern';
import type { ShardKeys } from '../base/keys';
import { sumOf } from '../../lists';
import type { Argument } from '../../redis/connection';
import { extentOf, PIECE_BITS, PIECE_BYTES, PIECE_OVERHEAD_BYTES } from './piece';
import { expandRoaring } from '../base/roaring';
import { encodeRoaring } from './roaring.encoder';

const workspace = new Uint8Array(PIECE_BYTES);

/**
 * The pieces of one day as they were read from a shard, and edits to them. A script stores the edits
 * only if those pieces are still as they were read, so an edit never undoes another's.
 */
export class PackedDay {
  /** Undefined deletes a piece. */
  private readonly edits = new Map<number, Buffer | undefined>();

  constructor(
    readonly shard: ShardKeys,
    readonly eventDay: EventDay,
    private readonly stored = new Map<number, Buffer | undefined>(),
  ) {}

  /** The numbers of the stored pieces. */
  get numbers(): number[] {
    return [...this.stored].flatMap(([number, piece]) => (piece ? number : []));
  }

  /** Whether the edited day takes at most half of a plain key, which has at least `plainBytes`. */
  halves(plainBytes: number): boolean {
    const pieces = [...new Map([...this.stored, ...this.edits]).values()];
    const bytes = sumOf(pieces.map((piece) => (piece ? piece.length + PIECE_OVERHEAD_BYTES : 0)));
    return 2 * bytes <= Math.max(plainBytes, extentOf(this.numbers));
  }

  /** Adds a stored piece's users to a bitmap of that piece. */
  expand(number: number, into: Uint8Array): void {
    const piece = this.stored.get(number);
    if (piece) expandRoaring(piece, 0, into);
  }

  replace(number: number, piece: Buffer | undefined): void {
    this.edits.set(number, piece);
  }

  /** The bits must lie in the piece with that number. */
  change(number: number, bits: readonly number[], isSet: boolean): void {
    this.expand(number, workspace.fill(0));
    for (const bit of bits) {
      const [index, mask] = [(bit % PIECE_BITS) >>> 3, 0x80 >>> (bit & 7)];
      workspace[index] = isSet ? workspace[index]! | mask : workspace[index]! & ~mask;
    }
    this.replace(number, encodeRoaring(workspace));
  }

  discardEdits(): void {
    this.edits.clear();
  }

  /** Hands the edits to a script, as lua/packed-day.lua reads them. They count as stored from then on. */
  takeEdits(): { keys: string[]; args: Argument[] } {
    const { shard } = this;
    const { event, day } = this.eventDay;
    const args: Argument[] = [event, day, this.edits.size];
    for (const [number, piece] of this.edits) {
      const earlier = this.stored.get(number);
      args.push(number, earlier ? hash('sha1', earlier) : '', piece ?? '');
      this.stored.set(number, piece);
    }
    this.discardEdits();
    const ofEvent = [shard.packed(event), shard.packedDays(event), shard.packedSummaries(event)];
    return { keys: [shard.events, shard.changes, shard.moves, shard.unsummarised, ...ofEvent], args };
  }
}
