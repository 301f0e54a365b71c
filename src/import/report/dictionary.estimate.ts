import { crc32 } from 'node:zlib';
import type { Settings } from '../../config/settings';
import { DICTIONARY_SHAPES } from '../../users/dictionary.shape';

const MAX_SAMPLE = 20_000;
/** What an id takes beside its two copies, and what each of the dictionary's hashes takes. */
const ENTRY_BYTES = 18;
const HASH_BYTES = 90;

/** Counts distinct string ids in bounded memory, by sampling their hashes, and sizes their dictionary. */
export class DictionaryEstimate {
  /** The length of each sampled id, by its hash. */
  private readonly sample = new Map<number, number>();
  /** One id in so many is sampled. */
  private step = 1;

  constructor(private readonly layout: Settings['layout']) {}

  get users(): number {
    return this.sample.size * this.step;
  }

  add(id: string): void {
    const hash = crc32(id);
    if (hash % this.step !== 0) return;
    this.sample.set(hash, Buffer.byteLength(id));
    if (this.sample.size <= MAX_SAMPLE) return;
    this.step *= 2;
    for (const kept of this.sample.keys()) if (kept % this.step !== 0) this.sample.delete(kept);
  }

  bytes(): number {
    const { buckets, idsPerHash } = DICTIONARY_SHAPES[this.layout];
    const hashes = buckets * (1 - Math.exp(-this.users / buckets)) + this.users / idsPerHash;
    const sampled = [...this.sample.values()].reduce((sum, length) => sum + 2 * length + ENTRY_BYTES, 0);
    return Math.round(sampled * this.step + hashes * HASH_BYTES);
  }
}
