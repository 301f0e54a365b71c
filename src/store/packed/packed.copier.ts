import { Injectable } from '@nestjs/common';
import { ConflictError } from '../../errors';
import { Keys } from '../base/keys';
import { Layout } from '../../users/layout';
import { KeyScanner } from '../base/catalog/scanner';
import { Shards } from '../base/catalog/shards';
import { dayOf, nameOf } from '../days/day.copier';
import type { Copier, Piece } from '../kinds/kind';
import { PackedDay } from './packed.day';
import { PackedPieces } from '../kinds/packed/pieces';
import { PackedWriter } from './packed.writer';
import { PIECE_BITS } from './piece';

/** A flat day's pieces are those of its shards already, so they are copied as they are. */
@Injectable()
export class PackedCopier implements Copier {
  constructor(
    private readonly keys: Keys,
    private readonly layout: Layout,
    private readonly shards: Shards,
    private readonly scanner: KeyScanner,
    private readonly pieces: PackedPieces,
    private readonly writer: PackedWriter,
  ) {}

  async list(): Promise<string[]> {
    const names = new Set<string>();
    for (const [index, events] of (await this.scanner.otherKeys()).packed) {
      for (const event of events) {
        for (const { day } of await this.pieces.namesIn(this.keys.shard(index).packed(event))) {
          names.add(nameOf({ event, day }));
        }
      }
    }
    return [...names].sort();
  }

  async *read(name: string): AsyncGenerator<Piece> {
    const { event, day } = dayOf(name);
    // All that a shard can hold are asked for, since the index may have been lost.
    const names = Array.from({ length: Math.ceil(this.layout.bitsPerShard / PIECE_BITS) }, (_, number) => ({
      day,
      number,
    }));
    for (const shard of await this.shards.list()) {
      for await (const pieces of this.pieces.read(shard.packed(event), names)) {
        for (const [{ number }, bytes] of pieces) yield { name, shard: shard.index + number, bytes };
      }
    }
  }

  async write({ name, shard, bytes }: Piece): Promise<void> {
    const day = new PackedDay(this.keys.shard(shard!), dayOf(name));
    day.replace(0, bytes);
    if (!(await this.writer.save(day))) throw new ConflictError('Another copy is writing to the destination');
  }
}
