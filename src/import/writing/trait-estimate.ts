import type { Settings } from '../../config/settings';
import { sumOf } from '../../lists';
import type { Assignment } from '../../store';
import type { Layout } from '../../users/layout';
import type { UserIds } from '../../users/user-ids';
import { DictionaryEstimate } from './memory-estimate';

/** What a value takes beside its two copies. */
const VALUE_BYTES = 12;
/** One string id in so many is looked up, to learn how many of them are new. */
const LOOKUP_STEP = 100;

/** Adds up the memory that a file of traits adds to Redis: its new values, their digits, and its new string ids. */
export class TraitEstimate {
  private readonly newValues = new Map<string, number>();
  private valueBytes = 0;
  /** The highest bit of each shard, for integer ids. */
  private readonly highestBits = new Map<number, number>();
  private readonly dictionary: DictionaryEstimate;
  private readonly lookups = { all: 0, unknown: 0 };

  constructor(
    private readonly settings: Settings,
    private readonly layout: Layout,
    private readonly userIds: UserIds,
  ) {
    this.dictionary = new DictionaryEstimate(settings.layout);
  }

  addValues(trait: string, values: readonly string[]): void {
    this.newValues.set(trait, (this.newValues.get(trait) ?? 0) + values.length);
    this.valueBytes += sumOf(values.map((value) => 2 * Buffer.byteLength(value) + VALUE_BYTES));
  }

  async addUsers({ ids }: Assignment): Promise<void> {
    const { layout, highestBits, lookups } = this;
    for (const id of ids) {
      if (typeof id === 'string') this.dictionary.add(id);
      else {
        const offset = id - this.settings.idBase;
        const shard = layout.shardOf(offset);
        highestBits.set(shard, Math.max(highestBits.get(shard) ?? 0, layout.bitOf(offset)));
      }
    }
    const offsets = await this.userIds.find(ids.filter((_, index) => index % LOOKUP_STEP === 0));
    lookups.all += offsets.length;
    lookups.unknown += offsets.filter((offset) => offset === undefined).length;
  }

  bytes(): number {
    const { layout, dictionary, lookups } = this;
    const digits = sumOf([...this.newValues.values()].map((count) => Math.ceil(Math.log2(count + 1))));
    const shards = [...this.highestBits.values()].map((bit) => layout.bytesToAllocate(bit) || bit / 8);
    const digitBytes = sumOf(shards) + dictionary.users / 8;
    return (
      digits * digitBytes + this.valueBytes + (dictionary.bytes() * lookups.unknown) / (lookups.all || 1)
    );
  }
}
