import type { Day } from '../../calendar/day';
import type { Layout } from '../../layout/layout';
import { sumOf } from '../../lists';

/** A key's name, and its entries in the lists of days and of changes. */
const KEY_OVERHEAD_BYTES = 200;
const STRING_HEADER_BYTES = 10;
/** There is a summary for every 30 days. */
const WITH_SUMMARIES = 31 / 30;
const MAX_TRACKED_DAYS = 50_000;

/** How many ids count as a few: a twentieth of the rows, within these bounds. */
const FEW_IDS = { least: 5, most: 100 };
const MIN_NOTABLE_BYTES = 1_000_000;

export interface FarIds {
  count: number;
  highest: number;
  /** Their part of the estimate, from 0 to 1. */
  share: number;
}

/** A range of offsets: a shard, or in the flat layout, all that have the same number of binary digits. */
interface Band {
  rows: number;
  /** Its distinct offsets, while they are few. */
  offsets: Set<number>;
  /** What the days would save without it and, in the flat layout, the bands above it. */
  bytes: number;
}

/** Adds up the memory that a file's days take in an empty Redis, and finds the ids that cause it. */
export class MemoryEstimate {
  private readonly bands: Band[] = [];
  /** For each event and day, the highest offset in each band. */
  private readonly days = new Map<string, Map<number, number>>();

  constructor(private readonly layout: Layout) {}

  add(event: string, day: Day, offsets: Uint32Array): void {
    // Forgetting bounds this process's memory. A day that comes again is then counted twice.
    if (this.days.size >= MAX_TRACKED_DAYS) this.settle();
    const name = `${day} ${event}`;
    const highest = this.days.get(name) ?? new Map<number, number>();
    this.days.set(name, highest);
    for (const offset of offsets) {
      const index = this.layout.isSharded ? this.layout.shardOf(offset) : 32 - Math.clz32(offset);
      const band = (this.bands[index] ??= { rows: 0, offsets: new Set(), bytes: 0 });
      band.rows++;
      if (band.offsets.size <= FEW_IDS.most) band.offsets.add(offset);
      if (offset > (highest.get(index) ?? -1)) highest.set(index, offset);
    }
  }

  bytes(): number {
    this.settle();
    return Math.round(sumOf(this.bands.filter(Boolean).map(({ bytes }) => bytes)));
  }

  /** The few ids that cause most of the estimate, if there are such. */
  farIds(idBase: number): FarIds | undefined {
    const total = this.bytes();
    const bands = this.bands.filter(Boolean).reverse();
    if (this.layout.isSharded) bands.sort((a, b) => a.rows - b.rows);
    const allRows = sumOf(bands.map(({ rows }) => rows));
    const few = Math.min(Math.max(allRows / 20, FEW_IDS.least), FEW_IDS.most);

    const far: number[] = [];
    let [rows, bytes] = [0, 0];
    for (const band of bands) {
      rows += band.rows;
      if (far.length + band.offsets.size > few || rows > allRows / 2 || bytes > total * 0.99) break;
      far.push(...band.offsets);
      bytes += band.bytes;
    }
    if (bytes <= total / 2 || bytes < MIN_NOTABLE_BYTES) return undefined;
    return { count: far.length, highest: idBase + Math.max(...far), share: bytes / total };
  }

  /** Charges the tracked days to their bands, and forgets them. */
  private settle(): void {
    for (const highest of this.days.values()) {
      let below = 0;
      for (const [index, offset] of [...highest].sort(([a], [b]) => a - b)) {
        const bytes = this.bytesOfKey(offset) * WITH_SUMMARIES;
        this.bands[index]!.bytes += bytes - below;
        if (!this.layout.isSharded) below = bytes;
      }
    }
    this.days.clear();
  }

  private bytesOfKey(highestOffset: number): number {
    const bit = this.layout.bitOf(highestOffset);
    const length = (this.layout.bytesToAllocate(bit) || (bit >>> 3) + 1) + STRING_HEADER_BYTES;
    // Redis's allocator has four sizes between two powers of two.
    const step = 2 ** (Math.floor(Math.log2(length)) - 2);
    return Math.ceil(length / step) * step + KEY_OVERHEAD_BYTES;
  }
}
