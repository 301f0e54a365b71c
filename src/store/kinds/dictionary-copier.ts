import type { Base } from '../base/base';
import { type DictionaryEntries, ERASED } from '../base/dictionary/entries';
import type { Chunk, Copier, Item } from './copier';

/** Divides a shard's million, so that they lie in one Cluster slot. */
const OFFSETS_AT_ONCE = 10_000;

/** An offset and its string id, which is empty if the user was erased. */
type Owner = [offset: number, id: string];

/** Reads and writes a whole dictionary by its offsets, since each layout has its own buckets. */
export class DictionaryCopier implements Copier {
  private readonly entries: DictionaryEntries;
  private readonly counter: string;

  constructor(private readonly base: Base) {
    [this.entries, this.counter] = [base.dictionary.entries, base.keys.of('nextOffset')];
  }

  async list(): Promise<Item[]> {
    return (await this.base.redis.run((client) => client.exists(this.counter))) ? [{ name: 'ids' }] : [];
  }

  async *read(name: string): AsyncGenerator<Chunk> {
    const reserved = Number(await this.base.redis.run((client) => client.get(this.counter)));
    const end = Math.min(reserved, this.base.layout.capacity);
    for (let first = 0; first < end; first += OFFSETS_AT_ONCE) {
      if (!(await this.hasAnyFrom(first))) continue;
      const offsets = Array.from({ length: Math.min(OFFSETS_AT_ONCE, end - first) }, (_, i) => first + i);
      const ids = await this.entries.get(offsets.map((offset) => this.entries.ofOffset(offset)));
      const owners = ids.flatMap((id, index): Owner[] => (id === null ? [] : [[first + index, id]]));
      if (owners.length === 0) continue;
      // A copy is read back as lookups find it.
      yield {
        name,
        bytes: Buffer.from(
          JSON.stringify(this.base.layout.isSharded ? await this.confirmed(owners) : owners),
        ),
      };
    }
  }

  /** The chunks must come in ascending order. */
  async write({ bytes }: Chunk): Promise<void> {
    const owners = JSON.parse(bytes.toString()) as Owner[];
    const live = owners.filter(([, id]) => id !== ERASED);
    await this.entries.putIfAbsent(
      owners.map(([offset]) => this.entries.ofOffset(offset)),
      owners.map(([, id]) => id),
    );
    await this.entries.putIfAbsent(
      live.map(([, id]) => this.entries.ofId(id)),
      live.map(([offset]) => offset),
    );
    await this.base.redis.run((client) => client.set(this.counter, owners.at(-1)![0] + 1));
  }

  /** Looks at the hashes alone, so that a stretch of unused offsets costs little. */
  private async hasAnyFrom(first: number): Promise<boolean> {
    const { idsPerHash } = this.entries.shape;
    const keys = Array.from(
      { length: OFFSETS_AT_ONCE / idsPerHash },
      (_, index) => this.entries.ofOffset(first + index * idsPerHash).key,
    );
    return (await this.base.redis.run((client) => client.exists(keys))) > 0;
  }

  /** Those of the owners whose id leads back to their offset, and the erased ones. */
  private async confirmed(owners: readonly Owner[]): Promise<Owner[]> {
    const found = await this.entries.get(owners.map(([, id]) => this.entries.ofId(id)));
    return owners.filter(([offset, id], index) => id === ERASED || found[index] === String(offset));
  }
}
