import { Injectable } from '@nestjs/common';
import type { Source, SourceReader, SourcesOf } from '../../../evaluator/plan';
import type { ShardKeys } from '../../base/keys';
import { SliceReader } from '../../../redis/slices';
import type { StoredSet, Trait } from '../../../sets/user-set';
import { Shards } from '../../base/catalog/shards';
import type { Erasure } from '../../base/fence';
import type { StoredKind } from '../kind';
import { checkNumbering, digitKeys } from '../../traits/shard.trait';
import { TraitCatalog } from './trait-catalog';
import { TraitCopier } from '../../traits/trait.copier';
import { TraitKeys } from './digits';
import { TraitRemover } from '../../traits/trait.remover';

/** The digits of traits. A user with any trait is somebody, with or without an event. */
@Injectable()
export class TraitKind implements StoredKind {
  /** Digits that were read apart could show a value that the user never had: 3 changing to 4 would read as 7. */
  private readonly reader: SourceReader;

  constructor(
    readonly copier: TraitCopier,
    private readonly catalog: TraitCatalog,
    private readonly traitKeys: TraitKeys,
    private readonly remover: TraitRemover,
    private readonly shards: Shards,
    slices: SliceReader,
  ) {
    this.reader = { read: (requests) => slices.readTogether(requests) };
  }

  async bind(shard: ShardKeys, sets: readonly StoredSet[]): Promise<SourcesOf> {
    const named = new Set<Trait>(sets.flatMap((set) => (set.kind === 'digit' ? set.trait : [])));
    const held = sets.some(({ kind }) => kind === 'anyone')
      ? await this.traitKeys.allIn(shard)
      : await this.traitKeys.someIn(shard, [...named]);
    const digits = new Map<string, Source[]>();
    for (const own of held) {
      for (const trait of named) if (trait.id === own.id) checkNumbering(own, trait);
      const sourceOf = (key: string): Source => ({ key, keys: [key], bytes: own.bytes, reader: this.reader });
      digits.set(own.id, digitKeys(shard, own).map(sourceOf));
    }
    return (set) => {
      if (set.kind === 'digit') return digits.get(set.trait.id)?.slice(set.place, set.place + 1) ?? [];
      return set.kind === 'anyone' ? [...digits.values()].flat() : [];
    };
  }

  async erase(erasure: Erasure): Promise<void> {
    const traits = await this.catalog.all();
    for (const shard of erasure.shards) {
      await this.traitKeys.restoreAll(shard, traits);
      for (const own of await this.traitKeys.allIn(shard)) {
        erasure.signal.throwIfAborted();
        await this.remover.erase(shard, own, erasure.bitsIn(shard));
      }
    }
  }

  /** The catalog and the shards' records are each rebuilt from the other. */
  async repair(): Promise<void> {
    await this.catalog.repair();
    const traits = await this.catalog.all();
    await this.shards.map((shard) => this.traitKeys.restoreAll(shard, traits));
  }
}
