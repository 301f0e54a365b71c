import { Module, type OnModuleInit } from '@nestjs/common';
import { EvaluatorModule } from '../evaluator/evaluator.module';
import { LayoutModule } from '../layout/layout.module';
import { UsersModule } from '../users/users.module';
import { Catalog } from './catalog/catalog';
import { ExistingKeys } from './catalog/existing.keys';
import { FormatRecord } from './catalog/format.record';
import { Housekeeper } from './catalog/housekeeper';
import { Shards } from './catalog/shards';
import { DayKeys } from './days/day.keys';
import { DayWriter } from './days/day.writer';
import { VisitRecorder } from './days/visit.recorder';
import { FirstKeptDay } from './earlier/first.kept.day';
import { SetReader } from './query/set.reader';
import { SourceBinder } from './query/source.binder';
import { UserReader } from './query/user.reader';
import { RollupJournal } from './rollups/rollup.journal';
import { RollupLock } from './rollups/rollup.lock';
import { RollupStore } from './rollups/rollup.store';
import { SavedSegments } from './saved/saved.segments';
import { Summaries } from './summaries/summaries';
import { TraitCatalog } from './traits/trait.catalog';
import { TraitReader } from './traits/trait.reader';

const OFFERED = [
  Catalog,
  DayKeys,
  FirstKeptDay,
  Housekeeper,
  RollupJournal,
  RollupLock,
  RollupStore,
  SavedSegments,
  SetReader,
  Shards,
  Summaries,
  TraitCatalog,
  TraitReader,
  UserReader,
  VisitRecorder,
];

@Module({
  imports: [EvaluatorModule, LayoutModule, UsersModule],
  providers: [...OFFERED, DayWriter, ExistingKeys, FormatRecord, SourceBinder],
  exports: [...OFFERED, EvaluatorModule, LayoutModule, UsersModule],
})
export class StoreModule implements OnModuleInit {
  constructor(
    private readonly format: FormatRecord,
    private readonly housekeeper: Housekeeper,
  ) {}

  async onModuleInit(): Promise<void> {
    await this.format.checkAtStart();
    await this.housekeeper.adopt();
  }
}
