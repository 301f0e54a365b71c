import type { Source, SourceReader, SourcesOf } from '../../../evaluator/plan';
import type { Trait } from '../../../sets/stored-set';
import { widthOf } from '../../../sets/trait';
import type { Base } from '../../base/base';
import type { Erasure } from '../../base/fence';
import { FORMAT_WITH_TRAITS_AND_SNAPSHOTS } from '../../base/format/format';
import type { Shard } from '../../base/keys';
import { type Chunk, chunksOfBitmap, type Copier } from '../copier';
import type { Kind, Wanted } from '../kind';
import { checkNumbering, digitKeys, Digits } from './digits';
import { TraitCatalog } from './trait-catalog';
import { TraitWriter } from './trait-writer';

/** The digits of traits. A user with any trait is somebody, with or without a visit. */
export class Traits implements Kind {
  readonly catalog: TraitCatalog;
  readonly writer: TraitWriter;
  readonly copier: Copier;
  private readonly digits: Digits;
  /** Digits that were read apart could show a value that the user never had: 3 changing to 4 would read as 7. */
  private readonly reader: SourceReader;

  constructor(private readonly base: Base) {
    this.digits = new Digits(base.redis);
    this.catalog = new TraitCatalog(base, this.digits);
    this.writer = new TraitWriter(base, this.catalog, this.digits);
    this.reader = { read: (requests) => base.slices.readTogether(requests) };
    this.copier = {
      list: async () => (await this.catalog.names()).map((name) => ({ name })),
      read: (name) => this.readChunks(name),
      write: (chunk) => this.writeChunk(chunk),
    };
  }

  async bind(shard: Shard, { sets }: Wanted): Promise<SourcesOf> {
    const named = new Set<Trait>(sets.flatMap((set) => (set.kind === 'digit' ? set.trait : [])));
    const held = sets.some(({ kind }) => kind === 'anyone')
      ? await this.digits.allIn(shard)
      : await this.digits.someIn(shard, [...named]);
    const sources = new Map<string, Source[]>();
    for (const own of held) {
      for (const trait of named) if (trait.id === own.id) checkNumbering(own, trait);
      const sourceOf = (key: string): Source => ({ key, keys: [key], bytes: own.bytes, reader: this.reader });
      sources.set(own.id, digitKeys(shard, own).map(sourceOf));
    }
    return (set) => {
      if (set.kind === 'digit') return sources.get(set.trait.id)?.slice(set.place, set.place + 1) ?? [];
      return set.kind === 'anyone' ? [...sources.values()].flat() : [];
    };
  }

  async erase(erasure: Erasure): Promise<void> {
    const traits = await this.catalog.all();
    for (const shard of erasure.shards) {
      await this.digits.restoreAll(shard, traits);
      for (const own of await this.digits.allIn(shard)) {
        erasure.signal.throwIfAborted();
        await this.digits.erase(shard, own, erasure.bitsIn(shard));
      }
    }
  }

  /** The catalog and the shards' records are each rebuilt from the other. */
  async repair(): Promise<void> {
    await this.catalog.repair();
    const traits = await this.catalog.all();
    await this.base.shards.map((shard) => this.digits.restoreAll(shard, traits));
  }

  /** The memory that each trait's digits take, sorted by name. */
  async sizes(): Promise<{ name: string; bytes: number }[]> {
    const totals = new Map<string, number>();
    for (const { name, values, bytes } of (
      await this.base.shards.map((shard) => this.digits.allIn(shard))
    ).flat()) {
      totals.set(name, (totals.get(name) ?? 0) + widthOf(values.length) * bytes);
    }
    return [...totals.keys()].sort().map((name) => ({ name, bytes: totals.get(name)! }));
  }

  /** A trait is copied as its catalog entry, and then its digits. */
  private async *readChunks(name: string): AsyncGenerator<Chunk> {
    const trait = await this.catalog.find(name);
    if (!trait) return;
    yield { name, bytes: Buffer.from(JSON.stringify({ id: trait.id, name, values: trait.values })) };
    const held = new Map<number, Trait | undefined>();
    await this.base.shards.map(async (shard) =>
      held.set(shard.index, await this.digits.findIn(shard, trait)),
    );
    for (let place = 0; place < widthOf(trait.values.length); place++) {
      // A shard that knows fewer values may have fewer digits.
      const keyIn = (shard: Shard): string =>
        digitKeys(shard, held.get(shard.index) ?? trait)[place] ?? digitKeys(shard, trait)[place]!;
      yield* chunksOfBitmap(this.base, JSON.stringify([name, place]), keyIn);
    }
  }

  private async writeChunk({ name, shard: index, bytes }: Chunk): Promise<void> {
    if (index === undefined) {
      const register = (): Promise<void> => this.catalog.restore(JSON.parse(bytes.toString()) as Trait);
      return this.base.format.admit({ version: FORMAT_WITH_TRAITS_AND_SNAPSHOTS, register });
    }
    const [traitName, place] = JSON.parse(name) as [string, number];
    const [trait, shard] = [(await this.catalog.find(traitName))!, this.base.keys.shard(index)];
    await this.writer.makeRoom(shard, trait, bytes.length * 8 - 1);
    await this.base.redis.run((client) => client.set(digitKeys(shard, trait)[place]!, bytes));
  }
}
