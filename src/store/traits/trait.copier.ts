import { Injectable } from '@nestjs/common';
import { Keys } from '../base/keys';
import { RedisConnection } from '../../redis/connection';
import { widthOf } from '../../sets/trait';
import type { Trait } from '../../sets/user-set';
import { BitmapPieces } from '../bitmap.pieces';
import { FormatRecord } from '../base/format/format-record';
import type { Copier, Piece } from '../kinds/kind';
import { digitKeys } from './shard.trait';
import { TraitCatalog } from '../kinds/traits/trait-catalog';
import { TraitKeys } from '../kinds/traits/digits';
import { TRAITS_VERSION, TraitWriter } from '../kinds/traits/trait-writer';

/** Copies each trait as its catalog entry, and then its digits. */
@Injectable()
export class TraitCopier implements Copier {
  constructor(
    private readonly redis: RedisConnection,
    private readonly keys: Keys,
    private readonly format: FormatRecord,
    private readonly pieces: BitmapPieces,
    private readonly catalog: TraitCatalog,
    private readonly traitKeys: TraitKeys,
    private readonly writer: TraitWriter,
  ) {}

  list(): Promise<string[]> {
    return this.catalog.names();
  }

  async *read(name: string): AsyncGenerator<Piece> {
    const trait = await this.catalog.find(name);
    if (!trait) return;
    yield { name, bytes: Buffer.from(JSON.stringify({ id: trait.id, name, values: trait.values })) };
    const digitsByShard = await this.traitKeys.digitsByShard(trait);
    for (let place = 0; place < widthOf(trait.values.length); place++) {
      yield* this.pieces.read(
        JSON.stringify([name, place]),
        (shard) => digitsByShard.get(shard.index)?.[place] ?? digitKeys(shard, trait)[place]!,
      );
    }
  }

  async write({ name, shard: index, bytes }: Piece): Promise<void> {
    if (index === undefined) {
      const register = (): Promise<void> => this.catalog.restore(JSON.parse(bytes.toString()) as Trait);
      return this.format.admit({ version: TRAITS_VERSION, register });
    }
    const [traitName, place] = JSON.parse(name) as [string, number];
    const [trait, shard] = [(await this.catalog.find(traitName))!, this.keys.shard(index)];
    await this.writer.makeRoom(shard, trait, bytes.length * 8 - 1);
    await this.redis.run((client) => client.set(digitKeys(shard, trait)[place]!, bytes));
  }
}
