import { crc32 } from 'node:zlib';
import { Injectable } from '@nestjs/common';
import { Settings } from '../../../config/settings';
import { Keys } from '../keys';
import { Layout } from '../../../users/layout';
import { DICTIONARY_SHAPES, type DictionaryShape } from '../../../users/dictionary.shape';
import type { Entry } from '../../../users/hash-entries';
import type { UserId } from '../../../users/user-ids';

/** Where the dictionary keeps each of its two directions. */
@Injectable()
export class DictionaryEntries {
  readonly shape: DictionaryShape;
  /** The hash that was named last, and its first offset. Offsets mostly come in order, and naming a key is slow. */
  private latest?: { first: number; key: string };

  constructor(
    private readonly keys: Keys,
    private readonly layout: Layout,
    settings: Settings,
  ) {
    this.shape = DICTIONARY_SHAPES[settings.layout];
  }

  /** Where an offset's id is kept: in the slot of its shard. */
  ofOffset(offset: number): Entry {
    const [group, bit] = [this.layout.shardOf(offset), this.layout.bitOf(offset)];
    const first = offset - (bit % this.shape.idsPerHash);
    if (first !== this.latest?.first) {
      this.latest = { first, key: this.keys.shard(group).ids(Math.floor(bit / this.shape.idsPerHash)) };
    }
    const { key } = this.latest;
    return { group, key, field: String(bit % this.shape.idsPerHash) };
  }

  ofId(id: UserId): Entry {
    const field = String(id);
    const bucket = crc32(field) % this.shape.buckets;
    const group = bucket % this.shape.groups;
    return { group, key: this.keys.offsets(group, bucket), field };
  }
}
