import type { Provider, Type } from '@nestjs/common';
import { DayKind } from './days/plain-days';
import { EarlierKind } from './earlier/seen-earlier';
import { PackedKind } from './packed/packed-days';
import { RollupKind } from '../rollups/rollup.kind';
import { SavedKind } from '../saved/saved.kind';
import { SnapshotKind } from '../snapshots/snapshot.kind';
import { STORED_KINDS, type StoredKind } from './kind';
import { SummaryKind } from '../summaries/summary.kind';
import { TraitKind } from './traits/traits';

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
