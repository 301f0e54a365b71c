import { createHash } from 'node:crypto';
import { Inject, Injectable } from '@nestjs/common';
import { type Copier, type Piece, STORED_KINDS, type StoredKind } from '../store/kinds/kind';
import { DictionaryCopier } from '../store/kinds/dictionary-copier';

/** Something that is stored, such as one day of an event. Its kind is a position in the list of copiers. */
export interface Item {
  kind: number;
  name: string;
}

export interface Reading {
  stop: AbortSignal;
  onPiece?: (kind: number, piece: Piece) => Promise<void>;
  onItem?: () => void;
}

/** All that one end of a copy holds, of every kind. */
@Injectable()
export class Contents {
  private readonly copiers: Copier[];

  constructor(dictionary: DictionaryCopier, @Inject(STORED_KINDS) kinds: StoredKind[]) {
    // Days are listed first among the kinds and change most often, so they are read last.
    this.copiers = [dictionary, ...kinds.flatMap(({ copier }) => copier ?? []).reverse()];
  }

  async list(): Promise<Item[]> {
    const items: Item[] = [];
    for (const [kind, copier] of this.copiers.entries()) {
      for (const name of await copier.list()) items.push({ kind, name });
    }
    return items;
  }

  /** Reads the items, and returns a checksum that does not depend on the order of their pieces. */
  async read(items: readonly Item[], { stop, onPiece, onItem }: Reading): Promise<bigint> {
    let checksum = 0n;
    for (const { kind, name } of items) {
      for await (const piece of this.copiers[kind]!.read(name)) {
        stop.throwIfAborted();
        const hash = createHash('sha256').update(JSON.stringify([kind, piece.name, piece.shard]));
        checksum += BigInt(`0x${hash.update(piece.bytes).digest('hex')}`);
        await onPiece?.(kind, piece);
      }
      onItem?.();
    }
    return checksum;
  }

  write(kind: number, piece: Piece): Promise<void> {
    return this.copiers[kind]!.write(piece);
  }
}
