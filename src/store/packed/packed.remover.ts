import { Injectable } from '@nestjs/common';
import type { DayRange } from '../../calendar/day';
import type { EventDay } from '../../layout/day.pattern';
import type { ShardKeys } from '../base/keys';
import { groupBy } from '../../lists';
import type { Erasure } from '../base/fence';
import { PackedPieces } from '../kinds/packed/pieces';
import { numbersByDay, PIECE_BITS, pieceNumberOf } from './piece';
import { roaringHas } from '../base/roaring';

/** Takes users and days out of packed storage. An edit that meets another is made again. */
@Injectable()
export class PackedRemover {
  constructor(private readonly pieces: PackedPieces) {}

  async erase(erasure: Erasure, shard: ShardKeys, event: string): Promise<void> {
    const bits = groupBy(erasure.bitsIn(shard), pieceNumberOf);
    const names = (await this.pieces.list(shard, event)).filter(({ number }) => bits.has(number));
    for await (const pieces of this.pieces.read(shard.packed(event), names)) {
      erasure.signal.throwIfAborted();
      const hits = pieces
        .filter(([{ number }, piece]) => hasAny(piece, bits.get(number)!))
        .map(([name]) => name);
      await Promise.all(
        [...numbersByDay(hits)].map(([day, numbers]) =>
          this.clear(shard, { event, day }, numbers, () => erasure.stillFencedIn(shard)),
        ),
      );
    }
  }

  async removeRecord(shard: ShardKeys, { event, day }: EventDay, bit: number): Promise<void> {
    const number = pieceNumberOf(bit);
    const piece = await this.pieces.readOne(shard.packed(event), { day, number });
    if (piece && hasAny(piece, [bit]))
      await this.clear(shard, { event, day }, [number], () => Promise.resolve([bit]));
  }

  async removeDays(shard: ShardKeys, event: string, range: DayRange): Promise<void> {
    for (const [day, numbers] of numbersByDay(await this.pieces.list(shard, event, range))) {
      for (let isSaved = false; !isSaved;) {
        const packed = await this.pieces.open(shard, { event, day }, numbers);
        for (const number of numbers) packed.replace(number, undefined);
        isSaved = await this.pieces.save(packed);
      }
    }
  }

  /** `bitsToClear` is asked after the pieces are read, so it never applies to a later write. */
  private async clear(
    shard: ShardKeys,
    eventDay: EventDay,
    numbers: readonly number[],
    bitsToClear: () => Promise<readonly number[]>,
  ): Promise<void> {
    for (let isSaved = false; !isSaved;) {
      const packed = await this.pieces.open(shard, eventDay, numbers);
      const bits = groupBy(await bitsToClear(), pieceNumberOf);
      for (const number of numbers) packed.change(number, bits.get(number) ?? [], false);
      isSaved = await this.pieces.save(packed);
    }
  }
}

function hasAny(piece: Buffer, bits: readonly number[]): boolean {
  return bits.some((bit) => roaringHas(piece, bit % PIECE_BITS));
}
