import type { Base } from '../base/base';
import { PlainDays } from './days/plain-days';
import { Derived } from './derived/derived';
import { DictionaryCopier } from './dictionary-copier';
import { SeenEarlier } from './earlier/seen-earlier';
import type { Copier, Kind, SeriesKind } from './kind';
import { PackedDays } from './packed/packed-days';
import { SavedSegments } from './saved-segments';
import { Traits } from './traits/traits';

/** Every way in which users are stored. Work goes through the three lists, so a new kind is added only here. */
export class Kinds {
  readonly plain: PlainDays;
  readonly packed: PackedDays;
  readonly earlier: SeenEarlier;
  readonly traits: Traits;
  readonly saved: SavedSegments;
  readonly derived: Derived;

  /** A kind comes after those that it is built from or gets bits from, since erasure and repair go in this order. */
  readonly all: readonly Kind[];
  readonly ofSeries: readonly SeriesKind[];
  /** Plain days change most often, so they come last. What is derived is built again after a copy. */
  readonly copiers: readonly Copier[];

  constructor(base: Base) {
    this.plain = new PlainDays(base);
    this.packed = new PackedDays(base);
    this.earlier = new SeenEarlier(base);
    this.traits = new Traits(base);
    this.saved = new SavedSegments(base);
    this.derived = new Derived(base, this.earlier.firstKeptDay, this.saved);

    this.ofSeries = [this.plain, this.packed, this.earlier];
    this.all = [...this.ofSeries, this.traits, this.derived];
    const copied = [this.saved, this.traits, ...this.ofSeries.toReversed()];
    this.copiers = [new DictionaryCopier(base), ...copied.map(({ copier }) => copier)];
  }
}
