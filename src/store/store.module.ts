import { type Abstract, Module, type Provider } from '@nestjs/common';
import { EvaluatorModule } from '../evaluator/evaluator.module';
import { Layout } from '../users/layout';
import { UserIds } from '../users/user-ids';
import { Base } from './base/base';
import { Journal } from './base/journal';
import { Rollups } from './kinds/derived/rollups';
import { Snapshots } from './kinds/derived/snapshots';
import { Kinds } from './kinds/kinds';
import { Pins } from './kinds/pins';
import { SavedSegments } from './kinds/saved-segments';
import { TraitCatalog } from './kinds/traits/trait-catalog';
import { Compactor } from './work/compactor';
import { CopyEnd } from './work/copy';
import { Eraser } from './work/eraser';
import { HistoryReader } from './work/history-reader';
import { Inventory } from './work/inventory';
import { Merger } from './work/merger';
import { Ranker } from './work/ranker';
import { Reader } from './work/reader';
import { Recorder } from './work/recorder';
import { Remover } from './work/remover';
import { Upkeep } from './work/upkeep';
import { UserReader } from './work/user-reader';
import { ValueReader } from './work/value-reader';

/** Offers a part of the base or of a kind that features use as it is. */
function offer<Part>(provide: Abstract<Part>, useFactory: (base: Base, kinds: Kinds) => Part): Provider {
  return { provide, inject: [Base, Kinds], useFactory };
}

/** What the rest of the program may inject. */
const FACADES = [
  Recorder,
  Reader,
  UserReader,
  ValueReader,
  HistoryReader,
  Ranker,
  Inventory,
  Eraser,
  Merger,
  Remover,
  Upkeep,
  Compactor,
  CopyEnd,
  offer(TraitCatalog, (_, kinds) => kinds.traits.catalog),
  offer(SavedSegments, (_, kinds) => kinds.saved),
  offer(Pins, (_, kinds) => kinds.pins),
  offer(Rollups, (_, kinds) => kinds.derived.rollups),
  offer(Snapshots, (_, kinds) => kinds.derived.snapshots),
  offer(Journal, (base) => base.journal),
  offer(UserIds, (base) => base.userIds),
  offer(Layout, (base) => base.layout),
];

@Module({ imports: [EvaluatorModule], providers: [Base, Kinds, ...FACADES], exports: FACADES })
export class StoreModule {}
