import { Injectable } from '@nestjs/common';
import type { Copier, Piece, StoredKind } from '../kinds/kind';
import { type Definition, SavedSegments } from '../kinds/saved-segments';

/** Definitions hold no users, so they only have to be copied. */
@Injectable()
export class SavedKind implements StoredKind {
  readonly copier: Copier;

  constructor(saved: SavedSegments) {
    this.copier = {
      list: () => saved.names(),
      async *read(name): AsyncGenerator<Piece> {
        const definition = await saved.get(name);
        if (definition) yield { name, bytes: Buffer.from(JSON.stringify(definition)) };
      },
      write: ({ name, bytes }) => saved.change(name, JSON.parse(bytes.toString()) as Definition),
    };
  }
}
