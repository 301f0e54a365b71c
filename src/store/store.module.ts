import { Module } from '@nestjs/common';
import { EvaluatorModule } from '../evaluator/evaluator.module';
import { LayoutModule } from '../layout/layout.module';
import { UsersModule } from '../users/users.module';
import { DatabaseCheck } from './adoption/database.check';
import { ExistingKeys } from './base/adoption/existing-keys';
import { KeySurvey } from './base/adoption/key-survey';
import { ValueCheck } from './adoption/value.check';
import { BitmapPieces } from './bitmap.pieces';
import { Catalog } from './base/catalog/catalog';
import { EventDays } from './work/inventory';
import { FirstRepair } from './base/first-repair';
import { Housekeeper } from './work/upkeep';
import { KeyScanner } from './base/catalog/scanner';
import { Shards } from './base/catalog/shards';
import { DayCopier } from './days/day.copier';
import { DayKeys } from './days/day.keys';
import { DayWriter } from './kinds/days/day-writer';
import { IntegerRecorder } from './days/integer.recorder';
import { Leases } from './kinds/days/lease';
import { StringRecorder } from './days/string.recorder';
import { VisitRecorder } from './work/recorder';
import { ClockWatch } from './base/clock-watch';
import { DropSchedule } from './earlier/drop.schedule';
import { FirstKeptDay } from './kinds/earlier/first-kept-day';
import { FirstKeptFinder } from './earlier/first.kept.finder';
import { Eraser } from './work/eraser';
import { FormatRecord } from './base/format/format-record';
import { SettingsCheck } from './format/settings.check';
import { ShardWriter } from './base/write';
import { KEPT_PARTS, KeptAnswers } from './work/cache/kept-answers';
import { Compactor } from './work/compactor';
import { Moves } from './base/changes';
import { MOVE_PROVIDERS } from './moves/moves.providers';
import { QueryRunner } from './work/query';
import { SetReader } from './work/reader';
import { SourceBinder } from './query/source.binder';
import { UserReader } from './work/user-reader';
import { RollupJournal } from './base/journal';
import { RollupLock } from './base/lock';
import { RollupStore } from './kinds/derived/rollups';
import { SavedSegments } from './kinds/saved-segments';
import { SnapshotWriter } from './snapshots/snapshot.writer';
import { Snapshots } from './kinds/derived/snapshots';
import { KIND_PROVIDERS } from './kinds/kinds';
import { HistoryBinder } from './summaries/history.binder';
import { Summaries } from './kinds/derived/summaries';
import { SummaryBuilder } from './summaries/summary.builder';
import { TraitCatalog } from './kinds/traits/trait-catalog';
import { TraitCopier } from './traits/trait.copier';
import { TraitKeys } from './kinds/traits/digits';
import { TraitReader } from './traits/trait.reader';
import { TraitRecorder } from './traits/trait.recorder';
import { TraitRemover } from './traits/trait.remover';
import { TraitWriter } from './kinds/traits/trait-writer';

const OFFERED = [
  Catalog,
  ClockWatch,
  Compactor,
  DayKeys,
  DayWriter,
  DropSchedule,
  Eraser,
  EventDays,
  ExistingKeys,
  FirstKeptDay,
  FirstKeptFinder,
  FirstRepair,
  FormatRecord,
  Housekeeper,
  KeptAnswers,
  KeySurvey,
  ...KIND_PROVIDERS,
  Moves,
  RollupJournal,
  RollupLock,
  RollupStore,
  SavedSegments,
  SetReader,
  Shards,
  Snapshots,
  SnapshotWriter,
  TraitCatalog,
  TraitKeys,
  TraitReader,
  TraitRecorder,
  UserReader,
  VisitRecorder,
  Leases,
];

const INTERNAL = [
  DatabaseCheck,
  BitmapPieces,
  DayCopier,
  KeyScanner,
  HistoryBinder,
  IntegerRecorder,
  ...KEPT_PARTS,
  QueryRunner,
  ...MOVE_PROVIDERS,
  SettingsCheck,
  ShardWriter,
  SourceBinder,
  StringRecorder,
  Summaries,
  SummaryBuilder,
  TraitCopier,
  TraitRemover,
  TraitWriter,
  ValueCheck,
];

@Module({
  imports: [EvaluatorModule, LayoutModule, UsersModule],
  providers: [...OFFERED, ...INTERNAL],
  exports: [...OFFERED, EvaluatorModule, LayoutModule, UsersModule],
})
export class StoreModule {}
