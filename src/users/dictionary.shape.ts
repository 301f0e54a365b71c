/** How the dictionary spreads its entries over hashes. The format record fixes it. */
export interface DictionaryShape {
  /** Picks an id's bucket, from its UTF-8 bytes. */
  hash: 'crc32';
  buckets: number;
  /** Buckets share this many Cluster slots, so that a batch needs few scripts. */
  groups: number;
  /** Neighbouring offsets whose ids share a hash. */
  idsPerHash: number;
}

// Redis packs a hash tightly up to 512 entries, which these bucket counts reach at about 30 and
// 120 million users. Past that an entry costs twice as much.
export const DICTIONARY_SHAPES: Record<'flat' | 'sharded', DictionaryShape> = {
  flat: { hash: 'crc32', buckets: 2 ** 16, groups: 1, idsPerHash: 100 },
  sharded: { hash: 'crc32', buckets: 2 ** 18, groups: 64, idsPerHash: 100 },
};
