import { Module } from '@nestjs/common';
import { EvaluatorModule } from '../evaluator/evaluator.module';
import { LayoutModule } from '../layout/layout.module';
import { UsersModule } from '../users/users.module';
import { DatabaseCheck } from './adoption/database.check';
import { ExistingKeys } from './adoption/existing.keys';
import { KeySurvey } from './adoption/key.survey';
import { ValueCheck } from './adoption/value.check';
import { BitmapPieces } from './bitmap.pieces';
import { Catalog } from './catalog/catalog';
import { EventDays } from './catalog/event.days';
import { FirstRepair } from './catalog/first.repair';
import { Housekeeper } from './catalog/housekeeper';
import { KeyScanner } from './catalog/key.scanner';
import { Shards } from './catalog/shards';
import { DayCopier } from './days/day.copier';
import { DayKeys } from './days/day.keys';
import { DayWriter } from './days/day.writer';
import { IntegerRecorder } from './days/integer.recorder';
import { Leases } from './days/leases';
import { StringRecorder } from './days/string.recorder';
import { VisitRecorder } from './days/visit.recorder';
import { ClockWatch } from './earlier/clock.watch';
import { DropSchedule } from './earlier/drop.schedule';
import { FirstKeptDay } from './earlier/first.kept.day';
import { FirstKeptFinder } from './earlier/first.kept.finder';
import { Eraser } from './erasure/eraser';
import { FormatRecord } from './format/format.record';
import { SettingsCheck } from './format/settings.check';
import { ShardWriter } from './format/shard.writer';
import { KEPT_PARTS, KeptAnswers } from './kept/kept.answers';
import { Compactor } from './moves/compactor';
import { Moves } from './moves/moves';
import { MOVE_PROVIDERS } from './moves/moves.providers';
import { QueryRunner } from './query/query.runner';
import { SetReader } from './query/set.reader';
import { SourceBinder } from './query/source.binder';
import { UserReader } from './query/user.reader';
import { RollupJournal } from './rollups/rollup.journal';
import { RollupLock } from './rollups/rollup.lock';
import { RollupStore } from './rollups/rollup.store';
import { SavedSegments } from './saved/saved.segments';
import { SnapshotWriter } from './snapshots/snapshot.writer';
import { Snapshots } from './snapshots/snapshots';
import { KIND_PROVIDERS } from './stored.kinds';
import { HistoryBinder } from './summaries/history.binder';
import { Summaries } from './summaries/summaries';
import { SummaryBuilder } from './summaries/summary.builder';
import { TraitCatalog } from './traits/trait.catalog';
import { TraitCopier } from './traits/trait.copier';
import { TraitKeys } from './traits/trait.keys';
import { TraitReader } from './traits/trait.reader';
import { TraitRecorder } from './traits/trait.recorder';
import { TraitRemover } from './traits/trait.remover';
import { TraitWriter } from './traits/trait.writer';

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
