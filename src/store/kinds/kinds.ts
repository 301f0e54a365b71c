import { Injectable } from '@nestjs/common';
import { Base } from '../base/base';
import type { Copier } from './copier';
import { PlainDays } from './days/plain-days';
import { Derived } from './derived/derived';
import { DictionaryCopier } from './dictionary-copier';
import { SeenEarlier } from './earlier/seen-earlier';
import type { Kind, OtherKind, SeriesKind } from './kind';
import { PackedDays } from './packed/packed-days';
import { Pins } from './pins';
import { Recent } from './recent/recent';
import { SavedSegments } from './saved-segments';
import { Traits } from './traits/traits';

/** Every way in which users are stored. Work that concerns them all goes through the lists, and names none. */
@Injectable()
export class Kinds {
  readonly plain: PlainDays;
  readonly packed: PackedDays;
  readonly earlier: SeenEarlier;
  readonly recent: Recent;
  readonly traits: Traits;
  readonly saved: SavedSegments;
  readonly pins: Pins;
  readonly derived: Derived;

  /** A kind comes after those that it is built from or gets bits from, since an erasure goes in this order. */
  readonly all: readonly Kind[];
  /** Summaries need only the plain days, and go before the kinds whose repair a full Redis may refuse. */
  readonly inRepairOrder: readonly Kind[];
  readonly ofSeries: readonly SeriesKind[];
  readonly others: readonly OtherKind[];
  /** Plain days change most often, so they come last. What is derived is built again after a copy, and recent times begin anew. */
  readonly copiers: readonly Copier[];

  constructor(base: Base) {
    this.plain = new PlainDays(base);
    this.packed = new PackedDays(base);
    this.earlier = new SeenEarlier(base);
    this.recent = new Recent(base);
    this.traits = new Traits(base);
    this.saved = new SavedSegments(base);
    this.pins = new Pins(base);
    this.derived = new Derived(base, this.earlier.firstKeptDay, this.saved);

    this.ofSeries = [this.plain, this.packed, this.earlier];
    this.others = [this.recent, this.traits, this.derived];
    this.all = [...this.ofSeries, ...this.others];
    this.inRepairOrder = [...new Set([this.plain, this.derived, ...this.all])];
    const copied = [this.pins, this.saved, this.traits, ...this.ofSeries.toReversed()];
    this.copiers = [new DictionaryCopier(base), ...copied.map(({ copier }) => copier)];
  }
}
