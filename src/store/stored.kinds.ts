import type { Provider, Type } from '@nestjs/common';
import { DayKind } from './days/day.kind';
import { EarlierKind } from './earlier/earlier.kind';
import { PackedKind } from './packed/packed.kind';
import { RollupKind } from './rollups/rollup.kind';
import { SavedKind } from './saved/saved.kind';
import { SnapshotKind } from './snapshots/snapshot.kind';
import { STORED_KINDS, type StoredKind } from './stored.kind';
import { SummaryKind } from './summaries/summary.kind';
import { TraitKind } from './traits/trait.kind';

/** A kind comes after those that it is built from or gets bits from, since erasure and repair go in this order. */
const KINDS: Type<StoredKind>[] = [
  DayKind,
  SummaryKind,
  PackedKind,
  EarlierKind,
  TraitKind,
  RollupKind,
  SavedKind,
  SnapshotKind,
];

export const KIND_PROVIDERS: Provider[] = [
  ...KINDS,
  { provide: STORED_KINDS, inject: KINDS, useFactory: (...kinds: StoredKind[]) => kinds },
];
